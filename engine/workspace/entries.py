"""What stands at a path, before and after a change, and the store that keeps its bytes."""

import hashlib
import os
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engine.base.files import make_private_folder, storing, write_private

EntryKind = Literal["file", "link", "folder", "other"]


@dataclass(frozen=True)
class Entry:
    """A file, link or folder at some path. `content` is a file's SHA-256 or a link's target."""

    kind: EntryKind
    content: str = ""
    mode: int = 0


@dataclass(frozen=True)
class Change:
    """A path's entry in the workspace and in the draft. None means that nothing is there."""

    path: str
    before: Entry | None
    after: Entry | None

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)


def kind_of(mode: int) -> EntryKind:
    if stat.S_ISREG(mode):
        return "file"
    if stat.S_ISDIR(mode):
        return "folder"
    return "link" if stat.S_ISLNK(mode) else "other"


def inspect(path: Path) -> Entry | None:
    """The entry at a path on disk. A link there is described, not followed."""
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    match kind := kind_of(mode):
        case "file":
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            return Entry(kind, digest, stat.S_IMODE(mode))
        case "link":
            return Entry(kind, os.readlink(path))
    return Entry(kind, mode=stat.S_IMODE(mode))


class Blobs:
    """A store of file contents, each named by its SHA-256, in an owner-only folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, digest: str) -> Path:
        return self.folder / digest

    def add(self, data: bytes) -> str:
        digest = hashlib.sha256(data).hexdigest()
        if not self.path(digest).exists():
            with storing(self.folder):
                write_private(self.path(digest), data)
        return digest

    def capture(self, path: Path) -> Entry | None:
        """The entry at a path on disk, with a file's bytes kept."""
        if path.is_symlink() or not path.is_file():
            return inspect(path)
        with storing(self.folder):
            digest = self._copy_in(path)
        return Entry("file", digest, stat.S_IMODE(path.stat().st_mode))

    def _copy_in(self, path: Path) -> str:
        make_private_folder(self.folder)
        copy = self.folder / f".{os.urandom(6).hex()}.partial"
        copy.touch(0o600)
        try:
            # The copy is hashed, not the original, which someone may be writing.
            shutil.copyfile(path, copy)
            with copy.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            copy.replace(self.path(digest))
        finally:
            copy.unlink(missing_ok=True)
        return digest
