"""Writes transitions into the real folder, and takes back a write that did not finish."""

import errno
import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from engine.base.errors import Conflict, Refused
from engine.base.files import sync, write_private
from engine.workspace.entries import Blobs, Entry, file_hash, glance, inspect, is_folder
from engine.workspace.paths import check_present, is_in_git, parent, parents
from engine.workspace.store import sync_all
from engine.workspace.transitions import Transition

CLEARED = "cleared"


class WorkspaceWriter:
    """Makes a list of transitions in the user's real folder, in two passes.

    The first pass clears the old paths, deepest first: it deletes, and gives each thing that is
    moved a temporary name. The second fills the new paths. So chains and swaps need no order.
    A mark in the store says which pass a crash came in, since after a swap the names cannot.

    `tag` is in each temporary name, so that recovery can find them.
    """

    def __init__(self, root: Path, store: Path, tag: str, plan: Sequence[Transition]) -> None:
        check_present(root)
        self._root, self._plan = root, plan
        self._blobs = Blobs(store / "blobs")
        self._cleared = store / CLEARED
        self._temporary_name = f".geode-tui-{tag}.tmp"
        self._leaving = {one.old: one for one in plan if one.old and one.vacates}
        self._arriving = {one.new: one for one in plan if one.new}
        self._parked = {
            one: root / self._lasting_folder(path) / f".geode-tui-{tag}-{number}.moving"
            for number, (path, one) in enumerate(self._leaving.items())
            if one.renamed
        }

    def prepare(self) -> None:
        """Both versions must be intact and on the disk before the user's copy is replaced."""
        for path in (*self._leaving, *self._arriving):
            if is_in_git(path) or ".." in path.split("/"):
                raise Refused(f"Nothing is ever applied to {path}.")
        needed = {
            name: one.path
            for one in self._plan
            for name in (file_hash(one.before), file_hash(one.after))
            if name and one.before != one.after
        }
        for name, path in needed.items():
            if file_hash(inspect(self._blobs.path(name))) != name:
                raise Refused(f"The stored copy of {path} is missing or damaged.")
        sync_all([*map(self._blobs.path, needed), self._blobs.folder])
        self._unmark()

    def write(self) -> None:
        """If this raises, `restore` takes back what was done."""
        for path, one in sorted(self._leaving.items(), reverse=True):
            if one.renamed:
                self._expect(path, one.before)
                os.rename(self._root / path, self._parked[one])
            else:
                self._remove(path, one.before)
        if self._parked:
            self._sync_folders(self._leaving)
            write_private(self._cleared, b"", durable=True)
        for path, one in sorted(self._arriving.items()):
            if one.renamed:
                self._expect(path, None)
                os.rename(self._parked[one], self._root / path)
            if one.after and one.after != one.before:
                self._create(path, one.before, one.after)
        for path, one in sorted(self._arriving.items(), reverse=True):
            if one.after != one.before:
                self._set_folder_mode(path, one.after)
        self._sync_folders([*self._leaving, *self._arriving])

    def restore(self) -> list[str]:
        """Undo however much of `write` happened. Returns paths left alone because of an edit."""
        edited = []
        if self._cleared.exists() or not self._parked:
            for path, one in sorted(self._arriving.items(), reverse=True):
                self._take_back(path, one)
            self._sync_folders(self._arriving)
            self._unmark()
        for path, one in sorted(self._leaving.items()):
            self._put_back(path, one)
        for one in sorted(self._plan, key=lambda one: one.old or "", reverse=True):
            if one.old and self._holds(one.old, one.before):
                self._set_folder_mode(one.old, one.before)
            elif one.old or (one.path not in self._leaving and self._is_stray(one.path)):
                edited.append(one.old or one.path)
        self._sync_folders(self._leaving)
        return sorted(edited)

    def _take_back(self, path: str, one: Transition) -> None:
        """Reverse the second pass for one path."""
        self._remove_temporary(path)
        if one.renamed and os.path.lexists(self._parked[one]):
            return
        if one.after != one.before and self._holds(path, one.after):
            if one.before is None:
                self._remove(path, one.after)
            else:
                self._create(path, one.after, one.before)
        if one.renamed and self._glance(path):
            os.rename(self._root / path, self._parked[one])

    def _put_back(self, path: str, one: Transition) -> None:
        """Reverse the first pass for one path."""
        self._remove_temporary(path)
        is_free = self._has_folders_above(path) and self._glance(path) is None
        if one.renamed and os.path.lexists(parked := self._parked[one]):
            # If the user has taken its name since the crash, it is put where they will see it.
            aside = parked.with_name(f"{Path(path).name[:50]} (restored){parked.stem}")
            os.rename(parked, self._root / path if is_free else aside)
        elif is_free and one.before and not one.renamed:
            self._create(path, None, one.before)

    def _is_stray(self, path: str) -> bool:
        """Whether a file stands where one was only to be added."""
        found = self._glance(path)
        is_old = not self._leaving.keys().isdisjoint(parents(path))
        return found is not None and not is_folder(found) and not is_old

    def _lasting_folder(self, path: str) -> str:
        """The deepest folder above a path that stays where it is, so is on the same disk."""
        leaving = (folder for folder in parents(path) if folder in self._leaving)
        return parent(next(leaving, path))

    def _unmark(self) -> None:
        if self._cleared.exists():
            self._cleared.unlink()
            sync(self._cleared.parent)

    def _sync_folders(self, paths: Collection[str]) -> None:
        folders = {self._root / parent(path) for path in paths}
        sync_all({*folders, *(place.parent for place in self._parked.values())})

    def _remove_temporary(self, path: str) -> None:
        temporary = (self._root / path).with_name(self._temporary_name)
        # On a read-only disk, even removing what is not there is an error.
        if self._has_folders_above(path) and os.path.lexists(temporary):
            temporary.unlink()

    def _remove(self, path: str, entry: Entry | None) -> None:
        self._expect(path, entry)
        remove = os.rmdir if is_folder(entry) else os.unlink
        try:
            remove(self._root / path)
        except OSError as error:
            # A folder that has gained someone else's files stays, with them.
            if error.errno != errno.ENOTEMPTY:
                raise

    def _create(self, path: str, replaced: Entry | None, entry: Entry) -> None:
        target = self._root / path
        if not self._has_folders_above(path):
            raise Conflict([path])
        if entry.kind == "folder":
            target.mkdir(exist_ok=True)
            return
        temporary = target.with_name(self._temporary_name)
        if entry.kind == "link":
            temporary.symlink_to(entry.content)
        else:
            temporary.touch(0o600, exist_ok=False)
            shutil.copyfile(self._blobs.path(entry.content), temporary)
            sync(temporary)
            if replaced and replaced.kind == "file":
                _inherit(target, temporary)
            temporary.chmod(entry.mode)
        self._expect(path, replaced)
        temporary.replace(target)

    def _set_folder_mode(self, path: str, entry: Entry | None) -> None:
        if entry and is_folder(entry) and self._glance(path) != entry:
            self._expect(path, entry)
            (self._root / path).chmod(entry.mode)

    def _expect(self, path: str, entry: Entry | None) -> None:
        """Raise `Conflict` if someone has edited the path since the plan was made."""
        if not self._holds(path, entry):
            raise Conflict([path])

    def _holds(self, path: str, entry: Entry | None) -> bool:
        """Any folder will do for a folder, and any file for one that is only moved."""
        found = self._glance(path)
        if found is None or entry is None or found.kind != entry.kind:
            return found == entry
        return is_folder(entry) or entry.is_unread or inspect(self._root / path) == entry

    def _glance(self, path: str) -> Entry | None:
        """What is at a path, never looking through a link above it."""
        return glance(self._root / path) if self._has_folders_above(path) else None

    def _has_folders_above(self, path: str) -> bool:
        return all(is_folder(glance(self._root / folder)) for folder in parents(path))


def _inherit(old: Path, new: Path) -> None:
    """Keep the owner and extended attributes of a replaced file, where we may."""
    status = old.stat()
    shutil.copystat(old, new)
    os.utime(new)
    with suppress(PermissionError):
        os.chown(new, status.st_uid, status.st_gid)
