"""Syntax colours for a few lines at a time, and the words that differ between two lines."""

import re
from functools import lru_cache
from itertools import accumulate

from geode_tui.views.diff.file_diff import Version
from geode_tui.views.rows import Highlight, by_line
from geode_tui.views.syntax import LONGEST_LINE, syntax_highlights

LINES_AT_ONCE = 32
FURTHEST_LOOK_BACK = 100
MOST_CANDIDATES = 20
LEAST_LIKENESS = 0.5
"""Lines that are less alike than this are different lines, and no word of them is marked."""

_DEFINITION = re.compile(
    r"\s*(?:(?:async|export|default|pub|public|private|protected|static)\s+)*"
    r"(?:def|class|fn|func|function|impl|interface|struct|module)\s+[\w(<]"
)
_SECTION = re.compile(r"#{1,6} |\[[\w.\[\]\" -]+\]$")
_SECTIONED_LANGUAGES = ("md", "markdown", "toml", "ini", "cfg")
_WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+|\s+|.")


class Colours:
    """The syntax colours of one version of a file, worked out as its lines are asked for."""

    def __init__(self, version: Version, language: str, length: int) -> None:
        self._version, self._language, self._length = version, language, length
        self._opener = _SECTION if language in _SECTIONED_LANGUAGES else _DEFINITION
        self._known: dict[int, list[Highlight]] = {}

    def of(self, index: int, end: int) -> list[Highlight]:
        """No line from `end` on will be asked for next."""
        if index not in self._known:
            # A lexer that starts inside a long string would take the code after it for a string.
            start = self.enclosing(index)
            if start is None:
                start = 0 if index < FURTHEST_LOOK_BACK else index
            indexes = range(start, min(index + LINES_AT_ONCE, max(end, index + 1)))
            code = "\n".join(self._version.line(each)[:LONGEST_LINE] for each in indexes)
            self._known.update(zip(indexes, _coloured(code, self._language), strict=True))
        return self._known[index]

    def enclosing(self, index: int) -> int | None:
        """The nearest line, up to this one, that starts a definition or a section."""
        nearby = range(min(index, self._length - 1), max(index - FURTHEST_LOOK_BACK, -1), -1)
        return next((each for each in nearby if self._opener.match(self._version.line(each))), None)


@lru_cache(maxsize=256)
def _coloured(code: str, language: str) -> list[list[Highlight]]:
    """Kept, since a diff is laid out again after each choice and each change of size."""
    return [own for _, own in by_line(code, syntax_highlights(code, language))]


def counterpart(text: str, offset: int, version: Version, candidates: range) -> str | None:
    """Among the lines on the other side of an edit, the one that a line is a rewording of."""
    from rapidfuzz.distance import Indel

    if len(text) > LONGEST_LINE * 4:
        return None
    near = candidates[max(offset - MOST_CANDIDATES // 2, 0) :][:MOST_CANDIDATES]
    opposite = candidates.start + offset

    def likeness(index: int) -> float:
        return Indel.normalized_similarity(text.strip(), version.line(index).strip())

    # Rows of a table are all alike, so among near equals the one opposite wins.
    best = max(near, key=lambda index: likeness(index) + 0.1 * (index == opposite), default=None)
    return version.line(best) if best is not None and likeness(best) >= LEAST_LIKENESS else None


def changed_words(text: str, other: str, role: str) -> list[Highlight]:
    """The words of `text` that `other` lacks. Words with only a space between them are joined."""
    from rapidfuzz.distance import Indel

    words = _WORD.findall(text)
    offsets = list(accumulate(map(len, words), initial=0))
    marks: list[Highlight] = []
    for step in Indel.opcodes(words, _WORD.findall(other)):
        if step.tag == "delete":
            start, end = offsets[step.src_start], offsets[step.src_end]
            if marks and not text[marks[-1][1] : start].strip():
                start = marks.pop()[0]
            marks.append((start, end, role))
    return marks
