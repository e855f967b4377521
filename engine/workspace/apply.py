"""Writes changes into the real folder, and takes back a write that did not finish."""

import errno
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from engine.base.errors import Conflict, Refused
from engine.base.files import sync
from engine.workspace.entries import Blobs, Change, Entry, inspect
from engine.workspace.paths import check_present, is_in_git, parents


class WorkspaceWriter:
    """Writes a draft's changes into the user's real folder.

    `tag` names our temporary file, so that recovery can find it after a crash.
    """

    def __init__(self, root: Path, blobs: Blobs, tag: str) -> None:
        check_present(root)
        self.root = root
        self.blobs = blobs
        self._temporary_name = f".geode-tui-{tag}.tmp"

    def plan(self, changes: Iterable[Change]) -> list[Change]:
        """The changes that need making. Raises `Conflict` if a path has changed meanwhile."""
        by_path = {change.path: change for change in changes}
        if forbidden := [path for path in by_path if is_in_git(path) or ".." in path.split("/")]:
            raise Refused(f"Nothing is ever applied to {forbidden[0]}.")
        planned, conflicts = [], []
        for path, change in sorted(by_path.items()):
            found = self._entry(path)
            if _is_folder(change.after) and change.before is None and _is_folder(found):
                continue
            if _is_folder(change.before) and change.after is None and found is None:
                continue
            if not _matches(found, change.before) or self._is_blocked(change, by_path):
                conflicts.append(path)
            planned.append(change)
        if conflicts:
            raise Conflict(conflicts)
        self._verify_and_sync_blobs(planned)
        return planned

    def write(self, changes: Sequence[Change]) -> None:
        """Make planned changes. If this raises, `restore` takes back what was done."""
        ordered = sorted(changes, key=lambda change: change.path)
        for change in reversed(ordered):
            if _clears_first(change):
                self._remove(change)
        for change in ordered:
            if change.after:
                replaced = None if _clears_first(change) else change.before
                self._create(change.path, replaced, change.after)
        for change in reversed(ordered):
            if change.after and change.after.kind == "folder":
                (self.root / change.path).chmod(change.after.mode)
        for folder in {(self.root / change.path).parent for change in ordered}:
            with suppress(FileNotFoundError, NotADirectoryError):
                sync(folder)

    def restore(self, changes: Sequence[Change]) -> list[str]:
        """Undo however much of `write` happened. Returns paths left alone because of an edit."""
        steps, edited = [], []
        for change in changes:
            temporary = (self.root / change.path).with_name(self._temporary_name)
            # On a read-only disk, even removing what is not there is an error.
            if self._has_folders_above(change.path) and os.path.lexists(temporary):
                temporary.unlink()
            found = self._entry(change.path)
            if found == change.before:
                continue
            if _matches(found, change.after) or (found is None and _clears_first(change)):
                steps.append(Change(change.path, found, change.before))
            else:
                edited.append(change.path)
        self.write(steps)
        return edited

    def _entry(self, path: str) -> Entry | None:
        """What is at a path, never looking through a link above it."""
        return inspect(self.root / path) if self._has_folders_above(path) else None

    def _has_folders_above(self, path: str) -> bool:
        return all(self._is_real_folder(folder) for folder in parents(path))

    def _is_real_folder(self, path: str) -> bool:
        return (self.root / path).is_dir() and not (self.root / path).is_symlink()

    def _is_blocked(self, change: Change, by_path: dict[str, Change]) -> bool:
        """Whether a parent of the entry is no folder, or a folder it replaces has new files."""
        if change.after is None:
            return False
        for folder in parents(change.path):
            above = by_path.get(folder)
            will_be_folder = _is_folder(above.after) if above else self._is_real_folder(folder)
            if not will_be_folder:
                return True
        if _is_folder(change.before) and not _is_folder(change.after):
            inside = (self.root / change.path).rglob("*")
            return any(path.relative_to(self.root).as_posix() not in by_path for path in inside)
        return False

    def _verify_and_sync_blobs(self, changes: Sequence[Change]) -> None:
        """Both versions must be intact and on the disk before the user's copy is replaced."""
        for change in changes:
            for entry in (change.before, change.after):
                if entry and entry.kind == "file":
                    kept = inspect(self.blobs.path(entry.content))
                    if kept is None or kept.content != entry.content:
                        raise Refused(f"The stored copy of {change.path} is missing or damaged.")
                    sync(self.blobs.path(entry.content))
        if self.blobs.folder.exists():
            sync(self.blobs.folder)

    def _remove(self, change: Change) -> None:
        self._expect(change.path, change.before)
        remove = os.rmdir if _is_folder(change.before) else os.unlink
        try:
            remove(self.root / change.path)
        except OSError as error:
            # A folder that has gained someone else's files stays, with them.
            if error.errno != errno.ENOTEMPTY or change.after:
                raise

    def _create(self, path: str, replaced: Entry | None, entry: Entry) -> None:
        target = self.root / path
        if entry.kind == "folder":
            target.mkdir(exist_ok=True)
            return
        temporary = target.with_name(self._temporary_name)
        if entry.kind == "link":
            temporary.symlink_to(entry.content)
        else:
            temporary.touch(0o600, exist_ok=False)
            shutil.copyfile(self.blobs.path(entry.content), temporary)
            sync(temporary)
            if replaced and replaced.kind == "file":
                _inherit(target, temporary)
            temporary.chmod(entry.mode)
        self._expect(path, replaced)
        temporary.replace(target)

    def _expect(self, path: str, entry: Entry | None) -> None:
        """Raise `Conflict` if someone has edited the path since the plan was made."""
        if not _matches(self._entry(path), entry):
            raise Conflict([path])


def _is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "folder"


def _matches(found: Entry | None, expected: Entry | None) -> bool:
    return found == expected or (_is_folder(found) and _is_folder(expected))


def _clears_first(change: Change) -> bool:
    """Whether the old entry must go in a step of its own. Otherwise one rename replaces it."""
    return change.before is not None and (
        change.after is None or _is_folder(change.before) != _is_folder(change.after)
    )


def _inherit(old: Path, new: Path) -> None:
    """Keep the owner and extended attributes of a replaced file, where we may."""
    status = old.stat()
    shutil.copystat(old, new)
    os.utime(new)
    with suppress(PermissionError):
        os.chown(new, status.st_uid, status.st_gid)
