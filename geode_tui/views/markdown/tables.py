"""Lays a table out in the room that there is, wrapping its cells."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from rich.cells import cell_len

from geode_tui.views.markdown.inline import inline_highlights
from geode_tui.views.rows import Highlight, Row, Span, cut, highlighted, line_starts, row

NARROWEST_COLUMN = 8
LONGEST_UNBROKEN_WORD = 20

_CELL = re.compile(r"\|[ \t]*+((?:\\.?|[^|\\])*+)")
_DIVIDER: Span = (" │ ", "faint")

SourceLine = tuple[str, list[Highlight]]


def table_rows(lines: Sequence[SourceLine], width: int) -> list[Row]:
    """`lines` are the header, the rule that gives the alignments, and the body."""
    header = _cells(*lines[0], roles="strong")
    alignments = [cell.text for cell in _cells(lines[1][0], [])]
    body = [_cells(*line) for line in lines[2:]]
    columns = list(zip_longest(header, *body, fillvalue=Row()))
    widths = _widths(columns, width - len(_DIVIDER[0]) * (len(columns) - 1))
    if widths is None:
        return _records(header, body)
    rule = row(("─┼─".join("─" * each for each in widths), "faint"), clip=True)
    laid_out = [_lay_out(cells, widths, alignments) for cells in body]
    between = [rule] if any(len(rows) > 2 for rows in laid_out) else []
    rest = [each for rows in laid_out for each in (*between, *rows)][len(between) :]
    return [*_lay_out(header, widths, alignments), rule, *rest]


def _cells(text: str, highlights: list[Highlight], roles: str = "") -> list[Row]:
    """Every cell of a line, even those that the header has no column for."""
    text, shift = text.rstrip(), 0
    if not text.lstrip().startswith("|"):
        text, shift = f"|{text}", 1
    matches = list(_CELL.finditer(text))
    cells = []
    for match in matches if matches[-1][1] else matches[:-1]:
        start, content = match.start(1) - shift, match[1].rstrip()
        own = [
            (max(first - start, 0), last - start, role)
            for first, last, role in highlights
            if first < start + len(content) and last > start
        ]
        cells.append(row(*highlighted(content, [*inline_highlights(content), *own], roles)))
    return cells


def _widths(columns: Sequence[Sequence[Row]], room: int) -> list[int] | None:
    """The widest columns give way first. None if the table cannot fit."""
    wanted = [max(1, *(cell_len(cell.text) for cell in column)) for column in columns]
    if sum(wanted) <= room:
        return wanted
    least = []
    for column, full in zip(columns, wanted, strict=True):
        words = [word for cell in column for word in cell.text.split()]
        longest = min(max(map(cell_len, words), default=0), LONGEST_UNBROKEN_WORD)
        least.append(min(full, max(longest, NARROWEST_COLUMN)))
    for cap in range(room, 0, -1):
        widths = [max(low, min(full, cap)) for low, full in zip(least, wanted, strict=True)]
        if sum(widths) <= room:
            return widths
    return None


def _lay_out(cells: list[Row], widths: list[int], alignments: list[str]) -> list[Row]:
    wrapped = [_wrap(cell, width) for cell, width in zip(cells, widths, strict=False)]
    rows = []
    for pieces in zip_longest(*wrapped, fillvalue=Row()):
        spans: list[Span] = []
        for column, piece in enumerate(pieces):
            alignment = alignments[column] if column < len(alignments) else ""
            spare = max(widths[column] - cell_len(piece.text), 0)
            before = 0
            if alignment.endswith(":"):
                before = spare // 2 if alignment.startswith(":") else spare
            spans += [_DIVIDER, (" " * before, ""), *piece.spans, (" " * (spare - before), "")]
        rows.append(row(*spans[1:-1]))
    return rows


def _wrap(cell: Row, width: int) -> list[Row]:
    text = cell.text
    return [
        Row(tuple(cut(cell.spans, start, start + len(text[start:end].rstrip(" ")))))
        for start, end in pairwise([*line_starts(cell, width), len(text)])
    ]


def _records(header: list[Row], body: list[list[Row]]) -> list[Row]:
    """A table with too many columns for the room, as one block for each of its rows."""
    indent = min(max((cell_len(cell.text) for cell in header), default=0), 20) + 2
    rows = []
    for cells in body or [[]]:
        for name, cell in zip_longest(header, cells, fillvalue=Row()):
            gap = " " * max(indent - cell_len(name.text), 2)
            rows.append(row(*name.spans, gap, *cell.spans, indent=indent))
        rows.append(Row())
    return rows[:-1]
