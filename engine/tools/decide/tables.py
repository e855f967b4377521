"""Reads the rows of a CSV, a workbook or a JSONL file, with their columns' names as written."""

import asyncio
import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from engine.base.errors import ToolError, UsageError
from engine.base.jsonl import BadLine
from engine.base.tables import (
    DELIMITERS,
    MOST_TITLE_LINES,
    NumberedRow,
    checked_against,
    csv_rows,
    json_objects,
)
from engine.base.text import count, listed, shorten
from engine.tools.documents import document_format, why_unreadable
from engine.tools.documents.conversion import convert
from engine.tools.documents.parts import ReadRequest
from engine.tools.documents.showing import sheet_named
from engine.tools.encodings import NAME_THE_ENCODING, codec_name, decode_as, evident_encoding

MOST_ROWS = 100_000
SAMPLED_ROWS = 200
JSONL_SUFFIXES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".json", *JSONL_SUFFIXES)


@dataclass(frozen=True)
class InputRow:
    """One thing to decide about."""

    place: str
    """How a person finds it, such as `line 7` or a file's path."""
    cells: dict[str, Any]
    text: str | None = None
    """A file's redacted text, which the judge sees and the results leave out."""
    problem: str = ""
    """Why it cannot be asked about."""


@dataclass(frozen=True)
class Table:
    """The rows to decide about, in their order."""

    columns: list[str]
    rows: list[InputRow]
    noun: str = "row"
    delimiter: str = ","
    is_jsonl: bool = False
    notes: list[str] = field(default_factory=list)
    """What was left out in reading it."""

    def column(self, typed: str) -> str:
        """The column that a name stands for, in any case."""
        if typed in self.columns:
            return typed
        for name in self.columns:
            if name.casefold() == typed.strip().casefold():
                return name
        known = shorten(listed(self.columns, 30), 600)
        raise UsageError(f"There is no column '{shorten(typed, 60)}'. The columns are: {known}.")


def is_table_file(name: str) -> bool:
    return name.lower().endswith(TABLE_SUFFIXES)


async def read_table(name: str, data: bytes, sheet: str = "", encoding: str | None = None) -> Table:
    """`name` is the file's path, for its suffix and for messages."""
    path, kind = Path(name), document_format(name, data)
    try:
        if kind in ("xlsx", "xls", "ods"):
            table = await _from_workbook(path, data, ReadRequest(kind, as_cells=True), sheet)
        else:
            table = await asyncio.to_thread(_from_text, path, strict_text(data, encoding))
    except ToolError as error:
        raise UsageError(f"Cannot read {name}. {error}") from None
    if not table.rows:
        raise UsageError(f"{name} has no rows to decide about.")
    if len(table.rows) > MOST_ROWS:
        raise UsageError(f"{name} has over {MOST_ROWS:,} rows. Split it.")
    return table


def strict_text(data: bytes, encoding: str | None) -> str:
    """Text with wrong letters would give wrong answers, so no encoding is guessed."""
    if cause := why_unreadable(data):
        raise ToolError(cause)
    chosen = evident_encoding(data) or (encoding and codec_name(encoding))
    if not chosen and not data.isascii():
        raise ToolError(f"It is not UTF-8. {NAME_THE_ENCODING}")
    text = decode_as(data, chosen or "utf-8").removeprefix("\ufeff")
    if "\0" in text:
        raise ToolError("It is not text, or is UTF-16 with no byte-order mark.")
    return text


async def _from_workbook(path: Path, data: bytes, request: ReadRequest, sheet: str) -> Table:
    document = await convert(data, request)
    if sheet:
        return _from_cells(path, sheet_named(sheet, document).rows, "row")
    filled = [part for part in document.parts if part.rows]
    if len(filled) > 1:
        names = shorten(", ".join(f'"{part.sheet}"' for part in filled), 600)
        raise ToolError(f"Name the `sheet` to use: {names}.")
    return _from_cells(path, filled[0].rows if filled else [], "row")


def _from_text(path: Path, text: str) -> Table:
    if path.suffix.lower() in (".json", *JSONL_SUFFIXES):
        rows = list(islice(_json_rows(path, text), MOST_ROWS + 1))
        columns = dict.fromkeys(name for row in rows for name in row.cells)
        return Table(list(columns), rows, is_jsonl=True)
    lines = io.StringIO(text, newline="").readlines()
    delimiter = _delimiter(lines)
    most = MOST_ROWS + MOST_TITLE_LINES + 2
    return _from_cells(
        path, list(islice(csv_rows(path, lines, delimiter), most)), "line", delimiter
    )


def _json_rows(path: Path, text: str) -> Iterator[InputRow]:
    """From JSONL, or from one array of objects, such as `decide --json` prints."""
    if not text.lstrip().startswith("["):
        yield from (InputRow(f"line {line}", cells) for line, cells in json_objects(path, text))
        return
    try:
        items = from_json(text)
    except ValueError as error:
        raise ToolError(f"It is not JSON: {error}.") from None
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise ToolError(f"Item {number} of its array is not an object.")
        yield InputRow(f"item {number}", item)


def _delimiter(lines: list[str]) -> str:
    """The one that cuts the most rows into an equal number of cells, and then into the most."""

    def fit(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for cells in _sample(lines, delimiter))
        rows, width = max(((rows, width) for width, rows in widths.items()), default=(0, 0))
        is_table = width > 1 and rows > widths.total() / 2
        return (rows * 10 // widths.total(), width) if is_table else (0, 0)

    return max(DELIMITERS, key=fit)


def _sample(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    with suppress(csv.Error):
        yield from islice((cells for cells in rows if _filled(cells)), SAMPLED_ROWS)


def _from_cells(path: Path, rows: Sequence[NumberedRow], unit: str, delimiter: str = ",") -> Table:
    if not rows:
        return Table([], [])
    start = _header_position(rows)
    header_line, written = rows[start]
    header, body = [name.strip() for name in written], rows[start + 1 :]
    columns = _column_names(path, header_line, header, body)
    table = Table(list(columns.values()), [], delimiter=delimiter)
    for line, cells in checked_against(header, path, body):
        if [cell.strip() for cell in cells] != header:  # as each page of a report repeats it
            named = {name: cells[position] for position, name in columns.items()}
            table.rows.append(InputRow(f"{unit} {line}", named))
    if start:
        titles = count(start, unit)
        table.notes.append(f"The header is in {unit} {header_line}. Left out: {titles} above it.")
    return table


def _header_position(rows: Sequence[NumberedRow]) -> int:
    """A title fills a cell or two, and the header most of those that the rows usually fill."""
    filled = sorted(_filled(cells) for _, cells in rows[:SAMPLED_ROWS])
    usual = filled[(len(filled) - 1) * 3 // 4]
    for position, (_, cells) in enumerate(rows[:MOST_TITLE_LINES]):
        # A first column of row numbers often has no name.
        if 1 + _filled(cells[1:]) > usual * 2 / 3:
            return position
    return 0


def _column_names(
    path: Path, line: int, header: list[str], body: Sequence[NumberedRow]
) -> dict[int, str]:
    """By position. A column with no name is kept if it has content."""
    used = {n for _, cells in body for n, cell in enumerate(cells) if cell.strip()}
    names = {n: name or f"column {n + 1}" for n, name in enumerate(header) if name or n in used}
    [(commonest, times)] = Counter(names.values()).most_common(1)
    if times > 1:
        raise BadLine(path, line, f"it names the column `{shorten(commonest, 60)}` twice")
    return names


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
