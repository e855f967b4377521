"""OpenDocument spreadsheets, which store the text that each cell shows beside its value."""

import re
from decimal import Decimal

from engine.tools.documents.format_codes import plain, with_exact
from engine.tools.documents.number_formats import stored_number
from engine.tools.documents.opendocument import TextReader, span_of
from engine.tools.documents.packages import (
    Element,
    Package,
    attribute,
    local_name,
    without_namespaces,
)
from engine.tools.documents.parts import Document, ReadRequest
from engine.tools.documents.workbooks import (
    Area,
    Sheet,
    check_cell_count,
    no_stored_value,
    workbook,
)

_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")


def read(data: bytes, request: ReadRequest) -> Document:
    package = Package(data)
    text_reader = TextReader(package)
    hidden_styles: set[str] = set()
    sheets: list[Sheet] = []
    sheet, row, column, cells = Sheet(""), 1, 1, 0
    tags = ("automatic-styles", "table", "table-column", "table-row")
    for element in package.stream("content.xml", *tags):
        if any(local_name(above.tag) == "frame" for above in element.iterancestors()):
            continue  # a table inside a drawing
        without_namespaces(element)
        is_hidden = element.get("visibility", "visible") != "visible"
        if element.tag == "automatic-styles":
            hidden_styles = {
                style.get("name")
                for style in element
                if attribute(style, "table-properties", "display") == "false"
            }
        elif element.tag == "table-column":
            columns = range(column, column + span_of(element, "number-columns-repeated"))
            if is_hidden:
                sheet.hidden_columns.append(columns)
            column = columns.stop
        elif element.tag == "table-row":
            rows = range(row, row + span_of(element, "number-rows-repeated"))
            cells = _read_rows(sheet, rows, element, text_reader, cells)
            if is_hidden and row in sheet.rows:
                sheet.hidden_rows.update(rows)
            row = rows.stop
        else:  # the table's end
            sheet.name = element.get("name", "")
            sheet.is_hidden = element.get("style-name") in hidden_styles
            sheets.append(sheet)
            sheet, row, column = Sheet(""), 1, 1
    return workbook(sheets, request)


def _read_rows(sheet: Sheet, rows: range, element: Element, reader: TextReader, cells: int) -> int:
    """Reads a row that may stand for many. Gives `cells`, the count so far, with these added."""
    column = 1
    for cell in element:
        columns = range(column, column + span_of(cell, "number-columns-repeated"))
        column = columns.stop
        text = _shown(cell, "\n".join(map(reader.text, cell.iterchildren("p", "h"))))
        if text.strip():
            cells += len(rows) * len(columns)
            check_cell_count(cells)
            for row in rows:
                sheet.rows[row].update(dict.fromkeys(columns, text))
        for comment in cell.iterchildren("annotation"):
            words = " ".join(map(reader.text, comment.iter("p")))
            sheet.annotate(rows[0], columns[0], f"comment: {words}")
        height, width = (span_of(cell, f"number-{side}-spanned") for side in ("rows", "columns"))
        if height * width > 1:
            top, left = rows[0], columns[0]
            sheet.merged.append(Area(top, left, top + height - 1, left + width - 1))
    return cells


def _shown(cell: Element, text: str) -> str:
    if cell.get("value-type", "string") != "string":
        text = " ".join(text.split())  # without its format's padding
    if value := cell.get("date-value"):
        exact = value.removesuffix("T00:00:00").replace("T", " ")
        return exact if text in ("", exact) else f"{text} [{exact}]"
    if duration := _DURATION.fullmatch(cell.get("time-value", "")):
        sign, hours, minutes, seconds = duration.groups()
        exact = f"{sign}{int(hours)}:{minutes:0>2}:{seconds:0>2}"
        is_shown = exact.removesuffix(":00").lstrip("-") in text
        return text if is_shown else with_exact(text, exact)
    if cell.get("value") and cell.get("value-type") in ("float", "percentage", "currency"):
        number = stored_number(cell.get("value"))
        unit = "%" if cell.get("value-type") == "percentage" else ""
        number *= 100 if unit else 1
        exact = plain(number) + unit
        if not text:
            return exact
        return text if _reads_as(text, number) else with_exact(text, exact)
    if not text and cell.get("formula") and not cell.get("value-type") and cell.find("p") is None:
        return no_stored_value(cell.get("formula").partition("=")[2])
    return text or cell.get("string-value") or cell.get("boolean-value", "").upper()


def _reads_as(text: str, number: Decimal) -> bool:
    """Whether the text says this number to someone who takes the point for the decimal sign."""
    figures = re.findall(r"\d[\d,]*(?:\.\d+)?", text)
    is_signed = number >= 0 or re.search("[-−(]", text) is not None
    return is_signed and [Decimal(figure.replace(",", "")) for figure in figures] == [abs(number)]
