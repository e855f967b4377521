"""A stage that is the upper folder of an overlay mount, so that nothing needs copying."""

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Event

from engine.workspace.entries import is_folder
from engine.workspace.paths import is_in_git, join, parent, parents
from engine.workspace.stage.snapshot import PathStatus, stamp_of
from engine.workspace.stage.stage import Skip, Stage

OPAQUE = "user.overlay.opaque"
SAMPLE = 2000


def suits_overlay(workspace: Path) -> bool:
    """An overlay cannot write to what has another owner or group. A sample tells most cases."""
    sample = (status for _, status in islice(_statuses(workspace), SAMPLE))
    device = (top := workspace.stat()).st_dev
    return not any(_is_foreign(status) or status.st_dev != device for status in (top, *sample))


class OverlayStage(Stage):
    """A stage that is mounted over the workspace, and holds only what differs from it."""

    def copy_foreign(self) -> bool:
        """Copy other owners' files to the stage, to make them writable. True if there were any."""
        foreign = [
            (path, status)
            for path, status in _statuses(self.draft.root)
            if _is_foreign(status)
            and os.access(self.draft.root / path, os.W_OK)
            and self.tree.kind(path) is None
            and self.is_unobstructed(path)
            and not self.draft.is_protected(path)
        ]
        self._refresh(foreign, Event())
        self.save()
        return bool(foreign)

    def _outdated(self, large: bool) -> Iterable[PathStatus]:
        real = self.real
        return [
            (p, now) for p, now in real.statuses(real.all_noted()) if stamp_of(now) != real.noted(p)
        ]

    def _is_unedited(self, path: str, since: int) -> bool:
        if self.real.noted(path) is not None:
            return self.real.is_as_noted(path)
        if (status := self.real.status(path)) is None:
            return not self._was_deleted(path, since)
        return stat.S_ISDIR(status.st_mode) or status.st_ctime_ns < since

    def _was_deleted(self, path: str, since: int) -> bool:
        """Whether a staged file began as a real one, in a folder that has since been altered."""
        if self.tree.kind(path) != "file" or self.tree.noted(path) is not None:
            return False
        above = (self.real.status(folder) for folder in reversed(["", *parents(path)]))
        if next((status.st_ctime_ns for status in above if status), 0) < since:
            return False
        with self.tree.with_permission(path, stat.S_IRUSR):
            return "user.overlay.origin" in os.listxattr(self.tree.root / path)

    def _touched(self, skip: Skip) -> Iterator[str]:
        self._expand_opaque("", opaque=False)
        for path in self.tree.changed(skip):
            yield path
            if self.tree.kind(path) != "folder" and not skip(path):
                yield from self._recorder.contents(path)

    def _expand_opaque(self, folder: str, *, opaque: bool) -> None:
        """Replace each opaque folder's mark with a whiteout for each thing that it hides.

        The mark would also hide whatever the user adds later, and pass that off as deleted.
        """
        place = self.tree.root / folder
        subfolders = self.tree.subfolders(folder)
        marked = OPAQUE in os.listxattr(place)
        if self.real.kind(folder) == "folder":
            if marked or opaque:
                with self.tree.with_permission(folder, stat.S_IWUSR):
                    self._hide_rest(folder)
            for path in subfolders:
                self._expand_opaque(path, opaque=marked or opaque)
        if marked:
            with self.tree.with_permission(folder, stat.S_IWUSR):
                os.removexattr(place, OPAQUE)

    def _hide_rest(self, folder: str) -> None:
        draft, present = self.draft, set(self.tree.children(folder))
        for path in (join(folder, name) for name in os.listdir(draft.root / folder)):
            was_seen = path in draft.changes or not draft.is_covered(path)
            if was_seen and not (path in present or is_in_git(path) or draft.is_protected(path)):
                os.mknod(self.tree.root / path, stat.S_IFCHR, 0)

    def _follows_workspace(self, path: str) -> bool:
        return super()._follows_workspace(path) and all(
            self.tree.kind(folder) in (None, "folder") for folder in parents(path)
        )

    def _erase(self, path: str) -> None:
        if self.real.status(path) and is_folder(self.draft.movable(parent(path))):
            self.tree.put_whiteout(path)
        else:
            self.tree.remove(path)


def _is_foreign(status: os.stat_result) -> bool:
    return (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid())


def _statuses(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Everything outside `.git`, nearest first."""
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        with suppress(OSError), os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.name != ".git":
                    yield join(folder, entry.name), entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(join(folder, entry.name))
