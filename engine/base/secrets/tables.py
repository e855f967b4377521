"""Finds the secrets in a CSV table by their column's heading, as in a password manager's export."""

import re
from collections.abc import Iterator

from engine.base.secrets import values
from engine.base.secrets.names import Holds, is_long_key, what_it_holds
from engine.base.secrets.values import Span

_HEADINGS = re.compile(
    r'\ufeff?[\w ."()/-]{0,60}+(?P<separator>[,;\t])(?! )[\w ."()/,;\t-]{1,2000}+\r?\n'
)
_CELLS = {
    separator: re.compile(
        rf'(?:"(?P<quoted>(?:[^"]|"")*+)"|(?P<bare>[^{separator}\r\n]*+))'
        rf"[^{separator}\n]*+(?P<end>{separator}|\n|\Z)"
    )
    for separator in ",;\t"
}
# Beside passwords, these hold recovery codes and the like.
_PRIVATE_COLUMN = re.compile(r"\b(?:notes?|extra|fields|t?otp|otpauth)\b")
_SITE_COLUMN = re.compile(r"\b(?:ur[il]|web ?site)\b")


def secrets_in_table(text: str, *, is_table_file: bool) -> Iterator[Span]:
    """Text from no known file counts as a table only while its rows have the heading's width."""
    if not (first_line := _HEADINGS.match(text)):
        return
    rows = _rows(text, first_line["separator"])
    columns = _what_columns_hold([text[start:end] for start, end in next(rows)])
    if not any(columns):
        return
    for cells in rows:
        if len(cells) != len(columns) and not is_table_file:
            return
        for (start, end), holds in zip(cells, columns, strict=False):
            if holds and _is_secret(text[start:end], holds):
                yield start, end


def _rows(text: str, separator: str) -> Iterator[list[Span]]:
    """Where each cell is. The `csv` module gives only what is in it."""
    cells = []
    for cell in _CELLS[separator].finditer(text, int(text.startswith("\ufeff"))):
        cells.append(cell.span("bare" if cell["quoted"] is None else "quoted"))
        if cell["end"] != separator:
            yield cells
            cells = []


def _what_columns_hold(headings: list[str]) -> list[Holds]:
    columns = [what_it_holds(heading) for heading in headings]
    words = [values.words_of(heading) for heading in headings]
    for number, heading in enumerate(words):
        if heading.endswith(" pass"):  # more often an exam's result
            columns[number] = min(columns[number], Holds.A_KEY)
    if Holds.A_PASSWORD in columns and any(map(_SITE_COLUMN.search, words)):
        for number, heading in enumerate(words):
            if _PRIVATE_COLUMN.search(heading):
                columns[number] = Holds.A_PASSWORD
    return columns


def _is_secret(value: str, holds: Holds) -> bool:
    if values.is_placeholder(value):
        return False
    if holds is Holds.A_KEY:
        return values.looks_generated(value)
    return holds is Holds.A_PASSWORD or is_long_key(value)
