"""How tables, lists and styled words are written, the same for every format."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from engine.base.text import shorten

MERGED_FROM_LEFT = "[←]"
WIDEST_SPAN = 1000
"""As in browsers."""

_MARKS = {
    "struck": ("~~", "~~"),
    "raised": ("^", ""),
    "inserted": ("[inserted: ", "]"),
    "deleted": ("[deleted: ", "]"),
    "hidden": ("[hidden: ", "]"),
}
_ROMAN_SIGNS = ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i")
_ROMAN_VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)


@dataclass(frozen=True)
class TableCell:
    """A cell, and how many columns and rows it covers. The cells that it covers are not listed."""

    text: str
    columns: int = 1
    rows: int = 1


def table_text(rows: Iterable[list[TableCell]]) -> str:
    """A line for each row, in which every value stays in its own column."""
    grid: list[dict[int, str]] = []
    from_above: dict[int, tuple[str, int]] = {}  # by column: the text, and its last row
    for number, cells in enumerate(rows):
        line = {column: text for column, (text, last) in from_above.items() if last >= number}
        column = 0
        for cell in cells:
            while column in line:
                column += 1
            text = one_line(cell.text).replace("|", "\\|")
            for offset in range(min(cell.columns, WIDEST_SPAN)):
                beside = MERGED_FROM_LEFT if text else ""
                line[column] = beside if offset else text
                below = beside if offset else merged_from_above(text)
                from_above[column] = below, number + cell.rows - 1
                column += 1
        if any(line.values()):
            grid.append(line)
    width = max((max(line) + 1 for line in grid), default=0)
    return "\n".join(
        f"| {' | '.join(line.get(column, '') for column in range(width))} |" for line in grid
    )


def merged_from_above(text: str) -> str:
    """It repeats the text, so that the row makes sense alone, and is marked, so it counts once."""
    return f"[↑ {shorten(text, 60)}]" if text else ""


def one_line(text: str) -> str:
    """A line break stays visible, or 1 above 200 would read as 1 200."""
    return " ↵ ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())


def marked(text: str, mark: str) -> str:
    """Words with one of `_MARKS` around them, inside their spaces. An empty mark adds nothing."""
    words = text.strip()
    if not mark or not words:
        return text
    opening, closing = _MARKS[mark]
    return text.replace(words, f"{opening}{words}{closing}", 1)


def joined_runs(runs: Iterable[tuple[str, str]]) -> str:
    """Texts, each with its mark. Editors cut a phrase into many runs, which get one mark."""
    groups = groupby((run for run in runs if run[0]), key=lambda run: run[1])
    return "".join(marked("".join(text for text, _ in group), mark) for mark, group in groups)


def link(text: str, target: str) -> str:
    words = " ".join(text.split())
    return text.replace(text.strip(), f"[{words}]({target})", 1) if words and target else text


def picture(description: str | None) -> str:
    words = " ".join((description or "").split())
    return f"[Image: {words}]" if words else "[Image]"


def grouped(expression: str) -> str:
    """One side of a fraction, or an exponent."""
    expression = expression.strip()
    return expression if expression.isalnum() else f"({expression})"


def numeral(number: int, style: str) -> str:
    """A list's number in the style of "1", "a", "A", "i" or "I"."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    text = letters(number) if style in "aA" else _roman(number)
    return text.upper() if style.isupper() else text


def letters(number: int) -> str:
    """Counts a, b, … z, aa, ab."""
    text = ""
    while number > 0:
        number, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) + text
    return text


def _roman(number: int) -> str:
    text = ""
    for sign, value in zip(_ROMAN_SIGNS, _ROMAN_VALUES, strict=True):
        times, number = divmod(number, value)
        text += sign * times
    return text
