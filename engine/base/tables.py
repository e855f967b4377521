"""CSV and JSONL as people save them, and cells that stay text in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from engine.base.errors import UsageError
from engine.base.jsonl import BadLine, is_cut_short
from engine.base.text import printable

DELIMITERS = ",;\t|"
MOST_TITLE_LINES = 20
LONGEST_CELL = 500_000_000

NumberedRow = tuple[int, list[str]]
"""The number of a row's first line, and its cells."""

_FORMULA_CELL = re.compile(r"\s*[-=+@＝＋＠－]")


class CutShort(BadLine):
    """The file ends in the middle of a JSON object."""


def json_objects(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's object, with the number of its line. `path` is for messages."""
    lines, is_first = text.split("\n"), True
    for line, written in enumerate(lines, 1):
        if not (written := written.strip()):
            continue
        try:
            record = from_json(written)
        except ValueError:
            record = None
        if not isinstance(record, dict):
            if written.startswith("[") and is_first:
                raise UsageError(f"{path}, line {line}: it is an array. `jq -c '.[]'` makes JSONL.")
            problem = "it is not one whole JSON object, as each line must be"
            if line == len(lines) and is_cut_short(written.encode()):
                raise CutShort(path, line, problem)
            raise BadLine(path, line, problem)
        is_first = False
        yield line, record


def csv_rows(
    path: Path, lines: Sequence[str], delimiter: str, skip: int = 0
) -> Iterator[NumberedRow]:
    """The rows that are not blank, after the first `skip` lines. `path` is for messages."""
    csv.field_size_limit(LONGEST_CELL)
    reader = csv.reader(lines[skip:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skip + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = skip + reader.line_num + 1
    except csv.Error:
        raise BadLine(path, line, "its quotation marks do not pair up") from None


def checked_against(
    header: Sequence[str], path: Path, rows: Iterable[NumberedRow]
) -> Iterator[NumberedRow]:
    """The rows, each as long as the header. Only blank cells are added or removed."""
    for line, cells in rows:
        if any(map(str.strip, cells[len(header) :])):
            raise BadLine(path, line, "it has more cells than the header")
        if any(header[len(cells) :]):
            raise BadLine(path, line, "it has fewer cells than the header")
        yield line, (cells + [""] * len(header))[: len(header)]


def inert(value: object) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    text = "" if value is None else printable(str(value))
    return f"'{text}" if _FORMULA_CELL.match(text) else text
