"""Writing to the stage's own folder. Commands can leave links there, so none is ever followed."""

import fcntl
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.workspace.paths import join
from engine.workspace.stage.snapshot import Snapshot

FICLONE = 0x40049409
SECOND = 1_000_000_000
CHUNK = 1 << 20
WORTH_CLONING = 4096


def delete(path: Path) -> None:
    """Remove whatever is at a path, including folders that their owner may not enter."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        set_folder_modes(path, 0o700)
        shutil.rmtree(path)


def set_folder_modes(top: Path, mode: int) -> None:
    top.chmod(mode)
    for folder, names, _ in os.walk(top):
        for name in names:
            if not (path := Path(folder, name)).is_symlink():
                path.chmod(mode)


class StageTree(Snapshot):
    """The stage's files. It notes its own writes, so `changed` gives only what a command did."""

    def __init__(self, root: Path, log: Path, excluded: Collection[str]) -> None:
        super().__init__(root, log, excluded)
        self._checked: set[str] = set()

    def changed(self, skip: Callable[[str], bool] = lambda _: False) -> Iterator[str]:
        self._checked.clear()
        return super().changed(skip)

    def children(self, folder: str) -> list[str]:
        if self.kind(folder) != "folder":
            return []
        self._grant(folder, stat.S_IRUSR | stat.S_IXUSR)
        return [join(folder, name) for name in os.listdir(self._base + folder)]

    def subfolders(self, folder: str) -> list[str]:
        descriptor = self._open(folder)
        try:
            return [join(folder, name) for name in self._listing(folder, descriptor).folders]
        finally:
            os.close(descriptor)

    @contextmanager
    def with_permission(self, path: str, right: int) -> Iterator[None]:
        """Give a file or folder, for a moment, a right that a command took from its owner."""
        place = self.root / path
        mode = stat.S_IMODE(place.lstat().st_mode)
        if lacking := not mode & right:
            place.chmod(mode | right)
        try:
            yield
        finally:
            if lacking:
                place.chmod(mode)

    def put_folder(self, path: str, mode: int) -> None:
        place = self._reach(path)
        if self.kind(path) != "folder":
            self.remove(path)
            os.mkdir(place)
        os.chmod(place, mode | stat.S_IRWXU)
        self.note(path, os.lstat(place))

    def put_link(self, path: str, target: str) -> None:
        self.remove(path)
        os.symlink(target, place := self._reach(path))
        self.note(path, os.lstat(place))

    def put_whiteout(self, path: str) -> None:
        """The mark with which an overlay hides what is below it."""
        self.remove(path)
        os.mknod(place := self._reach(path), stat.S_IFCHR, 0)
        self.note(path, os.lstat(place))

    def put_file(
        self, path: str, source: str | bytes, mode: int, mtime: int, *, edited: bool = False
    ) -> None:
        """Write bytes, or copy the file at `source`. `mtime` is that of the workspace's version.

        An edit gets a time in a later second than any earlier version's, since Python's bytecode
        cache takes a file of the same size and second for the same file.
        """
        place = self._reach(path)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        try:
            descriptor = os.open(place, flags, mode)
        except FileExistsError:
            edited, mtime = True, max(mtime, os.lstat(place).st_mtime_ns)
            self.remove(path)
            descriptor = os.open(self._reach(path), flags, mode)
        if edited:
            mtime = max(time.time_ns(), (mtime // SECOND + 1) * SECOND)
        try:
            if isinstance(source, bytes):
                _write(source, descriptor)
            else:
                _copy(source, descriptor)
            os.utime(descriptor, ns=(mtime, mtime))
            if stat.S_IMODE((status := os.fstat(descriptor)).st_mode) != mode:  # the umask
                os.fchmod(descriptor, mode)
                status = os.fstat(descriptor)
            self.note(path, status)
        except OSError:
            os.unlink(place)
            raise
        finally:
            os.close(descriptor)

    def remove(self, path: str) -> None:
        if status := self.status(path):
            delete(Path(self._reach(path)))
            if stat.S_ISDIR(status.st_mode):
                self._checked.clear()
        for gone in [path, *self.noted_below(path)]:
            self.note(gone, None)

    def remove_if_empty(self, folder: str) -> None:
        if not self.children(folder):
            self.remove(folder)

    def _reach(self, path: str) -> str:
        """A path's place on disk, once all above it are folders that we can write to."""
        folder = path.rpartition("/")[0]
        if folder not in self._checked:
            if folder:
                self._reach(folder)
            if folder and self.kind(folder) != "folder":
                self.put_folder(folder, 0o755)
            self._grant(folder, stat.S_IRWXU)
            self._checked.add(folder)
        return self._base + path

    def _grant(self, folder: str, rights: int) -> None:
        place = self._base + folder
        if (mode := os.lstat(place).st_mode) & rights != rights:
            os.chmod(place, mode | rights)
            if folder and self.noted(folder) == -mode:
                self.note(folder, os.lstat(place))

    def _open(self, folder: str) -> int:
        if not os.access(self._base + folder, os.R_OK | os.X_OK):  # a command can lock us out
            self._grant(folder, stat.S_IRUSR | stat.S_IXUSR)
        return super()._open(folder)


def _write(data: bytes, descriptor: int) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _copy(source: str, descriptor: int) -> None:
    """Share blocks with the original where the file system can. Writes stay separate."""
    original = os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        data = os.read(original, WORTH_CLONING)
        if len(data) == WORTH_CLONING and sys.platform == "linux":
            with suppress(OSError):
                fcntl.ioctl(descriptor, FICLONE, original)
                return
        while data:
            _write(data, descriptor)
            data = os.read(original, CHUNK)
    finally:
        os.close(original)
