"""Excel's older .xls."""

import io
from typing import Any

import xlrd

from engine.base.errors import ToolError
from engine.tools.documents.format_codes import BUILT_IN
from engine.tools.documents.number_formats import formatted, stored_number
from engine.tools.documents.parts import Document, ReadRequest
from engine.tools.documents.workbooks import Area, Sheet, workbook

_CURRENCY_FORMATS = (5, 6, 7, 8, 42, 44)
"""Built in, but the file gives each with its author's currency."""


def read(data: bytes, request: ReadRequest) -> Document:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise ToolError("It is encrypted. Ask for a copy with no password.") from None
        raise
    codes = {number: entry.format_str or "General" for number, entry in book.format_map.items()}
    if book.biff_version >= 50:  # earlier versions number their formats freely
        codes |= {n: code for n, code in BUILT_IN.items() if n not in _CURRENCY_FORMATS}
    styles = {n: codes.get(style.format_key, "General") for n, style in enumerate(book.xf_list)}
    return workbook([_sheet(source, styles) for source in book.sheets()], request)


def _sheet(source: Any, styles: dict[int, str]) -> Sheet:
    sheet = Sheet(source.name, bool(source.visibility))
    for row, cells in enumerate(source.get_rows(), 1):
        for column, cell in enumerate(cells, 1):
            code = styles.get(cell.xf_index, "General")
            sheet.put(row, column, _shown(cell, code, bool(source.book.datemode)))
    sheet.hidden_rows = {row + 1 for row, info in source.rowinfo_map.items() if info.hidden}
    sheet.hidden_columns = [
        range(column + 1, column + 2) for column, info in source.colinfo_map.items() if info.hidden
    ]
    sheet.merged = [
        Area(top + 1, left + 1, bottom, right) for top, bottom, left, right in source.merged_cells
    ]
    for (row, column), note in source.cell_note_map.items():
        sheet.annotate(row + 1, column + 1, f"comment: {note.text}")
    return sheet


def _shown(cell: Any, code: str, from_1904: bool) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return formatted(stored_number(repr(cell.value)), code, from_1904=from_1904)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return str(xlrd.error_text_from_code.get(cell.value, "#ERROR"))
    return str(cell.value)
