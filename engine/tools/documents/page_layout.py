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
from heapq import heappop, heappush
from statistics import median

WORD_GAP = 0.18
NARROWEST_SPACE = 0.05
"""Where the file says that a word ends, a gap this small is enough."""
MOST_OVERLAP = 0.6
CELL_GAP = 0.7
ROW_TOLERANCE = 0.45
PARAGRAPH_GAP = 1.7
OVERPRINT_TOLERANCE = 0.1
FARTHEST_OVERPRINT = 4
"""Points."""
NARROWEST_CHARACTER = 1 / 300
"""As a share of the text's width, so that tiny print cannot make lines of endless spaces."""

_LAM_ALEF = ("لا", "لأ", "لإ", "لآ")
"""Ligatures whose letters PDFium gives in reading order, and not from left to right."""
_LEADER = re.compile(r"(?<![.\ufffd ]) ?(?:[.\ufffd] ?){6,}+(?!(?<=\.)\d)")
"""The dots that lead the eye along a row, unless the last could be a decimal point."""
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
    """Whether a space follows, be it drawn or only likely."""
    has_space: bool = False
    """Whether that space is drawn, so that nothing else belongs in the gap."""


def rows_of(glyphs: Iterable[Span]) -> list[list[Span]]:
    """The glyphs, given in the order in which they were drawn, as rows of cells."""
    return [_cells(row) for row in _rows(_phrases(_without_overprinting(glyphs)))]


def laid_out(rows: list[list[Span]]) -> str:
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
        left, baseline = glyph.left, glyph.baseline
        reach = min(
            OVERPRINT_TOLERANCE * glyph.height, (glyph.right - left) / 2, FARTHEST_OVERPRINT
        )
        for other_left, other_baseline in drawn[glyph.text, int(left)]:
            if abs(other_baseline - baseline) < reach and abs(other_left - left) < reach:
                break
        else:
            for whole_point in range(int(left - reach), int(left + reach) + 1):
                drawn[glyph.text, whole_point].append((left, baseline))
            yield glyph


def _phrases(glyphs: Iterable[Span]) -> list[Span]:
    """Joins in drawing order, so that two texts that overlap are not shuffled together."""
    phrases: list[Span] = []
    for glyph in glyphs:
        if _HAS_RIGHT_TO_LEFT.match(glyph.text):
            glyph.ends_word = False  # its space is on the other side, where the gap shows it
            if glyph.text in _LAM_ALEF:
                glyph.text = glyph.text[::-1]
        if phrases and _continues(phrases[-1], glyph):
            _extend(phrases[-1], glyph)
        else:
            phrases.append(glyph)
    return phrases


def _continues(phrase: Span, glyph: Span) -> bool:
    gap = (glyph.left - phrase.right) / glyph.height
    is_level = abs(glyph.baseline - phrase.baseline) < 0.1 * glyph.height
    is_next = -MOST_OVERLAP < gap < (CELL_GAP if phrase.has_space else WORD_GAP)
    is_next = is_next and glyph.left >= phrase.left
    return is_level and is_next and not _HAS_RIGHT_TO_LEFT.match(glyph.text)


def _extend(phrase: Span, addition: Span) -> None:
    gap = (addition.left - phrase.right) / min(phrase.height, addition.height)
    # A footnote's number is set apart, or 540 with note 1 would read as 5401.
    if gap > (NARROWEST_SPACE if phrase.ends_word else WORD_GAP):
        phrase.text += " "
    elif _is_raised(addition, phrase):
        phrase.text += "^"
    elif _is_raised(phrase, addition):
        phrase.text = f"^{phrase.text} "
        phrase.baseline, phrase.height = addition.baseline, addition.height
    phrase.text += addition.text
    phrase.ends_word, phrase.has_space = addition.ends_word, addition.has_space
    phrase.right = max(phrase.right, addition.right)


def _is_raised(span: Span, neighbour: Span) -> bool:
    is_higher = neighbour.baseline - span.baseline > 0.15 * neighbour.height
    return is_higher and span.height < 0.9 * neighbour.height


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
        if cells and -MOST_OVERLAP < (phrase.left - cells[-1].right) / phrase.height < CELL_GAP:
            _extend(cells[-1], phrase)
        else:
            cells.append(phrase)
    words = [cell for cell in cells if cell.text != "."]
    if words and len(cells) - len(words) > 5:  # a leader whose dots are far apart
        cells = words
    for cell in cells:
        cell.text = _LEADER.sub(" … ", cell.text).strip()
        if _HAS_RIGHT_TO_LEFT.search(cell.text):
            cell.text = _in_reading_order(cell.text)
    return cells


def _in_reading_order(text: str) -> str:
    """Hebrew or Arabic that was collected from left to right. Numbers and Latin keep theirs."""
    turned = _LEFT_TO_RIGHT_RUN.sub(lambda run: run[0][::-1], text[::-1])
    return unicodedata.normalize("NFKC", turned)  # Arabic letters come in their joined forms


def _aligned(rows: list[list[Span]]) -> list[str]:
    """Where a cell needs more characters than its place allows, all that is beyond it moves."""
    cells = sorted(
        (cell.left, row_number, order)
        for row_number, row in enumerate(rows)
        for order, cell in enumerate(row)
    )
    margin = cells[0][0]
    character_width = max(
        median((cell.right - cell.left) / len(cell.text) for row in rows for cell in row),
        (cells[-1][0] - margin) * NARROWEST_CHARACTER,
        0.1,
    )

    def natural_column(left: float) -> int:
        return round((left - margin) / character_width)

    lines = [""] * len(rows)
    shift = 0
    coming_shifts: list[tuple[float, int]] = []  # a heap of where each starts, and its size
    for left, row_number, order in cells:
        while coming_shifts and coming_shifts[0][0] <= left:
            shift = max(shift, heappop(coming_shifts)[1])
        row = rows[row_number]
        lines[row_number] = lines[row_number].ljust(natural_column(left) + shift) + row[order].text
        if order + 1 < len(row):
            lines[row_number] += "  "
            next_left = row[order + 1].left
            needed = len(lines[row_number]) - natural_column(next_left)
            heappush(coming_shifts, (min(row[order].right, next_left), needed))
    return lines
