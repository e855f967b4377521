"""A workbook as text, whichever format it came in. Rows and columns count from 1."""

import csv
import io
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.base.errors import ToolError
from engine.base.text import count, shorten
from engine.tools.documents.markup import letters, merged_from_above
from engine.tools.documents.parts import Document, Part, ReadRequest
from engine.tools.spreadsheets import rows_with_content

MOST_CELLS = 5_000_000


class Area(NamedTuple):
    """A block of cells, its last row and column included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    """One sheet: the text that each cell shows, and what a plain grid of them would not say."""

    name: str
    is_hidden: bool = False
    rows: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[range] = field(default_factory=list)
    merged: list[Area] = field(default_factory=list)
    drawings: list[str] = field(default_factory=list)
    """The text of its charts and text boxes."""

    def put(self, row: int, column: int, text: str) -> None:
        if text.strip():
            self.rows[row][column] = text

    def annotate(self, row: int, column: int, note: str) -> None:
        shown = self.rows[row].get(column, "")
        self.rows[row][column] = f"{shown} [{' '.join(note.split())}]".lstrip()


def check_cell_count(cells: int) -> None:
    if cells > MOST_CELLS:
        raise ToolError(f"It has over {MOST_CELLS:,} cells. Use a smaller part.")


def no_stored_value(formula: str) -> str:
    return f"[formula with no stored value: ={formula}]"


def workbook(sheets: list[Sheet], request: ReadRequest) -> Document:
    if not sheets:
        raise ValueError("it has no sheets")
    if request.as_cells:
        return Document([Part("", sheet=sheet.name, rows=_grid(sheet)) for sheet in sheets])
    titles = [_title(sheet) for sheet in sheets]
    parts = [
        Part("\n".join([title, *_lines(sheet)]), f'sheet "{sheet.name}"', sheet=sheet.name)
        for title, sheet in zip(titles, sheets, strict=True)
    ]
    heading = f"[{count(len(sheets), 'sheet')}. Each row is its number, then its cells as CSV.]"
    return Document(parts, "\n".join([heading, *titles, ""]) if len(sheets) > 1 else heading)


def _grid(sheet: Sheet) -> list[tuple[int, list[str]]]:
    columns = sorted({column for cells in sheet.rows.values() for column in cells})
    check_cell_count(len(columns) * len(sheet.rows))
    return [
        (number, [cells.get(column, "") for column in columns])
        for number, cells in sorted(sheet.rows.items())
    ]


def _title(sheet: Sheet) -> str:
    rows = rows_with_content(len(sheet.rows))
    if hidden := len(sheet.hidden_rows & sheet.rows.keys()):
        rows += f"; {hidden:,} hidden"
    return f'[Sheet "{sheet.name}"{" (hidden)" if sheet.is_hidden else ""}: {rows}.]'


def _lines(sheet: Sheet) -> list[str]:
    lines = _hidden_columns_note(sheet)
    _mark_merged_cells(sheet)
    for number, cells in sorted(sheet.rows.items()):
        line = io.StringIO()
        csv.writer(line).writerow(cells.get(column, "") for column in range(1, max(cells) + 1))
        hidden = " (hidden)" if number in sheet.hidden_rows else ""
        # A row stays on one line, so that a search shows all of it.
        lines.append(f"{number}{hidden}: {'↵'.join(line.getvalue().splitlines())}")
    return lines + sheet.drawings


def _hidden_columns_note(sheet: Sheet) -> list[str]:
    if not sheet.hidden_columns:
        return []
    first_cells: dict[int, str] = {}
    for _, cells in sorted(sheet.rows.items(), reverse=True):
        first_cells |= cells
    names = [
        f"{letters(column).upper()} ({shorten(text, 30)})"
        for column, text in sorted(first_cells.items())
        if any(column in columns for columns in sheet.hidden_columns)
    ]
    return [f"[Hidden columns, shown below all the same: {', '.join(names)}.]"] if names else []


def _mark_merged_cells(sheet: Sheet) -> None:
    for top, left, bottom, right in sheet.merged:
        text = sheet.rows.get(top, {}).get(left)
        if not text:
            continue
        corners = f"{letters(left)}{top}:{letters(right)}{bottom}".upper()
        sheet.annotate(top, left, f"merged {corners}")
        for row in range(top + 1, bottom + 1):
            if row in sheet.rows:
                sheet.rows[row].setdefault(left, merged_from_above(text))
