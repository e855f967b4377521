"""A workspace with one run's changes on top. Nothing here writes to the workspace."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.workspace.entries import (
    NEW_FILE_MODE,
    NEW_FOLDER_MODE,
    Blobs,
    Change,
    Entry,
    EntryKind,
    glance,
    hash_of,
    is_folder,
    kind_of,
)
from engine.workspace.paths import check_present, is_in_git, join, parent, parents, resolve
from engine.workspace.readings import ABSENT, Readings
from engine.workspace.store import (
    CHANGES,
    RUNNING,
    STAGE,
    load_byproducts,
    load_changes,
    save_changes,
    sync_all,
)
from engine.workspace.transitions import destinations, tidied

if TYPE_CHECKING:
    from engine.workspace.ignore import IgnoreRules
    from engine.workspace.stage.manager import StageManager

# The NUL makes it binary, so that nothing is merged with it.
LOST = b"[This changed in the workspace after the command began, so applying is a conflict.]\0"


class Draft:
    """The workspace as a run's tools see it: the real files, with the run's changes on top.

    The changes are kept in `store` until they are applied. What commands write to ignored paths
    is a byproduct, not a change, and stays on the stage, the folder in which commands run.
    A move is a change at each path that it empties or fills, but holds none of the bytes.
    Paths are relative, with `/`, and come from `resolve`; the workspace itself is `""`.
    """

    def __init__(self, root: Path, store: Path, protected: Sequence[Path] = ()) -> None:
        self.root = root
        self.store = store
        self.protected = protected
        self.blobs = Blobs(store / "blobs")
        self.revision = 0
        """Goes up by one whenever `changes` is altered."""
        self.readings = Readings()
        self.notices: list[str] = []
        """What the agent has yet to be told about how its latest command was recorded."""
        # Compared without case, because some file systems do.
        self._prefix = os.path.join(root, "").lower()
        places = (f"{place}/".lower() for place in protected)
        self._protected = tuple(
            place
            for place in places
            if place.startswith(self._prefix) or self._prefix.startswith(place)
        )

    @cached_property
    def changes(self) -> dict[str, Change]:
        """Read on first use, so that a run with a damaged draft can still be closed."""
        return load_changes(self.store)

    @cached_property
    def _changed_in(self) -> dict[str, list[str]]:
        """The changed paths by folder, so that a walk does not read them all at each folder."""
        by_folder: dict[str, list[str]] = {}
        for path in self.changes:
            by_folder.setdefault(parent(path), []).append(path)
        return by_folder

    @cached_property
    def moved(self) -> dict[str, str]:
        """Where each thing that the draft has moved is now, by its path in the workspace."""
        return destinations(self.changes)

    @cached_property
    def _byproducts_in(self) -> dict[str, list[str]]:
        by_folder: dict[str, list[str]] = {}
        for name in self.byproduct_times:
            by_folder.setdefault(parent(name.rstrip("/")), []).append(name.rstrip("/"))
        return by_folder

    @cached_property
    def ignore_rules(self) -> "IgnoreRules":
        from engine.workspace.ignore import IgnoreRules

        return IgnoreRules(self.root)

    @cached_property
    def stage_manager(self) -> "StageManager":
        from engine.workspace.stage.manager import StageManager

        return StageManager(self)

    @cached_property
    def byproduct_times(self) -> dict[str, int]:
        """Each byproduct, and when the first command that wrote to it began."""
        return load_byproducts(self.store)

    def set_byproducts(self, times: dict[str, int]) -> None:
        self.byproduct_times = times
        vars(self).pop("_byproducts_in", None)

    def byproducts(self) -> list[str]:
        """The ignored files, and topmost ignored folders as `name/`, that commands wrote to."""
        return sorted(load_byproducts(self.store))

    def byproduct_at(self, path: str) -> str | None:
        """The byproduct that a path is, or is in."""
        if not self.byproduct_times:
            return None
        names = (*(f"{folder}/" for folder in parents(path)), f"{path}/", path)
        return next((name for name in names if name in self.byproduct_times), None)

    def take(self, name: str) -> None:
        """Turn one of `byproducts`, or a path in one, into ordinary changes."""
        self.stage_manager.take(name)

    def settle(self) -> None:
        """Record what a command wrote, if the process that ran it was killed first."""
        if (self.store / RUNNING).exists():
            self.stage_manager.settle()

    def drop_stage(self) -> None:
        """Delete the stage, and the byproducts with it. The changes stay."""
        if (self.store / STAGE).exists():
            self.stage_manager.drop()

    def sync(self) -> None:
        """Wait until the changes would survive a power cut."""
        if self.changes:
            store, blobs = self.store, self.blobs.folder
            sync_all([*blobs.glob("*"), blobs, store / CHANGES, store, *store.parents[:2]])

    def reload(self) -> None:
        """Catch up with what another process did to this draft."""
        self.set_byproducts(load_byproducts(self.store))
        if (changes := load_changes(self.store)) != self.changes:
            self._adopt(changes)

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """The path inside the workspace that a name leads to, through links."""
        check_present(self.root)  # or the agent would be told that its files do not exist
        self.settle()  # every file tool starts here
        relative = resolve(self.root, path, self._link_target, self.kind, follow=follow)
        if self.is_protected(relative):
            raise ToolError(f"{path} holds credentials or geode-tui's state; tools cannot use it.")
        return relative

    def is_protected(self, path: str) -> bool:
        return bool(self._protected) and f"{self._prefix}{path}/".lower().startswith(
            self._protected
        )

    def kind(self, path: str) -> EntryKind | None:
        if change := self.changes.get(path):
            if change.after and change.after.is_unread:  # the user may have deleted it since
                return "file" if self.bytes_of(change.after).is_file() else None
            return change.after.kind if change.after else None
        try:
            place = self._place(path)
            return kind_of(os.lstat(place).st_mode) if place else None
        except (FileNotFoundError, NotADirectoryError):
            return None

    def source(self, path: str) -> Path:
        """Where a file's bytes are on disk, for reading only."""
        if (kind := self.kind(path)) != "file":
            problems = {None: "does not exist", "folder": "is a folder"}
            raise ToolError(f"{path or '.'} {problems.get(kind, 'is not a regular file')}.")
        if (change := self.changes.get(path)) and change.after:
            return self.bytes_of(change.after)
        return self._place(path) or self.root / path

    def bytes_of(self, entry: Entry) -> Path:
        """Where the bytes of a file that the draft has put somewhere are on disk."""
        return self.root / entry.origin if entry.is_unread else self.blobs.path(entry.content)

    def version(self, path: str) -> str:
        """The hash of a file as the draft has it, leaving byproducts aside."""
        entry = self.movable(path)
        if entry is None or entry.kind != "file":
            return ABSENT
        try:
            return entry.content or hash_of(self.bytes_of(entry))
        except FileNotFoundError:
            return ABSENT

    def saw(self, path: str, data: bytes, text: str, shown: str) -> None:
        """Note that the agent was shown some or all of a file. See `Readings.saw`."""
        if path in self.changes or not self.is_own(path):
            self.readings.saw(path, data, text, shown)

    def is_known(self, path: str) -> bool:
        """Whether the agent can replace a file without losing an edit that it has not seen."""
        if path not in self.changes and self.is_own(path):
            return True
        return self.readings.is_current(path, self.version(path), self._changed_at(path))

    def _changed_at(self, path: str) -> float:
        """When the workspace file behind a path last changed. 0 if there is none."""
        entry = self.movable(path)
        try:
            return os.lstat(self.root / entry.origin).st_ctime if entry and entry.origin else 0
        except OSError:
            return 0

    def movable(self, path: str) -> Entry | None:
        """The entry at a path, byproducts aside, with the `origin` that a move would give it."""
        if (change := self.changes.get(path)) is None:
            entry = None if self.is_covered(path) else glance(self.root / path)
            return entry and replace(entry, origin=path)
        before, after = change.before, change.after
        if after is None or after.origin or before is None or before.kind != after.kind:
            return after
        is_edited_in_place = path not in self.moved and not self.is_covered(path)
        return replace(after, origin=path) if is_edited_in_place else after

    def can_rename(self, origin: str, destination: str) -> bool:
        """Whether a workspace path and the folder that it would go to are on one disk."""
        above = (self.root / folder for folder in reversed(["", *parents(destination)]))
        folder = next(place for place in above if place.is_dir())
        try:
            return os.lstat(self.root / origin).st_dev == folder.stat().st_dev
        except OSError:  # the user has removed it
            return False

    def holds_protected(self, folder: str) -> bool:
        place = self.root / folder
        return any(one.is_relative_to(place) and one.exists() for one in self.protected)

    def is_own(self, path: str) -> bool:
        """Whether the run wrote what is at a path, as a change or as a byproduct."""
        if change := self.changes.get(path):
            return not (change.after and change.after.is_unread)
        return bool(self.byproduct_at(path)) and self._place(path) != self.root / path

    def children(self, folder: str) -> dict[str, EntryKind]:
        """The paths directly in a folder, sorted, without protected ones."""
        prefix = f"{folder}/" if folder else ""
        found: dict[str, EntryKind | None] = {}
        if not self.is_covered(f"{prefix}*") and os.path.isdir(real := f"{self.root}/{folder}"):
            with os.scandir(real) as entries:
                found = {prefix + entry.name: _kind_in_listing(entry) for entry in entries}
        if self.byproduct_at(folder):
            others = [*found, *self.stage_manager.stage.tree.children(folder)]
        else:
            others = self._byproducts_in.get(folder, [])
        for path in (*others, *self._changed_in.get(folder, ())):
            found[path] = self.kind(path)
        return {p: kind for p, kind in sorted(found.items()) if kind and not self.is_protected(p)}

    def recorded_children(self, folder: str) -> list[str]:
        """The paths directly in a folder that the workspace or a change has, byproducts aside."""
        place, names = self.root / folder, []
        if not self.is_covered(f"{folder}/*") and place.is_dir() and os.access(place, os.R_OK):
            names = os.listdir(place)
        return sorted({*(join(folder, name) for name in names), *self._changed_in.get(folder, ())})

    def walk(self, folder: str, *, ignored: bool = False) -> Iterator[tuple[str, EntryKind]]:
        """Everything below a folder, each folder before its contents. Links are not followed."""
        for path, kind in self.children(folder).items():
            if not ignored and self.is_ignored(path, kind):
                continue
            yield path, kind
            if kind == "folder" and self._can_list(path):
                yield from self.walk(path, ignored=ignored)

    def is_ignored(self, path: str, kind: EntryKind) -> bool:
        if (change := self.changes.get(path)) is None:
            return f"{path}/" in self.byproduct_times or self.ignore_rules.ignores(
                path, kind == "folder"
            )
        origin = change.after.origin if change.after else ""
        went_along = bool(origin) and parent(origin) in self.moved
        return went_along and self.ignore_rules.ignores(origin, kind == "folder")

    def is_ignored_folder(self, path: str) -> bool:
        return self.ignore_rules.ignores(path, is_folder=True)

    def write(self, path: str, data: bytes, mode: int | None = None) -> None:
        if self.kind(path) not in ("file", None):
            raise ToolError(f"{path or '.'} is not a regular file.")
        self._check_writable(path)
        current = self._portable(path)
        entry = replace(current or Entry("file", mode=NEW_FILE_MODE), content=self.blobs.add(data))
        if mode is not None:
            entry = replace(entry, mode=mode)
        self._put({**self._missing_folders(path), path: entry})

    def remove(self, path: str) -> None:
        self._put(dict.fromkeys(self._tree(path)))

    def move(self, source: str, destination: str) -> None:
        """What a draft cannot hold, such as `.git` or a socket, goes along with its folder."""
        top = self._portable(source)
        is_rename = top is None or not top.origin or self.can_rename(top.origin, destination)
        tree = self._tree(source, is_rename=is_rename)
        if self.kind(destination) is not None:
            raise ToolError(f"{destination or '.'} already exists. Delete it first to replace it.")
        if destination.startswith(f"{source}/"):
            raise ToolError(f"{source} cannot be moved into itself.")
        carry = self._portable if is_rename else self._copied
        moved = {destination + path[len(source) :]: carry(path) for path in tree}
        for path in moved:
            self._check_writable(path)
        self._put({**self._missing_folders(destination), **dict.fromkeys(tree), **moved})

    def record(
        self, changes: Iterable[Change], capture: Callable[[str], Entry | None] | None = None
    ) -> None:
        """Add changes whose new bytes are in `blobs`. A path keeps the `before` that it first had.

        A `before` may be unread. `capture` stores that workspace file, once its bytes are needed.
        """
        updated = dict(self.changes)
        for change in changes:
            before = updated.get(change.path, change).before
            updated[change.path] = Change(change.path, before, change.after)
        earlier = self.changes
        self.replace_changes(updated.values(), capture)
        if self.readings.versions and self.changes is not earlier:
            self.readings.follow(earlier, self.changes)

    def replace_changes(
        self, changes: Iterable[Change], capture: Callable[[str], Entry | None] | None = None
    ) -> None:
        updated = tidied(changes, capture or self._capture)
        if updated != self.changes:
            save_changes(self.store, updated.values())
            self._adopt(updated)

    def lost(self) -> Entry:
        """Stands for a version that the user has since replaced. No real file equals it."""
        return Entry("file", self.blobs.add(LOST), 0)

    def _capture(self, path: str) -> Entry:
        return self.blobs.capture(self.root / path) or self.lost()

    def _adopt(self, changes: dict[str, Change]) -> None:
        self.changes = changes
        self.revision += 1
        for index in ("_changed_in", "moved"):
            vars(self).pop(index, None)

    def _put(self, entries: dict[str, Entry | None]) -> None:
        above = (folder for name in self.byproduct_times for folder in parents(name))
        if any(map(self.byproduct_at, entries)) or any(folder in entries for folder in above):
            self.stage_manager.overwrite(entries)
        else:
            self.record([Change(path, self._real(path), after) for path, after in entries.items()])

    def _real(self, path: str) -> Entry | None:
        return None if self.is_covered(path) else glance(self.root / path)

    def _portable(self, path: str) -> Entry | None:
        """Like `movable`, but what a command wrote to an ignored path counts, as something new."""
        if path in self.changes or (place := self._place(path)) == self.root / path:
            return self.movable(path)
        entry, real = self.blobs.capture(place) if place else None, self.movable(path)
        return real if is_folder(entry) and is_folder(real) else entry

    def _copied(self, path: str) -> Entry | None:
        entry = self._portable(path)
        if entry and entry.is_unread:
            return self._capture(entry.origin)
        return entry and replace(entry, origin="")

    def _place(self, path: str) -> Path | None:
        """Where a path that is not among the changes is on disk: in the workspace, or staged."""
        if self.byproduct_at(path):
            return self.stage_manager.stage.locate(path)
        return None if self.is_covered(path) else self.root / path

    def is_covered(self, path: str) -> bool:
        """Whether the draft replaced a folder or link above a path, hiding what is really there."""
        return bool(self.changes) and any(
            change.after is None
            or change.after.kind != "folder"
            or (change.before is not None and change.before.kind != "folder")
            or change.after.origin
            or change.path in self.moved
            for change in map(self.changes.get, parents(path))
            if change
        )

    def _link_target(self, path: str) -> str | None:
        entry = self._portable(path) if self.kind(path) == "link" else None
        return entry.content if entry else None

    def _missing_folders(self, path: str) -> dict[str, Entry]:
        kinds = {folder: self.kind(folder) for folder in parents(path)}
        for folder, kind in kinds.items():
            if kind not in ("folder", None):
                raise ToolError(f"{folder} is not a folder.")
        return {p: Entry("folder", mode=NEW_FOLDER_MODE) for p in kinds if kinds[p] is None}

    def _tree(self, path: str, *, is_rename: bool = False) -> list[str]:
        """A path and all below it, once it is certain that every one may be changed."""
        if not path:
            raise ToolError("The workspace itself cannot be moved or deleted.")
        if (kind := self.kind(path)) is None:
            raise ToolError(f"{path} does not exist.")
        if self.holds_protected(path):
            raise ToolError(f"{path} has credentials or geode-tui's state in it, so it must stay.")
        tree, pending = [], [(path, kind)]
        while pending:
            member, kind = pending.pop()
            if is_rename and member != path and (kind == "other" or is_in_git(member)):
                continue
            if kind == "other":
                raise ToolError(f"{member} is not a file, a folder or a link.")
            self._check_writable(member)
            tree.append(member)
            if kind == "folder" and self._can_list(member):
                pending += self.children(member).items()
            if kind == "folder" and not is_rename and self._was_moved_with_git(member):
                self._check_writable(f"{member}/.git")
        return tree

    def _can_list(self, folder: str) -> bool:
        return folder in self.changes or os.access(self._place(folder) or "", os.R_OK)

    def _was_moved_with_git(self, folder: str) -> bool:
        after = self.changes[folder].after if folder in self.changes else None
        return bool(after and after.origin and os.path.lexists(self.root / after.origin / ".git"))

    def _check_writable(self, path: str) -> None:
        if is_in_git(path) or self.is_protected(path):
            raise ToolError(f"{path} cannot be changed: it is in .git or holds credentials.")


def _kind_in_listing(entry: os.DirEntry[str]) -> EntryKind:
    if entry.is_symlink():
        return "link"
    if entry.is_file():
        return "file"
    return "folder" if entry.is_dir() else "other"
