"""The lines that one edit changed, as the conversation shows them."""

from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from geode_tui.views.rows import Row, row

MOST_LINES_COMPARED = 2000


class ChangedLine(NamedTuple):
    """A line that was removed or added, or the gap between two hunks."""

    sign: Literal["-", "+", "gap"]
    text: str = ""
    offset: int = 0
    """Lines from the start of the old passage if it was removed, or else of the new one."""

    @property
    def has_text(self) -> bool:
        return bool(self.text.strip())


GAP = ChangedLine("gap")


def changed_lines(old: str, new: str) -> list[ChangedLine]:
    before, after = _lines(old), _lines(new)
    hunks = [(range(len(before)), range(len(after)))]
    if len(before) + len(after) <= MOST_LINES_COMPARED:
        steps = SequenceMatcher(None, before, after).get_opcodes()
        hunks = [(range(*step[1:3]), range(*step[3:])) for step in steps if step[0] != "equal"]
    lines = []
    for removed, added in hunks:
        lines.append(GAP)
        lines += [ChangedLine("-", before[offset], offset) for offset in removed]
        lines += [ChangedLine("+", after[offset], offset) for offset in added]
    return lines[1:]


def first_hunk(lines: list[ChangedLine], room: int) -> list[ChangedLine]:
    """Or all of them, if they fit. What was removed leaves room for what was added."""
    filled = [line for line in lines if line.has_text or line == GAP]
    if 0 < len(filled) <= room:
        return filled
    hunk = lines[: lines.index(GAP)] if GAP in lines else lines
    hunk = [line for line in hunk if line.has_text] or hunk
    removed = [line for line in hunk if line.sign == "-"]
    added = hunk[len(removed) :]
    return [*removed[: max(room // 2, room - len(added))], *added]


def hunk_rows(lines: list[ChangedLine], first_line: int | None) -> list[Row]:
    """Without their common indent, and numbered if it is known where the passage starts."""
    texts = [line.text for line in lines if line.has_text]
    indent = min((len(text) - len(text.lstrip()) for text in texts), default=0)
    numbers = [f"{first_line + line.offset} " if first_line else "" for line in lines]
    width = 4 + max(map(len, numbers), default=0)
    rows = []
    for line, number in zip(lines, numbers, strict=True):
        if line == GAP:
            rows.append(row((" " * width + "⋮", "dim")))
        else:
            role, code = "added" if line.sign == "+" else "removed", line.text[indent:400]
            rows.append(row((number.rjust(width), "dim"), (f"{line.sign} {code} ", role)))
    return rows


def _lines(passage: str) -> list[str]:
    """Only a line feed ends a line, as when the file's lines are counted."""
    return passage.replace("\r\n", "\n").removesuffix("\n").split("\n") if passage else []
