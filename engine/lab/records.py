"""Reads the files that people bring to the lab, JSONL or CSV, as numbered records."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from engine.base.errors import UsageError
from engine.base.jsonl import BadLine, first_problem
from engine.base.tables import DELIMITERS, MOST_TITLE_LINES, checked_against, csv_rows, json_objects
from engine.lab.files import read_text

LONGEST_HEADER = 100_000

T = TypeVar("T")
Fields = dict[str, Any]

_JSON_START = re.compile(r"\s*[{\[]")


def read_records(
    path: Path, shape: TypeAdapter[T], required: Collection[str]
) -> Iterator[tuple[int, T]]:
    """Each record with the number of its first line. A CSV's header has the `required` names."""
    text = read_text(path)
    is_json = _JSON_START.match(text) or path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    for line, record in _json_lines(path, text) if is_json else _csv_rows(path, text, required):
        try:
            yield line, shape.validate_python(record)
        except ValidationError as error:
            raise BadLine(path, line, first_problem(error)) from None


def from_cell(value: Any) -> Any:
    """A list or an object, which a spreadsheet's cell holds as JSON text."""
    if not isinstance(value, str):
        return value
    try:
        return from_json(value)
    except ValueError:
        raise ValueError("write it as JSON") from None


def from_word(value: Any) -> Any:
    """One of our own words, however it is typed."""
    return plain_name(value) if isinstance(value, str) else value


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """`Insufficient evidence` and `insufficient_evidence` are one name."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def _json_lines(path: Path, text: str) -> Iterator[tuple[int, Fields]]:
    names: list[str] = []
    plain: list[str] = []
    for line, record in json_objects(path, text):
        if "" in record.values():  # like an empty cell
            record = {name: value for name, value in record.items() if value != ""}
        if (keys := list(record)) != names:
            names, plain = keys, [plain_name(key) for key in keys]
        yield line, record if names == plain else dict(zip(plain, record.values(), strict=True))


def _csv_rows(path: Path, text: str, required: Collection[str]) -> Iterator[tuple[int, Fields]]:
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _find_header(path, lines, required)
    for line, written in checked_against(header, path, csv_rows(path, lines, delimiter, start)):
        cells = [cell.strip() for cell in written]
        if [plain_name(cell[:80]) for cell in cells] != header:
            yield line, {name: cell for name, cell in zip(header, cells, strict=True) if cell}


def _find_header(
    path: Path, lines: list[str], required: Collection[str]
) -> tuple[int, str, list[str]]:
    """The header's line, the delimiter that makes it one, and its names."""
    for line, written in enumerate(lines[:MOST_TITLE_LINES], 1):
        if len(written) > LONGEST_HEADER:
            raise BadLine(path, line, f"a CSV's header has {LONGEST_HEADER:,} characters at most")
        for delimiter in DELIMITERS:
            cells = next(csv.reader([written], delimiter=delimiter, skipinitialspace=True), [])
            header = [plain_name(cell[:80]) for cell in cells]
            if set(required) <= set(header):
                [(commonest, times)] = Counter(filter(None, header)).most_common(1)
                if times > 1:
                    raise BadLine(path, line, f"it names the column `{commonest}` twice")
                return line, delimiter, header
    raise UsageError(f"{path} is neither JSONL nor CSV with the columns {', '.join(required)}.")
