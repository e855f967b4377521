"""Sets a page's glyphs out as lines of text that keep the page's rows and columns.

A PDF holds only glyphs and their positions. Here they are joined into phrases, the phrases are
grouped into rows, and each is indented so that what is aligned on the page is aligned in the text.
Distances are in points, or in shares of the glyphs' height, and `baseline` grows down the page.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median

WORD_GAP = 0.18
CELL_GAP = 0.7
ROW_TOLERANCE = 0.45
PARAGRAPH_GAP = 1.7
OVERPRINT_TOLERANCE = 0.1
NARROWEST_CHARACTER = 1 / 300
"""As a share of the text's width, so that tiny print cannot make lines of endless spaces."""

_RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_HAS_RIGHT_TO_LEFT = re.compile(f"[{_RIGHT_TO_LEFT}]")
_LEFT_TO_RIGHT_RUN = re.compile(
    rf"[^\W{_RIGHT_TO_LEFT}](?:[^{_RIGHT_TO_LEFT}]*[^\W{_RIGHT_TO_LEFT}])?"
)


@dataclass(slots=True)
class Span:
    """Text at a place on the page: one glyph, or a phrase made of several."""

    text: str
    left: float
    right: float
    baseline: float
    height: float
    ends_word: bool = False


def laid_out(glyphs: Iterable[Span]) -> str:
    """The glyphs, given in the order in which they were drawn, as lines."""
    rows = [_cells(row) for row in _rows(_phrases(_without_overprinting(glyphs)))]
    if not rows:
        return ""
    lines: list[str] = []
    previous = rows[0][0]
    for row, line in zip(rows, _aligned(rows), strict=True):
        if row[0].baseline - previous.baseline > PARAGRAPH_GAP * row[0].height:
            lines.append("")
        lines.append(line)
        previous = row[0]
    return unicodedata.normalize("NFC", "\n".join(lines))


def _without_overprinting(glyphs: Iterable[Span]) -> Iterator[Span]:
    """Some programs make bold type or a shadow by drawing a glyph again, slightly shifted."""
    drawn: dict[tuple[str, int], list[tuple[float, float]]] = defaultdict(list)
    for glyph in glyphs:
        reach = min(OVERPRINT_TOLERANCE * glyph.height, (glyph.right - glyph.left) / 2)
        strips = {int(glyph.left - reach) // 8, int(glyph.left + reach) // 8}
        if not any(
            abs(baseline - glyph.baseline) < reach and abs(left - glyph.left) < reach
            for strip in strips
            for left, baseline in drawn[glyph.text, strip]
        ):
            drawn[glyph.text, int(glyph.left) // 8].append((glyph.left, glyph.baseline))
            yield glyph


def _phrases(glyphs: Iterable[Span]) -> list[Span]:
    """Joins in drawing order, so that two texts that overlap are not shuffled together."""
    phrases: list[Span] = []
    for glyph in glyphs:
        if _HAS_RIGHT_TO_LEFT.match(glyph.text):
            glyph.ends_word = False  # its space is on the other side, where the gap shows it
        if phrases and _continues(phrases[-1], glyph):
            _extend(phrases[-1], glyph)
        else:
            phrases.append(glyph)
    return phrases


def _continues(phrase: Span, glyph: Span) -> bool:
    gap = (glyph.left - phrase.right) / glyph.height
    is_level = abs(glyph.baseline - phrase.baseline) < 0.1 * glyph.height
    return is_level and -0.3 < gap < CELL_GAP and not _HAS_RIGHT_TO_LEFT.match(glyph.text)


def _extend(phrase: Span, addition: Span) -> None:
    gap = (addition.left - phrase.right) / min(phrase.height, addition.height)
    is_raised = phrase.baseline - addition.baseline > 0.15 * phrase.height
    if phrase.ends_word or gap > WORD_GAP:
        phrase.text += " "
    elif is_raised and addition.height < 0.9 * phrase.height:
        phrase.text += "^"  # or 540 with footnote 1 would read as 5401
    phrase.text += addition.text
    phrase.ends_word = addition.ends_word
    phrase.right = max(phrase.right, addition.right)


def _rows(phrases: list[Span]) -> list[list[Span]]:
    rows: list[list[Span]] = []
    anchor = None  # the row's longest phrase, so that a superscript does not set its level
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if anchor is None or not _share_a_row(anchor, phrase):
            rows.append([])
            anchor = phrase
        elif len(phrase.text) > len(anchor.text):
            anchor = phrase
        rows[-1].append(phrase)
    return rows


def _share_a_row(upper: Span, lower: Span) -> bool:
    smaller, larger = sorted((upper.height, lower.height))
    return lower.baseline - upper.baseline < ROW_TOLERANCE * min(larger, 1.5 * smaller)


def _cells(row: list[Span]) -> list[Span]:
    """The row from left to right, with phrases that nearly touch made one."""
    cells: list[Span] = []
    for phrase in sorted(row, key=lambda phrase: phrase.left):
        if cells and -0.3 < (phrase.left - cells[-1].right) / phrase.height < CELL_GAP:
            _extend(cells[-1], phrase)
        else:
            cells.append(phrase)
    for cell in cells:
        if _HAS_RIGHT_TO_LEFT.search(cell.text):
            cell.text = _in_reading_order(cell.text)
    return cells


def _in_reading_order(text: str) -> str:
    """Hebrew or Arabic that was collected from left to right. Numbers and Latin keep theirs."""
    turned = _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], text[::-1])
    return unicodedata.normalize("NFKC", turned)  # Arabic letters come in their joined forms


def _aligned(rows: list[list[Span]]) -> list[str]:
    """Where a cell needs more characters than its place allows, all rows move right with it."""
    edges: dict[int, list[tuple[int, Span]]] = defaultdict(list)
    for index, row in enumerate(rows):
        for cell in row:
            edges[round(cell.left)].append((index, cell))
    margin = min(edges)
    character_width = max(
        median((cell.right - cell.left) / len(cell.text) for row in rows for cell in row),
        (max(edges) - margin) * NARROWEST_CHARACTER,
        0.1,
    )
    lines = [""] * len(rows)
    shift = 0
    for edge, cells in sorted(edges.items()):
        natural = round((edge - margin) / character_width)
        needed = max(len(lines[index]) + 2 if lines[index] else 0 for index, _ in cells)
        shift = max(shift, needed - natural)
        for index, cell in cells:
            gap = "  " if lines[index] else ""
            lines[index] = (lines[index] + gap).ljust(natural + shift) + cell.text
    return lines
