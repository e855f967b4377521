"""One bounded pass over a part of the draft, which keeps count of what it left out."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

from engine.base.text import count
from engine.tools.globs import Glob
from engine.tools.near_misses import require_existing
from engine.workspace.draft import Draft
from engine.workspace.entries import EntryKind
from engine.workspace.paths import is_in_git, parents

SECONDS = 20

WalkEntry = tuple[str, EntryKind]


class FileWalk:
    """A time-limited walk over the draft's paths below `path`.

    It yields the shallowest first, so that stopping early loses only the deepest.
    """

    def __init__(self, draft: Draft, path: str, glob: str | None, ignored: bool) -> None:
        self.draft = draft
        self.top = draft.resolve(path)
        require_existing(draft, self.top)
        self.skipped: Counter[str] = Counter()
        """How many were left out, by what they are, such as `binary file`."""
        self.out_of_time = False
        self._kind = draft.kind(self.top) or "other"
        self._deadline = time.monotonic() + SECONDS
        self._glob = Glob(glob, self.top) if glob else None
        self._has_matched = self._kind != "folder"
        self._touched = {name.rstrip("/") for name in (*draft.changes, *draft.byproducts())}
        # Naming an ignored folder is asking to see inside it.
        self.with_ignored = ignored or any(
            draft.is_ignored(folder, "folder") for folder in parents(f"{self.top}/*") if folder
        )

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    @property
    def is_in_a_real_folder(self) -> bool:
        """Whether the walk starts at a folder that is on disk as the draft shows it."""
        return self._kind == "folder" and self.is_untouched(self.top)

    @property
    def name_endings(self) -> list[str]:
        """How the wanted files' names end, if the glob says no more than that."""
        return self._glob.endings if self._glob else []

    def __iter__(self) -> Iterator[WalkEntry]:
        for path, kind in self.entries():
            if kind == "folder" or self.shows(path, kind):
                yield path, kind

    def entries(self) -> Iterator[WalkEntry]:
        """All that fits the glob, with ignored files still in. `shows` is the test for those."""
        if self._kind != "folder":
            yield self.top, self._kind
            return
        folders = deque([self.top])
        while folders:
            if not self.seconds_left:
                self.out_of_time = True
                return
            for path, kind in self._children(folders.popleft()).items():
                if kind == "folder":
                    if not self.shows(path, kind):
                        continue
                    folders.append(path)
                if self._glob is None or self._glob.matches(path):
                    self._has_matched = True
                    yield path, kind

    def shows(self, path: str, kind: EntryKind) -> bool:
        """Whether a path belongs in the results. One that is ignored is counted as left out."""
        if path.endswith(".git") and is_in_git(path) and not is_in_git(self.top):
            return False
        if self.is_ignored(path, kind):
            self.skipped["ignored folder" if kind == "folder" else "ignored file"] += 1
            return False
        return True

    def is_ignored(self, path: str, kind: EntryKind) -> bool:
        return not self.with_ignored and path != self.top and self.draft.is_ignored(path, kind)

    def is_untouched(self, path: str) -> bool:
        """Whether the draft leaves a path, and each folder above it, as it is in the workspace."""
        if not self._touched:
            return True
        while path and path not in self._touched:
            path = path.rpartition("/")[0]
        return not path

    def location(self, path: str) -> str | Path:
        """Where a file's bytes are on disk."""
        return f"{self.draft.root}/{path}" if self.is_untouched(path) else self.draft.source(path)

    def notes(self) -> list[str]:
        """What a reader must know before taking the results as all that there is."""
        notes = []
        if self.out_of_time:
            notes.append(f"INCOMPLETE: stopped after {SECONDS} seconds. Narrow the path.")
        elif self._glob and not self._has_matched:
            notes.append("No name fits the pattern, which is one glob such as *.{py,md}.")
        if self.skipped:
            counts = (count(number, what) for what, number in sorted(self.skipped.items()))
            notes.append(f"Left out: {', '.join(counts)}.")
        return notes

    def _children(self, folder: str) -> dict[str, EntryKind]:
        try:
            return self.draft.children(folder)
        except OSError:
            self.skipped["unreadable folder"] += 1
            return {}
