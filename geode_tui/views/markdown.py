"""Shows Markdown a line at a time.

A full renderer drops HTML, comments and link targets, and a reviewer must see all that will be
delivered. This one hides nothing but the signs for emphasis, code and headings.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len

from engine.base.text import shorten
from geode_tui.views.rows import Highlight, Row, Span, highlighted, row

_FENCE = re.compile(r"\s*+(```++|~~~++)")
_HEADING = re.compile(r"#{1,6} +")
_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)]|>) +")
_INLINE = re.compile(
    r"`(?P<code>[^`]{1,300})`"
    r"|(?<![\w*])\*\*(?P<strong>[^\s*](?:[^*]{0,300}[^\s*])?)\*\*(?![\w*])"
    r"|(?<![\w*/])\*(?P<em>[^\W\d](?:[^*]{0,300}[^\s*])?)\*(?![\w*])"
)
_TABLE_RULE = re.compile(r"[\s|:-]+")


class MarkdownRenderer:
    """Turns Markdown into rows: a whole text at once, or a stream one line at a time.

    It remembers whether it is inside a code block, so use a new one for each text.
    """

    def __init__(self, lead: Span = ("", ""), width: int = 76) -> None:
        self._lead = lead
        self._width = width - len(lead[0])
        self._open_fence = ""
        """The fence that opened the current code block; empty outside one."""

    def line(self, text: str, highlights: Sequence[Highlight] = ()) -> Row:
        fence = _FENCE.match(text)
        if fence and not self._open_fence:
            self._open_fence = fence[1]
        elif fence and text.strip() == fence[1] and fence[1].startswith(self._open_fence):
            self._open_fence = ""
        if fence or self._open_fence:
            return self._row(highlighted(text, highlights, "dim" if fence else "code"), 2)
        highlights = [*highlights, *_inline(text)]
        if title := _HEADING.match(text):
            return self._row(highlighted(text, [*highlights, (0, title.end(), "hidden")], "strong"))
        item = _ITEM.match(text)
        if item and item[0].strip() in "-*":
            text = text.replace(item[0].strip(), "•", 1)
        return self._row(highlighted(text, highlights), min(item.end(), 12) if item else 0)

    def whole(self, text: str, highlights: Sequence[Highlight] = ()) -> list[Row]:
        """`highlights` are in order, with offsets into the whole text."""
        rows = []
        for is_table, group in groupby(
            by_line(text, highlights), lambda line: line[0].startswith("|")
        ):
            lines = list(group)
            if is_table and not self._open_fence and len(lines) > 1:
                rows += self._table(lines)
            else:
                rows += [self.line(*line) for line in lines]
        return rows

    def _table(self, lines: list[tuple[str, list[Highlight]]]) -> list[Row]:
        table: list[list[list[Span]] | None] = []  # None is the rule under the header
        for number, (text, highlights) in enumerate(lines):
            is_rule = number == 1 and _TABLE_RULE.fullmatch(text)
            table.append(None if is_rule else _cells(text, highlights, is_header=number == 0))
        widths: dict[int, int] = {}
        for cells in table:
            for column, cell in enumerate(cells or ()):
                widths[column] = max(widths.get(column, 0), _width(cell))
        if sum(widths.values()) + 3 * (len(widths) - 1) > self._width:
            if table[1] is None and table[2:]:
                return self._stacked_table(table[0] or [], [cells for cells in table[2:] if cells])
            return [self.line(*line) for line in lines]
        rows = []
        for cells in table:
            spans: list[Span] = []
            for column, cell in enumerate(cells or ()):
                spans += [(" │ ", "dim"), *cell, (" " * (widths[column] - _width(cell)), "")]
            rule = ("─┼─".join("─" * width for width in widths.values()), "dim")
            rows.append(self._row([rule] if cells is None else spans[1:-1], 2))
        return rows

    def _stacked_table(self, header: list[list[Span]], body: list[list[list[Span]]]) -> list[Row]:
        """A table that is too wide, as one block for each of its rows."""
        names = [shorten("".join(text for text, _ in cell), 60) for cell in header]
        indent = min(max(map(len, names), default=0), 20) + 2
        rows = []
        for number, cells in enumerate(body):
            for column, cell in enumerate(cells):
                name = names[column] if column < len(names) else ""
                # Only the first block keeps the header's highlights, so each is shown once.
                label = header[column] if column < len(names) and not number else [(name, "strong")]
                rows.append(
                    self._row([*label, (" " * max(indent - len(name), 2), ""), *cell], indent)
                )
            rows.append(self._row([]))
        return rows[:-1]

    def _row(self, spans: list[Span], indent: int = 0) -> Row:
        return row(self._lead, *spans, indent=len(self._lead[0]) + indent)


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


def _inline(text: str) -> list[Highlight]:
    highlights = []
    for match in _INLINE.finditer(text):
        role = match.lastgroup or ""
        start, end = match.span(role)
        highlights += [
            (match.start(), start, "hidden"),
            (start, end, role),
            (end, match.end(), "hidden"),
        ]
    return highlights


def _cells(text: str, highlights: list[Highlight], is_header: bool) -> list[list[Span]]:
    cells, all_highlights = [], sorted([*highlights, *_inline(text)], key=lambda each: each[0])
    for cell in re.finditer(r"\| *+((?:\\.|[^|])*+)", text.rstrip().removesuffix("|")):
        start, content = cell.start(1), cell[1].rstrip()
        first, last = (bisect_left(all_highlights, (at,)) for at in (start, start + len(content)))
        inside = [(a - start, b - start, role) for a, b, role in all_highlights[first:last]]
        inside += [(0, len(content), role) for a, b, role in highlights if a < start < b]
        cells.append(highlighted(content, inside, "strong" if is_header else ""))
    return cells


def _width(spans: list[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)
