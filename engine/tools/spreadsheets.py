"""How many rows a table has."""

import csv
import io

from engine.base.text import count


def row_count_note(table: str) -> str:
    """For CSV with any usual separator, where a quoted value may span lines."""
    for separator in ";\t|":
        table = table.replace(separator, ",")
    rows = csv.reader(io.StringIO(table, newline=""), skipinitialspace=True, strict=True)
    try:
        return f"[{rows_with_content(sum(any(map(str.strip, row)) for row in rows))}.]"
    except csv.Error as error:
        return f"[Rows not counted: the quoting is unclear by line {rows.line_num} ({error}).]"


def rows_with_content(number: int) -> str:
    return f"{count(number, 'row')} with content, counting any headers and totals"
