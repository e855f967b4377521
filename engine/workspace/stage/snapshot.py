"""A note of what stood in a folder tree, and the quickest way to learn what differs now."""

import json
import os
import stat
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from engine.workspace.entries import EntryKind, kind_of
from engine.workspace.paths import join, parents

# A listing made just after a folder changed is not reused: a second change in the same tick of
# the file clock would leave the folder's time as it is.
SETTLED_NANOSECONDS = 50_000_000

PathStatus = tuple[str, os.stat_result | None]


@dataclass
class FolderListing:
    """The names in one folder, kept until the folder changes."""

    stamp: int | None = None
    files: list[bytes] = field(default_factory=list)
    """Encoded once, and not at every `lstat`."""
    folders: list[str] = field(default_factory=list)
    as_noted: list[int | None] | None = None
    """The stamps of the files, then the folders, if they are known to be those noted."""


def stamp_of(status: os.stat_result | None) -> int | None:
    """A number that any write changes, whatever it does to the mtime. A folder's is its mode."""
    if status is None:
        return None
    return -status.st_mode if stat.S_ISDIR(status.st_mode) else status.st_ctime_ns + status.st_ino


def next_tick(clock: Path) -> int:
    """Wait for the file clock to move, so that what is written from now on has a new time."""
    clock.touch()
    first = clock.stat().st_ctime_ns
    clock.touch()
    while (now := clock.stat().st_ctime_ns) == first:
        time.sleep(0.0005)
        clock.touch()
    return now


class Snapshot:
    """A stamp for each noted path in a folder tree, from which later changes can be found.

    It never looks into a `.git` or an `excluded` path (in lower case), nor through a link.
    """

    def __init__(self, root: Path, log: Path, excluded: Collection[str]) -> None:
        self.root = root
        self.repositories: set[str] = set()
        """Each `.git` that was passed on the way."""
        self._base = f"{root}/"
        self._log = log
        self._excluded = excluded
        self._noted: dict[str, dict[str, int]] = {}
        self._unsaved: set[str] = set()
        self._listings: dict[str, FolderListing] = {}
        for line in log.read_bytes().splitlines() if log.exists() else ():
            with suppress(ValueError):  # a line that a crash cut short
                self._noted |= json.loads(line)

    def status(self, path: str) -> os.stat_result | None:
        try:
            if all(stat.S_ISDIR(os.lstat(self._base + p).st_mode) for p in parents(path)):
                return os.lstat(self._base + path)
        except OSError:
            pass
        return None

    def statuses(self, paths: Iterable[str]) -> Iterator[PathStatus]:
        """`status` for many paths, checking the parents once for neighbours in one folder."""
        for folder, neighbours in groupby(paths, lambda path: path.rpartition("/")[0]):
            is_reachable = self.kind(folder) == "folder"
            for path in neighbours:
                try:
                    status = os.lstat(self._base + path) if is_reachable else None
                except OSError:
                    status = None
                yield path, status

    def kind(self, path: str) -> EntryKind | None:
        return kind_of(status.st_mode) if (status := self.status(path)) else None

    def noted(self, path: str) -> int | None:
        folder, _, name = path.rpartition("/")
        return self._noted.get(folder, {}).get(name)

    def is_as_noted(self, path: str) -> bool:
        return stamp_of(self.status(path)) == self.noted(path)

    def note(self, path: str, status: os.stat_result | None) -> None:
        folder, _, name = path.rpartition("/")
        self._unsaved.add(folder)
        if listing := self._listings.get(folder):
            listing.as_noted = None
        if (stamp := stamp_of(status)) is None:
            self._noted.get(folder, {}).pop(name, None)
        else:
            self._noted.setdefault(folder, {})[name] = stamp

    def all_noted(self) -> list[str]:
        return sorted(join(folder, name) for folder, names in self._noted.items() for name in names)

    def noted_below(self, folder: str) -> Iterator[str]:
        for name in list(self._noted.get(folder, ())):
            yield (path := join(folder, name))
            yield from self.noted_below(path)

    def save(self) -> None:
        """Append the folders whose notes changed: a command pays only for what it touched."""
        if self._unsaved:
            folders = {folder: self._noted.get(folder, {}) for folder in self._unsaved}
            with self._log.open("a") as log:
                log.write(f"\n{json.dumps(folders)}")
            self._unsaved.clear()

    def changed(self, skip: Callable[[str], bool] = lambda _: False) -> Iterator[str]:
        """Paths that are not as noted. `skip` is asked about a folder after it has been given."""
        pending = [""]
        while pending:
            folder = pending.pop()
            if folder and skip(folder):
                continue
            listing, stamps = self._look(folder)
            if stamps != listing.as_noted:
                yield from self._differences(folder, listing, stamps, skip)
            for name in listing.folders:
                pending.append(join(folder, name))

    def _differences(
        self,
        folder: str,
        listing: FolderListing,
        stamps: list[int | None],
        skip: Callable[[str], bool],
    ) -> Iterator[str]:
        names = [*map(os.fsdecode, listing.files), *listing.folders]
        now, noted = dict(zip(names, stamps, strict=True)), self._noted.get(folder, {})
        if now == noted:
            listing.as_noted = stamps
            return
        folders = set(listing.folders)
        for name in [name for name in now | noted if now.get(name) != noted.get(name)]:
            yield (path := join(folder, name))
            if path in self._noted and name not in folders and not skip(path):
                yield from self.noted_below(path)

    def _look(self, folder: str) -> tuple[FolderListing, list[int | None]]:
        try:
            descriptor = self._open(folder)
        except OSError:
            return FolderListing(), []
        lstat = os.lstat
        stamps: list[int | None] = []
        try:
            listing = self._listing(folder, descriptor)
            # The whole cost of a command on a copy is in this loop, so `stamp_of` is spelled out.
            for file in listing.files:
                try:
                    status = lstat(file, dir_fd=descriptor)
                    stamps.append(status.st_ctime_ns + status.st_ino)
                except OSError:
                    stamps.append(None)
            for name in listing.folders:
                try:
                    stamps.append(-lstat(name, dir_fd=descriptor).st_mode)
                except OSError:
                    stamps.append(None)
        finally:
            os.close(descriptor)
        return listing, stamps

    def _open(self, folder: str) -> int:
        return os.open(self._base + folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)

    def _listing(self, folder: str, descriptor: int) -> FolderListing:
        status = os.fstat(descriptor)
        stamp = status.st_ctime_ns + status.st_ino
        if (listing := self._listings.get(folder)) and listing.stamp == stamp:
            return listing
        settled = time.time_ns() - status.st_ctime_ns > SETTLED_NANOSECONDS
        listing = self._listings[folder] = FolderListing(stamp if settled else None)
        with os.scandir(descriptor) as entries:
            for entry in entries:
                if entry.name.lower() == ".git":
                    self.repositories.add(join(folder, entry.name))
                elif self._excluded and join(folder, entry.name).lower() in self._excluded:
                    continue
                elif entry.is_dir(follow_symlinks=False):
                    listing.folders.append(entry.name)
                else:
                    listing.files.append(os.fsencode(entry.name))
        return listing
