"""The one form in which text reaches a screen. It has no markup, so none can be injected."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rich.cells import chop_cells

from engine.base.text import printable

Span = tuple[str, str]
"""Text and its roles, such as `"strong bad"`. A theme decides how a role looks."""

Highlight = tuple[int, int, str]
"""A start offset, an end offset, and the role that the text between them gets."""

# These reorder or hide the text around them, so that a diff could read as something else.
_DECEPTIVE = re.compile("[\u200b\u2028\u2029\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


@dataclass(frozen=True, slots=True)
class Detail:
    """The fuller view that a row opens. Its rows are built only when it is opened."""

    title: str
    rows: Callable[[], list["Row"]]
    start: int = 0
    """The row to scroll to."""


@dataclass(frozen=True, slots=True)
class Row:
    """One line of styled text. Build it with `row`, which makes the text safe to draw."""

    spans: tuple[Span, ...] = ()
    indent: int = 0
    """How far the later lines of a wrapped row are indented."""
    clip: bool = False
    """Cut at the edge, not wrapped. Only for what can be opened in full."""
    opens: Detail | None = None

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.spans)


BLANK = Row()


def literal(text: str) -> str:
    """Untrusted text as one line, with its control and invisible characters made visible."""
    if text.isascii() and text.isprintable():
        return text
    text = printable(text.removesuffix("\r")).replace("\t", "    ").replace("\r\n", "\n")
    return _DECEPTIVE.sub(lambda char: f"<{ord(char[0]):04x}>", text.replace("\n", "␊"))


def row(
    *parts: str | Span, indent: int = 0, clip: bool = False, opens: Detail | None = None
) -> Row:
    spans = ((part, "") if isinstance(part, str) else part for part in parts)
    return Row(tuple((literal(text), roles) for text, roles in spans if text), indent, clip, opens)


def paragraphs(text: str, roles: str = "", lead: str | Span = "") -> list[Row]:
    """Text of any number of lines. `lead` goes before the first, and the rest line up with it."""
    width = len(lead if isinstance(lead, str) else lead[0])
    return [
        row(" " * width if number else lead, (line, roles), indent=width)
        for number, line in enumerate(text.split("\n"))
    ]


def heading(title: str, *notes: str | Span) -> list[Row]:
    return [BLANK, row((title, "title part"), *(["  ", *notes] if notes else []))]


def cut(spans: Iterable[Span], start: int, end: int) -> Iterator[Span]:
    """The spans between two offsets of their joined text."""
    position = 0
    for text, roles in spans:
        if piece := text[max(start - position, 0) : max(end - position, 0)]:
            yield piece, roles
        position += len(text)


def line_starts(row: Row, width: int) -> list[int]:
    """The offset at which each screen line of a row starts. Lines break at spaces if they can."""
    starts, text, room = [0], row.text, width
    while not row.clip:
        start = starts[-1]
        window = text[start : start + room + 1]
        fits = room
        if not window.isascii():  # a cell can hold several code points, or half of one
            window = text[start : start + room * 8]
            fits = len(next(iter(chop_cells(window, room)), window)) or 1
        if start + fits >= len(text):
            break
        space = window.rfind(" ", fits // 3, fits + 1)
        if (following := start + (space + 1 if space > 0 else fits)) >= len(text):
            break
        starts.append(following)
        room = width - min(row.indent, width // 2)
    return starts


def by_line(text: str, highlights: Sequence[Highlight]) -> list[tuple[str, list[Highlight]]]:
    """Each line, with the highlights that cover part of it moved to its own offsets."""
    lines, start, waiting = [], 0, list(reversed(highlights))
    for line in text.split("\n"):
        own, running_on = [], []
        while waiting and waiting[-1][0] < start + len(line):
            first, last, role = waiting.pop()
            own.append((max(first - start, 0), last - start, role))
            if last > start + len(line) + 1:
                running_on.append((first, last, role))
        waiting += reversed(running_on)
        lines.append((line, own))
        start += len(line) + 1
    return lines


def highlighted(text: str, highlights: Iterable[Highlight], roles: str = "") -> list[Span]:
    """Text with roles added between offsets. `hidden` removes its text, and `blank` blanks it."""
    edges: dict[int, list[tuple[str, bool]]] = {0: [], len(text): []}
    for start, end, role in highlights:
        if start < min(end, len(text)):
            edges.setdefault(start, []).append((role, True))
            edges.setdefault(min(end, len(text)), []).append((role, False))
    spans, active = [], roles.split()
    offsets = sorted(edges)
    for start, end in pairwise(offsets):
        for role, opening in edges[start]:
            if opening:
                active.append(role)
            else:
                active.remove(role)
        if "blank" in active:
            spans.append((" " * (end - start), ""))
        elif "hidden" not in active:
            spans.append((text[start:end], " ".join(active)))
    return spans
