"""Excel's .xlsx, Strict included.

It is read from the XML in one pass. No library gives a cell's value, format and formula together
with hidden rows and comments without holding the workbook in memory twice.
"""

import re
from decimal import Decimal
from functools import cache

from engine.tools.documents.drawings import chart_title, drawn_text
from engine.tools.documents.format_codes import BUILT_IN
from engine.tools.documents.number_formats import formatted, stored_number
from engine.tools.documents.packages import (
    Element,
    Package,
    attribute,
    is_true,
    local_name,
)
from engine.tools.documents.parts import Document, ReadRequest
from engine.tools.documents.workbooks import Area, Sheet, no_stored_value, workbook

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_THREAD_PREAMBLE = re.compile(r"\A\[Threaded comment\].*?Comment:", re.DOTALL)


def read(data: bytes, request: ReadRequest) -> Document:
    return workbook(_Reader(Package(data)).sheets(), request)


class _Reader:
    """Holds what all of a workbook's sheets share."""

    def __init__(self, package: Package) -> None:
        self._package = package
        main = package.main_member("xl/workbook.xml")
        self._book = package.xml(main)
        self._links = package.relationships(main)
        strings = [name for name in package.related(main, "sharedStrings") if name in package]
        package.check_size([*strings, *package.related(main, "worksheet")])
        self._strings = [
            _rich_text(item) for name in strings for item in package.stream(name, "si")
        ]
        self._codes = _format_codes(package.related_xml(main, "styles"))
        self._from_1904 = is_true(attribute(self._book, "workbookPr", "date1904"))
        # Programs that cannot calculate store a 0 for each formula, and set this flag.
        self._is_calculated = not is_true(attribute(self._book, "calcPr", "fullCalcOnLoad"))

    def sheets(self) -> list[Sheet]:
        sheets = []
        for entry in self._book.iterfind("sheets/sheet"):
            sheet = Sheet(entry.get("name"), entry.get("state", "visible") != "visible")
            if link := self._links.get(entry.get("link-id")):  # a macro's sheet has none
                self._read_grid(sheet, link.target)
                self._read_additions(sheet, link.target)
            sheets.append(sheet)
        return sheets

    def _read_grid(self, sheet: Sheet, member: str) -> None:
        row = 0
        for element in self._package.stream(member, "row", "col", "mergeCell"):
            tag = local_name(element.tag)
            is_hidden = is_true(element.get("hidden"))
            if tag == "mergeCell":
                first, _, last = element.get("ref").partition(":")
                sheet.merged.append(Area(*_position(first), *_position(last or first)))
            elif local_name(element.getparent().tag) not in ("sheetData", "cols"):
                continue  # a control's anchor has a `row` and a `col` too
            elif tag == "row":
                row = int(element.get("r") or row + 1)
                self._read_row(sheet, row, element)
                if is_hidden:
                    sheet.hidden_rows.add(row)
            elif is_hidden:
                first, last = int(element.get("min")), int(element.get("max"))
                sheet.hidden_columns.append(range(first, last + 1))

    def _read_row(self, sheet: Sheet, row: int, element: Element) -> None:
        column = 0
        for cell in element.iterchildren("{*}c"):
            reference = cell.get("r")
            column = _column(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell):
                sheet.put(row, column, self._shown(cell))

    def _shown(self, cell: Element) -> str:
        kind = cell.get("t", "n")
        children = {local_name(child.tag): child for child in cell}
        if "is" in children:
            return _rich_text(children["is"])
        value = children["v"].text or "" if "v" in children else ""
        if "f" in children:
            is_placeholder = value == "0" and not self._is_calculated
            if is_placeholder or (not value and kind != "str"):
                return no_stored_value(children["f"].text or "(shared with an earlier cell)")
        if not value.strip():
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if is_true(value) else "FALSE"
        if kind == "d":
            return value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ").strip()
        number = _number(value) if kind == "n" else None
        if number is None:
            return _unescaped(value)
        code = self._codes.get(cell.get("s") or "0", "General")
        return formatted(number, code, from_1904=self._from_1904)

    def _read_additions(self, sheet: Sheet, member: str) -> None:
        package = self._package
        for comment in package.related_xml(member, "comments").iter("comment"):
            text = "".join(piece.text or "" for piece in comment.iter("t"))
            text = _THREAD_PREAMBLE.sub("", _unescaped(text))
            sheet.annotate(*_position(comment.get("ref")), f"comment: {text}")
        for drawing in package.related(member, "drawing"):
            for body in package.xml(drawing).iter("txBody"):
                if text := drawn_text(body):
                    sheet.drawings.append(f"[Text box: {text}]")
            charts = package.related(drawing, "chart")
            sheet.drawings += [chart_title(package.xml(chart)) for chart in charts]


def _format_codes(styles: Element) -> dict[str, str]:
    """By the number of the style, as a cell writes it."""
    codes = BUILT_IN | {
        int(entry.get("numFmtId")): entry.get("formatCode", "")
        for entry in styles.iterfind("numFmts/numFmt")
    }
    return {
        str(index): codes.get(int(style.get("numFmtId") or 0), "General")
        for index, style in enumerate(styles.iterfind("cellXfs/xf"))
    }


def _number(value: str) -> Decimal | None:
    try:
        return stored_number(value)
    except ValueError:  # some programs leave the type off a text
        return None


def _rich_text(item: Element) -> str:
    """Without the readings (`rPh`) that Japanese text carries."""
    pieces = (t for t in item.iter("{*}t") if local_name(t.getparent().tag) != "rPh")
    return _unescaped("".join(piece.text or "" for piece in pieces))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def _position(reference: str) -> tuple[int, int]:
    name = reference.rstrip("0123456789")
    return int(reference[len(name) :]), _column(name)


@cache
def _column(name: str) -> int:
    if not re.fullmatch(r"\$?[A-Za-z]{1,3}\$?", name):
        raise ValueError(f"there is no column {name}")
    number = 0
    for letter in name.strip("$").upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number
