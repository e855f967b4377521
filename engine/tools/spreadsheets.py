"""A workbook's values as text, and how many rows a table has."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from functools import partial
from itertools import tee
from typing import Any

from engine.base.errors import ToolError
from engine.base.text import byte_size, count

LARGEST_UNPACKED = 200_000_000

_FORMULA = re.compile(rb"f(?<=[<:]f)[\s>/]")
_PERCENTAGE = re.compile("[0#]%")


def row_count_note(table: str) -> str:
    """For CSV with any usual separator, where a quoted value may span lines."""
    for separator in ";\t|":
        table = table.replace(separator, ",")
    rows = csv.reader(io.StringIO(table, newline=""), skipinitialspace=True, strict=True)
    try:
        return f"[{_rows(sum(any(map(str.strip, row)) for row in rows))}.]"
    except csv.Error as error:
        return f"[Rows not counted: the quoting is unclear by line {rows.line_num} ({error}).]"


def workbook_text(data: bytes) -> str:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise ToolError(f"The workbook unpacks to over {byte_size(LARGEST_UNPACKED)}.")
        # Programs that cannot calculate store a 0 for each formula, and set this flag.
        calculated = not any(
            re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(name))
            for name in archive.namelist()
            if name.endswith("workbook.xml")
        )
        has_formulas = any(_FORMULA.search(archive.read(name)) for name in archive.namelist())
    # The library gives either a cell's value or its formula, and each reading is slow.
    load = partial(load_workbook, read_only=True, keep_links=False)
    values = load(io.BytesIO(data), data_only=True)
    formulas = load(io.BytesIO(data)) if has_formulas else values
    titles, parts = [], []
    for sheet, formula_sheet in zip(values.worksheets, formulas.worksheets, strict=True):
        lines = list(_lines(sheet, formula_sheet, calculated))
        hidden = "" if sheet.sheet_state == "visible" else " (hidden)"
        titles.append(f'[Sheet "{sheet.title}"{hidden}: {_rows(len(lines))}.]')
        parts += [titles[-1], *lines]
    contents = [*titles, ""] if len(titles) > 1 else []
    heading = f"[{count(len(titles), 'sheet')}. Each row is its number, then its cells as CSV.]"
    return "\n".join([heading, *contents, *parts])


def _rows(number: int) -> str:
    return f"{count(number, 'row')} with content, counting any headers and totals"


def _lines(values: Any, formulas: Any, calculated: bool) -> Iterator[str]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state a size that leaves rows out
    readings = tee(values.rows) if formulas is values else (values.rows, formulas.rows)
    for number, rows in enumerate(zip(*readings, strict=True), 1):
        cells = [_cell(value, formula, calculated) for value, formula in zip(*rows, strict=True)]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            line = io.StringIO()
            csv.writer(line).writerow(cells)
            yield f"{number}: {line.getvalue()[:-2]}"


def _cell(cell: Any, formula: Any, calculated: bool) -> str:
    if formula.data_type == "f":
        missing = cell.value is None and cell.data_type != "str"
        if missing or (cell.value == 0 and not calculated):
            written = getattr(formula.value, "text", formula.value)  # an array formula has `text`
            return f"[formula with no stored value: {written}]"
    match cell.value:
        case None:
            return ""
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number) if _PERCENTAGE.search(cell.number_format or ""):
            return f"{number * 100:.15g}%"
        case int(number) if re.fullmatch("0+", cell.number_format or ""):
            return str(number).zfill(len(cell.number_format))  # a postcode or an account number
        case float(number):
            return f"{number:.15g}"  # all that a spreadsheet shows; the rest is binary noise
        case datetime() as moment if moment.time() == time():
            return str(moment.date())
    return str(cell.value)
