"""Recognises what a command moved. The stage shows only that some paths went and others came."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from engine.workspace.caches import is_cache
from engine.workspace.draft import Draft
from engine.workspace.entries import Entry, EntryKind, hash_of, is_folder
from engine.workspace.likeness import ALIKE, likeness, line_weights
from engine.workspace.paths import is_in_git, is_within, join, name_of, parent, parents
from engine.workspace.stage.byproducts import ByproductTracker
from engine.workspace.stage.snapshot import Snapshot, stamp_of
from engine.workspace.stage.tree import StageTree

Pairs = dict[str, str]
"""For a path on the stage, the path at which the draft had the same thing before the command."""


@dataclass
class Moves:
    """What one command moved."""

    sources: dict[str, Entry] = field(default_factory=dict)
    """For a path on the stage, the draft's entry that it continues, with its `origin`."""
    unchanged: set[str] = field(default_factory=set)
    """Those of them that the command did not edit, whose bytes need not be stored."""
    paths: set[str] = field(default_factory=set)
    """All that must be recorded for the moves to be whole, ignored paths included."""
    vacated: set[str] = field(default_factory=set)
    """Moved folders that are still on the stage, because `.git` could not be taken out."""
    repositories: list[str] = field(default_factory=list)
    """Where a `.git` is to arrive with its folder."""


class MoveFinder:
    """Pairs files by their bytes, then folders by their files, then the rest by their places.

    A wrong pairing changes no byte of the result, only how it is shown and reached.
    """

    def __init__(
        self,
        draft: Draft,
        real: Snapshot,
        tree: StageTree,
        byproducts: ByproductTracker,
        is_as_it_was: Callable[[str], bool],
    ) -> None:
        self._is_as_it_was = is_as_it_was
        self._draft, self._real, self._tree, self._byproducts = draft, real, tree, byproducts
        self._earlier: dict[str, Entry] = {}
        """What the draft had, of the workspace's own things, at the paths in question."""
        self._staged: dict[str, os.stat_result] = {}
        self._hashes: dict[str, str] = {}
        self._touched: set[str] = set()

    def find(self, touched: list[str], with_byproducts: Callable[[], Iterable[str]]) -> Moves:
        self._touched = set(touched)
        self._consider(touched)
        self._consider_ignored(with_byproducts)
        files = self._pair_files({})
        folders = self._pair_folders(files)
        moves = Moves()
        if folders:
            places = self._places(folders, moves)
            files = self._pair_files(places)
            taken = set(files.values())
            folders |= {
                new: old for new, old in places.items() if new not in files and old not in taken
            }
        files = self._without_copies(files, folders)
        for new, old in (files | folders).items():
            source = moves.sources[new] = self._earlier[old]
            moves.paths |= {new, old}
            is_same = new in files and stat.S_IMODE(self._staged[new].st_mode) == source.mode
            # A cache that was rebuilt after the move is not worth a reviewer's time.
            if is_same or (source.is_unread and self._is_cache(new)):
                moves.unchanged.add(new)
        self._add_edits_to_earlier_moves(moves)
        return moves

    def _consider(self, paths: Iterable[str]) -> None:
        for path, status in self._tree.statuses(paths):
            entry = self._draft.movable(path)
            if entry and entry.origin and entry.kind != "other":
                self._earlier[path] = entry
            if status and not stat.S_ISCHR(status.st_mode):
                self._staged[path] = status

    def _consider_ignored(self, with_byproducts: Callable[[], Iterable[str]]) -> None:
        """A file that has gone may be in an ignored folder now, or may have been ignored itself."""
        gone = {
            name
            for name in self._byproducts.names
            if self._tree.kind(name) in (None, "other") and self._draft.movable(name)
        }
        if gone or (self._byproducts.names and self._earlier.keys() - self._staged.keys()):
            ignored = [path for path in with_byproducts() if path not in self._touched]
            self._consider(ignored)
            for path in ignored:
                if self._byproducts.name_above(path) not in gone:
                    self._earlier.pop(path, None)

    def _pair_files(self, places: Pairs) -> Pairs:
        """Pair files that have the same bytes. The best evidence of identity goes first."""
        old = {path: self._status(path) for path, e in self._earlier.items() if e.kind == "file"}
        olds = {path: status for path, status in sorted(old.items()) if status}
        sizes = {status.st_size for status in olds.values()}
        news = {
            path: status
            for path, status in sorted(self._staged.items())
            if stat.S_ISREG(status.st_mode) and status.st_size in sizes
        }
        pairs: Pairs = {}

        def pair_by(old_key: Callable[[str], Hashable], new_key: Callable[[str], Hashable]) -> None:
            waiting: dict[Hashable, list[str]] = {}
            for path in olds:
                waiting.setdefault(old_key(path), []).append(path)
            keys = {path: new_key(path) for path in news}
            by_bytes: dict[Hashable, list[str]] = {}
            for key in {key for key in keys.values() if key is not None}:
                for path in reversed(waiting.get(key, ())):
                    by_bytes.setdefault((key, self._old_hash(path)), []).append(path)
            for path, key in keys.items():
                if key is not None and key in waiting:
                    same = by_bytes.get((key, self._new_hash(path)))
                    if same and self._can_move(same[-1], path):
                        pairs[path] = same.pop()
                        del news[path], olds[pairs[path]]

        def time_and_size(status: os.stat_result) -> Hashable:
            return status.st_mtime_ns, status.st_size

        # On a copy, what is in a renamed folder keeps its stamp, so need not be read.
        stamped = {self._tree.noted(path): path for path in olds}
        for path, status in list(news.items()):
            if (source := stamped.get(stamp_of(status))) in olds and source:
                pairs[path] = source
                del news[path], olds[source]
        pair_by(lambda path: (path, olds[path].st_size), lambda p: (places.get(p), news[p].st_size))
        pair_by(
            lambda path: (name_of(path), time_and_size(olds[path])),
            lambda path: (name_of(path), time_and_size(news[path])),
        )
        pair_by(lambda path: time_and_size(olds[path]), lambda path: time_and_size(news[path]))
        pair_by(lambda path: (path, olds[path].st_size), lambda path: (path, news[path].st_size))
        # With a new date, an empty file or an ignored one is more likely a coincidence.
        pair_by(
            lambda path: olds[path].st_size,
            lambda path: (news[path].st_size or None) if path in self._touched else None,
        )
        return pairs | self._pair_links(places)

    def _pair_links(self, places: Pairs) -> Pairs:
        placed = set(places.values())
        gone = {
            entry.content: path
            for path, entry in self._earlier.items()
            if entry.kind == "link" and path not in self._staged and path not in placed
        }
        pairs = {}
        for path, status in self._staged.items() if gone else ():
            is_new_link = stat.S_ISLNK(status.st_mode) and path not in self._earlier
            if is_new_link and (source := gone.pop(os.readlink(self._tree.root / path), None)):
                pairs[path] = source
        return pairs

    def _pair_folders(self, files: Pairs) -> Pairs:
        """A folder was moved if it is gone, and half of its files or more are in one new one."""
        votes: Counter[tuple[str, str]] = Counter()
        for new, old in (self._edited_namesakes(files) | files).items():
            while name_of(new) == name_of(old):
                new, old = parent(new), parent(old)
                if new == old or not (new and old):
                    break
                votes[new, old] += 1
        pairs: Pairs = {}
        taken: set[str] = set()
        for (new, old), count in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0])):
            if new in pairs or old in taken:
                continue
            self._consider([old])
            is_movable = is_folder(self._earlier.get(old)) and self._can_move(old, new)
            if is_movable and count * 2 >= self._files_in[old] and self._has_room(new, old, files):
                pairs[new] = old
                taken.add(old)
        while stuck := [new for new, old in pairs.items() if not self._has_left(old, new, pairs)]:
            for new in stuck:
                del pairs[new]
        return pairs

    def _edited_namesakes(self, files: Pairs) -> Pairs:
        """Pairs of a file that has gone and a new one of the same name, with much in common."""
        paired = set(files.values())
        gone = {
            name_of(path): path
            for path, entry in self._earlier.items()
            if entry.kind == "file" and path not in self._staged and path not in paired
        }
        return {
            path: gone[name_of(path)]
            for path, status in self._staged.items()
            if stat.S_ISREG(status.st_mode)
            and path not in files
            and name_of(path) in gone
            and self._is_alike(gone[name_of(path)], path)
        }

    def _has_room(self, new: str, old: str, files: Pairs) -> bool:
        """Whether the new folder has none of the files that it had before the command."""
        for folder in (old, new):
            entry = self._draft.movable(folder)
            if entry and is_folder(entry) and self._draft.holds_protected(entry.origin or folder):
                return False
        inside = [path for path, entry in self._contents(new) if not is_folder(entry)]
        if is_folder(self._draft.movable(new)) and not inside:
            return False
        return not any(self._is_untouched(path) or files.get(path) == path for path in inside)

    def _has_left(self, old: str, new: str, pairs: Pairs) -> bool:
        sources = set(pairs.values())
        replaced = self._draft.movable(new)
        if replaced and replaced.origin and new not in sources and self._gits(replaced.origin):
            return False  # the folder that it would replace cannot be deleted
        if old in pairs or self._tree.kind(old) != "folder":
            return True
        # Where `mv` has to copy, it cannot delete the old `.git`, which is read-only.
        origin = self._earlier[old].origin
        if not any(self._tree.kind(new + git.removeprefix(origin)) for git in self._gits(origin)):
            return False
        files = (path for path, entry in self._contents(old) if not is_folder(entry))
        kinds = {kind for _, kind in self._staged_contents(old)}
        return kinds <= {"folder", "other"} and not any(map(self._is_untouched, files))

    def _is_untouched(self, path: str) -> bool:
        return path not in self._touched and self._is_as_it_was(path)

    def _places(self, folders: Pairs, moves: Moves) -> Pairs:
        """Pair what is in moved folders by its place there, and note all that must be recorded."""
        places: Pairs = {}
        taken = set(folders.values())
        for new, old in sorted(folders.items(), reverse=True):
            earlier = dict(self._contents(old))
            staged = dict(self._staged_contents(new))
            self._consider([*earlier, *staged])
            moves.paths |= {*earlier, *(path for path, _ in self._contents(new))}
            for path, kind in staged.items():
                source = old + path.removeprefix(new)
                if source not in earlier:
                    continue
                moves.paths.add(path)
                is_free = path not in folders and path not in places and source not in taken
                if is_free and source in self._earlier and earlier[source].kind == kind:
                    places[path] = source
                    taken.add(source)
            origin = self._earlier[old].origin
            moves.repositories += [new + git.removeprefix(origin) for git in self._gits(origin)]
            if old not in folders and self._tree.kind(old) == "folder":
                moves.vacated |= {old, *earlier}
        return places

    def _without_copies(self, files: Pairs, folders: Pairs) -> Pairs:
        """A file that was copied and then edited in place has not moved, whatever its bytes say."""
        moved_folders = set(folders.values())
        while True:
            copies = {
                new
                for new, old in files.items()
                if old != new
                and old not in files
                and old not in folders
                and self._tree.kind(old) == "file"
                and parent(old) not in moved_folders
                and (self._is_backup(new, old) or self._is_alike(old, old))
            }
            if not copies:
                return files
            files = {new: old for new, old in files.items() if new not in copies}

    def _is_backup(self, new: str, old: str) -> bool:
        """Such as `sed -i.bak` makes. A log that is rotated starts again empty."""
        return new.startswith(old) and self._staged[old].st_size > 0

    def _add_edits_to_earlier_moves(self, moves: Moves) -> None:
        """What was moved before this command is still moved, when the command only edits it."""
        used = {source.origin for source in moves.sources.values()}
        for path, entry in self._earlier.items():
            is_open = entry.origin not in used and path not in moves.sources
            is_there = self._tree.kind(path) == entry.kind and path not in moves.vacated
            if is_open and is_there and entry.origin in self._draft.moved:
                moves.sources[path] = entry
                if entry.is_unread and self._is_cache(path):
                    moves.unchanged.add(path)

    @cached_property
    def _files_in(self) -> Counter[str]:
        """How many files that are not ignored have gone from each folder."""
        counts: Counter[str] = Counter()
        for path, entry in self._earlier.items():
            if entry.kind == "file" and path in self._touched:
                counts.update(parents(path))
        return counts

    def _contents(self, folder: str) -> Iterator[tuple[str, Entry]]:
        """All that the draft had below a folder, byproducts aside."""
        if not is_folder(self._draft.movable(folder)):
            return
        for path in self._draft.recorded_children(folder):
            entry = self._draft.movable(path)
            if entry and entry.kind != "other" and not is_in_git(path):
                yield path, entry
                yield from self._contents(path) if is_folder(entry) else ()

    def _staged_contents(self, folder: str) -> Iterator[tuple[str, EntryKind | None]]:
        for path in self._tree.children(folder):
            if not is_in_git(path):
                yield path, (kind := self._tree.kind(path))
                yield from self._staged_contents(path) if kind == "folder" else ()

    def _gits(self, folder: str) -> list[str]:
        """The repositories at or below a workspace folder."""
        known = {join(folder, ".git"), *self._real.repositories}
        return [path for path in known if is_within(path, folder) and self._real.status(path)]

    def _can_move(self, old: str, new: str) -> bool:
        return old == new or self._draft.can_rename(self._earlier[old].origin, new)

    def _is_cache(self, path: str) -> bool:
        return is_cache(path) and bool(self._byproducts.ignored_top(path))

    def _is_alike(self, old: str, new: str) -> bool:
        try:
            files = self._draft.bytes_of(self._earlier[old]), self._tree.root / new
            return likeness(*map(line_weights, files)) >= ALIKE
        except OSError:
            return False

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(self._draft.bytes_of(self._earlier[path]))
        except OSError:
            return None

    def _old_hash(self, path: str) -> str:
        entry = self._earlier[path]
        return entry.content or self._hash(str(self._draft.bytes_of(entry)))

    def _new_hash(self, path: str) -> str:
        return self._hash(f"{self._tree.root}/{path}")

    def _hash(self, place: str) -> str:
        if place not in self._hashes:
            try:
                self._hashes[place] = hash_of(Path(place))
            except OSError:
                self._hashes[place] = place  # so that it equals nothing
        return self._hashes[place]
