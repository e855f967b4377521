"""What all stages do: show the draft to a command, and record what the command changed."""

import filecmp
import os
import stat
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from threading import Event

from engine.base.errors import Conflict
from engine.base.files import make_private_folder, write_private
from engine.workspace.caches import is_cache
from engine.workspace.databases import database_of
from engine.workspace.draft import Draft
from engine.workspace.entries import Entry, inspect
from engine.workspace.paths import is_within, parents
from engine.workspace.stage import dates
from engine.workspace.stage.byproducts import ByproductTracker
from engine.workspace.stage.moves import MoveFinder, Moves
from engine.workspace.stage.recording import ChangeRecorder, Entries
from engine.workspace.stage.snapshot import PathStatus, Snapshot, next_tick, stamp_of
from engine.workspace.stage.state import STALE, StageState
from engine.workspace.stage.tree import StageTree
from engine.workspace.stage.withholding import is_database_part, withheld
from engine.workspace.store import RUNNING, STAGE

STATE = "state.json"
KEEP, DISCARD = b"keep", b"discard"

Skip = Callable[[str], bool]


class Stage(ABC):
    """The folder in which commands run, kept in step with the workspace and the draft.

    `tree` is the stage's own folder. `real` notes the workspace files of which `tree` has copies.
    """

    def __init__(self, draft: Draft, state: StageState) -> None:
        self.draft, self.state = draft, state
        self.folder = (draft.store / STAGE).resolve()
        self.tmp, self.cache, self.work = (self.folder / name for name in ("tmp", "cache", "work"))
        # Named like the workspace, since tools name things after the folder that they run in.
        place = self.folder / "tree" / (state.subfolder or draft.root.name)
        root = f"{draft.root}/".lower()
        private = (f"{path}".lower() for path in (*draft.protected, draft.store))
        excluded = {path.removeprefix(root) for path in private if path.startswith(root)}
        self.tree = StageTree(place, self.folder / "tree.jsonl", excluded)
        self.real = Snapshot(draft.root, self.folder / "real.jsonl", excluded)
        self._byproducts = ByproductTracker(draft, self.real, self.tree)
        self._recorder = ChangeRecorder(draft, self.real, self._is_as_seen)

    def make_folders(self) -> None:
        """Make the stage's folders, or mend any that a command deleted, replaced or locked."""
        for folder in (self.tree.root, self.tmp, self.cache, self.work):
            if folder.is_symlink() or not folder.is_dir():
                folder.unlink(missing_ok=True)
                make_private_folder(folder)
            folder.chmod(0o755)  # the stage around them is private

    def prepare(self, stop: Event, *, large: bool) -> None:
        """Show the workspace as it is now, with the draft on top. `large` allows a large copy."""
        self.state.started = self._tick()
        try:
            self._refresh(self._outdated(large), stop)
            self._push()
        finally:
            self.save()

    def begin(self, *, keep: bool) -> None:
        """Mark a command as running, so that its writes can be recovered after a crash."""
        write_private(self.draft.store / RUNNING, KEEP if keep else DISCARD)
        self._tick()

    def pull(self) -> None:
        """Record what the latest command wrote, as changes or as byproducts."""
        marker, byproducts = self.draft.store / RUNNING, self._byproducts
        self.make_folders()
        byproducts.begin()
        touched = [
            path
            for path in self._touched(byproducts.can_skip)
            if not byproducts.claim(path, self.state.started)
        ]
        if marker.read_bytes() == KEEP:
            self._adopt_command(touched)
        else:
            self.state.held |= dict.fromkeys(touched, STALE)
            self._note(touched)
        self._finish()
        marker.unlink()

    def take(self, top: str) -> None:
        """Turn a byproduct, or a path in one, into ordinary changes."""
        self._byproducts.begin()
        above = parents(top)
        nearby = self._touched(skip=lambda path: not is_within(path, top) and path not in above)
        touched = [path for path in nearby if is_within(path, top)]
        if edited := [path for path in touched if not self._is_as_seen(path)]:
            raise Conflict(edited, f"a command wrote to {top}")
        self._adopt({path: self._read(path) for path in touched})
        self._unlist_emptied()
        self._finish()

    def overwrite(self, entries: dict[str, Entry | None]) -> None:
        """Make a file tool's changes, some of which fall on byproducts."""
        self._byproducts.begin()
        # Making a folder again must not bring back what a command deleted with it.
        remade = [path for path in entries if entries[path] and self.draft.kind(path) is None]
        deleted = (path for folder in remade for path in self._recorder.contents(folder))
        entries = dict.fromkeys(deleted) | entries
        self.state.held |= dict.fromkeys(self._recorder.record(entries), STALE)
        self._push()
        self._unlist_emptied()
        self._finish()

    def locate(self, path: str) -> Path | None:
        """Where a path in a byproduct is on disk, if it exists."""
        if self._follows_workspace(path):
            return None if self.draft.is_covered(path) else self.draft.root / path
        return None if self.tree.kind(path) in (None, "other") else self.tree.root / path

    def repositories(self) -> list[str]:
        """Each real `.git` that the stage has a place for."""
        known = {".git", *self.real.repositories, *self.tree.repositories}
        return [path for path in sorted(known) if self.is_unobstructed(path)]

    def is_unobstructed(self, path: str) -> bool:
        """Whether a real path exists, and nothing that a command made stands in its way."""
        return self.real.kind(path) in ("file", "folder") and all(
            self.tree.kind(part) in (None, self.real.kind(part)) for part in (*parents(path), path)
        )

    def save(self) -> None:
        self.tree.save()
        self.real.save()
        self.state.save(self.folder / STATE)

    @abstractmethod
    def _outdated(self, large: bool) -> Iterable[PathStatus]:
        """The paths where the stage lags behind the workspace, each folder before its contents."""

    @abstractmethod
    def _is_unedited(self, path: str, since: int) -> bool:
        """Whether a real path is what a command that began at `since` saw there."""

    def _touched(self, skip: Skip) -> Iterator[str]:
        return self.tree.changed(skip)

    def _follows_workspace(self, path: str) -> bool:
        return self.tree.is_as_noted(path)

    def _erase(self, path: str) -> None:
        self.tree.remove(path)

    def _put_file(self, path: str, source: str, mode: int, mtime: int, *, edited: bool) -> None:
        self.tree.put_file(path, source, mode, mtime, edited=edited)

    def _put_link(self, path: str, target: str) -> None:
        self.tree.put_link(path, target)

    def _read(self, path: str) -> Entry | None:
        """The entry that a command left, with a file's bytes kept. None for a socket or pipe."""
        if (status := self.tree.status(path)) and stat.S_ISREG(status.st_mode):
            with self.tree.with_permission(path, stat.S_IRUSR):
                entry = self.draft.blobs.capture(self.tree.root / path)
            return entry and replace(entry, mode=stat.S_IMODE(status.st_mode))
        entry = status and inspect(self.tree.root / path)
        return entry if entry and entry.kind != "other" else None

    def _tick(self) -> int:
        return next_tick(self.folder / "clock")

    def _is_as_seen(self, path: str) -> bool:
        if (change := self.draft.changes.get(path)) and change.before and change.before.is_unread:
            now = stamp_of(self.real.status(path))
            return self.state.moved_stamps.get(path, now) == now
        if change or self.draft.is_covered(path):
            return True
        name = self.draft.byproduct_at(path)
        return self._is_unedited(
            path, self.draft.byproduct_times[name] if name else self.state.started
        )

    def _refresh(self, outdated: Iterable[PathStatus], stop: Event) -> None:
        draft, emptied = self.draft, []
        for path, status in outdated:
            if stop.is_set():
                return
            if path in draft.changes or draft.is_covered(path):
                continue
            if draft.byproduct_at(path) and not self.tree.is_as_noted(path):
                continue
            if status and self.state.started <= status.st_ctime_ns <= time.time_ns():
                self._tick()  # it is being written: a write after our copy must get a new time
            if status is None and self.tree.kind(path) == "folder":
                emptied.append(path)  # it may still hold changes or byproducts
                self.real.note(path, None)
            else:
                self._mirror(path, status)
        for folder in reversed(emptied):
            self.tree.remove_if_empty(folder)

    def _mirror(self, path: str, status: os.stat_result | None) -> None:
        """Make the stage match the workspace at a path."""
        source = f"{self.draft.root}/{path}"
        mode = status.st_mode if status else 0
        try:
            if status and stat.S_ISREG(mode):
                self._put_file(path, source, stat.S_IMODE(mode), status.st_mtime_ns, edited=False)
            elif stat.S_ISDIR(mode):
                self.tree.put_folder(path, stat.S_IMODE(mode))
            elif stat.S_ISLNK(mode):
                self._put_link(path, os.readlink(source))
            else:
                self.tree.remove(path)
        except (FileNotFoundError, PermissionError):  # just deleted, or not ours to read
            self.tree.remove(path)
        self.real.note(path, status)

    def _push(self) -> None:
        """Write to the stage each of the draft's changes that it does not have yet."""
        changes, held = self.draft.changes, self.state.held
        stale = {path for path in held if path not in changes}
        stale |= {path for path, change in changes.items() if self._lacks(path, change.after)}
        if not stale:
            return
        held |= dict.fromkeys(stale, STALE)
        self.save()
        remade: set[str] = set()
        for path in sorted(held):
            if path in stale or (remade and not remade.isdisjoint(parents(path))):
                if self.tree.kind(path) != "folder":
                    remade.add(path)
                self._write_path(path)

    def _lacks(self, path: str, entry: Entry | None) -> bool:
        """A refresh can remove a change, along with a folder that the user replaced."""
        if self.state.held.get(path, STALE) != entry:
            return True
        if entry and entry.is_unread:  # the user can still edit a file that is only moved
            stamp = stamp_of(self.real.status(entry.origin))
            if stamp != self.state.moved_stamps.get(entry.origin):
                return True
        return entry is not None and self.tree.noted(path) is None

    def _write_path(self, path: str) -> None:
        real = None if self.draft.is_covered(path) else self.real.status(path)
        if (change := self.draft.changes.get(path)) is None:
            self._mirror(path, real)
            del self.state.held[path]
            return
        if (entry := change.after) is None:
            self._erase(path)
        elif entry.kind == "folder":
            self.tree.put_folder(path, entry.mode)
        elif entry.kind == "link":
            self._put_link(path, entry.content)
        elif entry.is_unread:
            self._put_moved(path, entry)
        else:
            source = str(self.draft.blobs.path(entry.content))
            self._put_file(path, source, entry.mode, real.st_mtime_ns if real else 0, edited=True)
        self.state.held[path] = entry

    def _put_moved(self, path: str, entry: Entry) -> None:
        status = self.real.status(entry.origin)
        self.state.moved_stamps[entry.origin] = stamp_of(status)
        self._erase(path)
        if status and stat.S_ISREG(status.st_mode):
            self.tree.remove(path)
            source = f"{self.draft.root}/{entry.origin}"
            with suppress(FileNotFoundError, PermissionError):
                self._put_file(path, source, entry.mode, status.st_mtime_ns, edited=False)

    def _adopt_command(self, touched: list[str]) -> None:
        """Record what a command did, with its moves recognised as such."""
        finder = MoveFinder(
            self.draft, self.real, self.tree, self._byproducts, self._follows_workspace
        )
        moves = finder.find(touched, self._all_touched)
        entries = {path: self._left_at(path, moves) for path in sorted({*touched, *moves.paths})}
        ignored = [path for path in self._in_users_ignored_paths() if path not in entries]
        logs = {path: self._read(path) for path in ignored if is_database_part(self.draft, path)}
        instead = withheld(self.draft, logs | entries, self._is_as_seen)
        for path, entry in logs.items():  # a database and its log change together or not at all
            if path in instead or database_of(path) in entries:
                entries[path] = entry
        self._note_moves(moves)
        self._adopt(entries, instead)
        dates.report(self.draft, filter(self._is_redated, entries.keys() - instead.keys()))
        as_real = [path for path in ignored if path not in entries and self._is_mere_copy(path)]
        self._note(as_real)
        self.state.held |= dict.fromkeys([*moves.vacated, *as_real], STALE)
        if ignored or not moves.paths.issubset(touched):
            self._unlist_emptied()

    def _is_redated(self, path: str) -> bool:
        """Whether the command chose a date for a file whose bytes it left as they were."""
        staged = self.tree.status(path)
        if staged is None or self.state.started <= staged.st_mtime_ns <= staged.st_ctime_ns:
            return False
        entry = self.draft.movable(path)
        if not (entry and entry.is_unread and self._is_as_seen(entry.origin)):
            return False
        real = self.real.status(entry.origin)
        return real is not None and int(real.st_mtime) != int(staged.st_mtime)

    def _left_at(self, path: str, moves: Moves) -> Entry | None:
        source = moves.sources.get(path)
        if path in moves.unchanged:
            return source
        entry = None if path in moves.vacated else self._read(path)
        return replace(entry, origin=source.origin) if entry and source else entry

    def _note_moves(self, moves: Moves) -> None:
        for path, source in moves.sources.items():
            origin = source.origin
            if path in moves.unchanged and path != origin and origin not in self.draft.moved:
                stamp = stamp_of(self.real.status(origin))
                self.state.moved_stamps[origin] = stamp if self._is_as_seen(origin) else 0
        for path in moves.repositories:
            self.tree.remove(path)  # a copy, in which a commit would be lost

    def _in_users_ignored_paths(self) -> list[str]:
        """What the latest command touched in new byproducts, unless they are all its own."""
        earlier = {name.rstrip("/") for name in self.draft.byproduct_times}
        names = {
            name
            for name in self._byproducts.names
            if name not in earlier
            and not is_cache(f"{name}/")
            and (self.real.status(name) or is_database_part(self.draft, name))
        }
        touched = self._all_touched() if names else ()
        return [path for path in touched if self._byproducts.name_above(path) in names]

    def _all_touched(self) -> Iterator[str]:
        return self._touched(skip=lambda _: False)

    def _is_mere_copy(self, path: str) -> bool:
        """An overlay copies a file as soon as it is opened for writing."""
        staged, real = self.tree.status(path), self.real.status(path)
        if not (staged and real and stat.S_ISREG(real.st_mode)) or self.draft.is_covered(path):
            return False
        facts = attrgetter("st_mode", "st_size", "st_mtime_ns")
        return facts(staged) == facts(real) and filecmp.cmp(
            self.tree.root / path, self.draft.root / path, shallow=False
        )

    def _adopt(self, entries: Entries, instead: Entries | None = None) -> None:
        """Record what stands on the stage. For the paths in `instead`, record that."""
        earlier, instead = self.draft.changes, instead or {}
        statuses = dict(self.real.statuses(entries))
        recorded = self._recorder.record(entries | instead)
        for path in entries.keys() | recorded:
            if path in instead:
                self.state.held[path] = STALE
            elif path in self.draft.changes:
                self.state.held[path] = entries.get(path, recorded.get(path))
            elif path in earlier or path not in recorded:
                self.state.held[path] = STALE
            elif path in statuses:
                self.real.note(path, statuses[path])
        self._note(entries)

    def _unlist_emptied(self) -> None:
        """A byproduct whose every path has become a change is a byproduct no more."""
        changes = self.draft.changes
        self._byproducts.keep_only(
            path for path in self._all_touched() if path not in changes and self._differs(path)
        )

    def _differs(self, path: str) -> bool:
        """A folder is on an overlay's stage as soon as anything in it is."""
        real = None if self.draft.is_covered(path) else self.real.kind(path)
        return (self.tree.kind(path), real) not in (("folder", "folder"), (None, None))

    def _note(self, paths: Iterable[str]) -> None:
        for path, status in self.tree.statuses(paths):
            self.tree.note(path, status)

    def _finish(self) -> None:
        self._byproducts.end()
        self.save()
