"""What stands at a path, before and after a change, and the store that keeps its bytes."""

import hashlib
import os
import shutil
import stat
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engine.base.files import make_private_folder, storing, write_private

EntryKind = Literal["file", "link", "folder", "other"]

_UMASK = os.umask(0o022)
os.umask(_UMASK)
NEW_FILE_MODE = 0o666 & ~_UMASK
NEW_FOLDER_MODE = 0o777 & ~_UMASK


@dataclass(frozen=True)
class Entry:
    """A file, link or folder at some path. `content` is a file's SHA-256 or a link's target."""

    kind: EntryKind
    content: str = ""
    mode: int = 0
    origin: str = ""
    """For what a draft has moved, the workspace path that it came from."""

    @property
    def is_unread(self) -> bool:
        """Whether this is a file that is only moved. Its bytes stay in the workspace, unhashed."""
        return self.kind == "file" and not self.content


@dataclass(frozen=True)
class Change:
    """A path's entry in the workspace and in the draft. None means that nothing is there."""

    path: str
    before: Entry | None
    after: Entry | None


def is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "folder"


def file_hash(entry: Entry | None) -> str | None:
    """The hash of a file's bytes. None for an unread file, and for anything that is no file."""
    return entry.content if entry and entry.kind == "file" and entry.content else None


def kind_of(mode: int) -> EntryKind:
    if stat.S_ISREG(mode):
        return "file"
    if stat.S_ISDIR(mode):
        return "folder"
    return "link" if stat.S_ISLNK(mode) else "other"


def glance(path: Path) -> Entry | None:
    """The entry at a path on disk, with a file left unread. A link is described, not followed."""
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if (kind := kind_of(mode)) == "link":
        return Entry(kind, os.readlink(path))
    return Entry(kind, mode=stat.S_IMODE(mode))


def inspect(path: Path) -> Entry | None:
    """Like `glance`, with a file's hash."""
    entry = glance(path)
    return Entry("file", hash_of(path), entry.mode) if entry and entry.is_unread else entry


def hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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

    def keep_only(self, digests: Collection[str]) -> None:
        for path in self.folder.glob("*"):
            if path.name not in digests:
                path.unlink(missing_ok=True)

    def _copy_in(self, path: Path) -> str:
        make_private_folder(self.folder)
        copy = self.folder / f".{os.urandom(6).hex()}.partial"
        copy.touch(0o600)
        try:
            # The copy is hashed, not the original, which someone may be writing.
            shutil.copyfile(path, copy)
            digest = hash_of(copy)
            copy.replace(self.path(digest))
        finally:
            copy.unlink(missing_ok=True)
        return digest
