"""One bounded pass over a part of the draft, which keeps count of what it left out."""

import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator

from engine.base.errors import ToolError
from engine.base.text import count
from engine.workspace.draft import Draft
from engine.workspace.entries import EntryKind
from engine.workspace.paths import is_in_git, parents

SECONDS = 20
LONGEST_GLOB = 500


class FileWalk:
    """A time-limited walk over the draft's paths below `path`.

    It yields the shallowest first, so that stopping early loses only the deepest.
    """

    def __init__(self, draft: Draft, path: str, glob: str | None, ignored: bool) -> None:
        self.draft = draft
        self.top = draft.resolve(path)
        if (kind := draft.kind(self.top)) is None:
            raise ToolError(f"{path} does not exist.")
        self.skipped: Counter[str] = Counter()
        """How many were left out, by what they are, such as `binary file`."""
        self.out_of_time = False
        self._kind = kind
        self._deadline = time.monotonic() + SECONDS
        self._matches = _matcher(glob, self.top) if glob else lambda path: True
        # Naming an ignored folder is asking to see inside it.
        self._with_ignored = ignored or any(
            draft.is_ignored(folder, "folder") for folder in parents(f"{self.top}/*") if folder
        )

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def __iter__(self) -> Iterator[tuple[str, EntryKind]]:
        if self._kind != "folder":
            yield self.top, self._kind
            return
        folders = deque([self.top])
        while folders:
            for path, kind in self._children(folders.popleft()).items():
                if not self.seconds_left:
                    self.out_of_time = True
                    return
                if kind != "folder" and not self._matches(path):
                    continue
                if self._hides(path, kind):
                    continue
                if kind == "folder":
                    folders.append(path)
                if kind != "folder" or self._matches(path):
                    yield path, kind

    def notes(self) -> list[str]:
        """What a reader must know before taking the results as all that there is."""
        notes = []
        if self.out_of_time:
            notes.append(f"INCOMPLETE: stopped after {SECONDS} seconds. Narrow the path.")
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

    def _hides(self, path: str, kind: EntryKind) -> bool:
        if path.endswith(".git") and is_in_git(path) and not is_in_git(self.top):
            return True
        if self._with_ignored or not self.draft.is_ignored(path, kind):
            return False
        self.skipped["ignored folder" if kind == "folder" else "ignored file"] += 1
        return True


def _matcher(glob: str, top: str) -> Callable[[str], bool]:
    """Git's globs in any case, with `{a,b}`. They may start at the workspace or at `top`."""
    import regex
    from pathspec import PathSpec

    if len(glob) > LONGEST_GLOB or glob.count("{") > 2:
        raise ToolError("The pattern is too long, or has more than two {a,b} choices.")
    globs = [f"/{one[2:]}" if one.startswith("./") else one for one in _without_braces(glob)]
    try:
        patterns = PathSpec.from_lines("gitignore", [one.removeprefix("!") for one in globs])
    except (ValueError, re.error):
        raise ToolError(f"{glob} is not a glob such as *.py or src/**/*.{{js,ts}}.") from None
    # Compiled again by a library that takes a time-out, since many stars can backtrack for ever.
    sources = [
        str(pattern.regex.pattern) for pattern in patterns.patterns if pattern.regex is not None
    ]
    search = regex.compile("|".join(sources) or "(?!)", regex.IGNORECASE).search
    start, wanted = len(top) + 1, not glob.startswith("!")

    def matches(path: str) -> bool:
        try:
            found = search(path, timeout=1) or (top and search(path[start:], timeout=1))
        except TimeoutError:
            raise ToolError(f"{glob} takes too long to match. Use fewer stars.") from None
        return bool(found) == wanted

    return matches


def _without_braces(glob: str) -> list[str]:
    if not (braces := re.search(r"\{([^{}]*,[^{}]*)\}", glob)):
        return [glob]
    before, after = glob[: braces.start()], glob[braces.end() :]
    return [one for part in braces[1].split(",") for one in _without_braces(before + part + after)]
