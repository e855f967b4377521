"""Turns the lines of a file's diff into rows that each fill one line of the screen."""

from collections.abc import Iterable
from itertools import pairwise, zip_longest
from pathlib import PurePosixPath

from rich.cells import cell_len

from engine.base.text import count
from engine.workspace.comments import Comment
from engine.workspace.patch import Hunk
from geode_tui.views.diff.colours import Colours, changed_words, counterpart
from geode_tui.views.diff.file_diff import FileDiff
from geode_tui.views.diff.layout import Block, Layout, Line
from geode_tui.views.review.files import file_title
from geode_tui.views.rows import (
    BLANK,
    Highlight,
    Row,
    Span,
    cut,
    highlighted,
    line_starts,
    paragraphs,
    row,
)

GUTTER = "edge"
"""The role of line numbers and signs, which are not copied with a selection."""


class Drawing:
    """One file at one size of the screen. No line is given more than `tallest` rows."""

    def __init__(self, file: FileDiff, layout: Layout, width: int, tallest: int) -> None:
        self.file, self.layout = file, layout
        self._width, self._tallest = width, tallest
        hunks, name = file.compared.hunks, PurePosixPath(file.change.path)
        old_end, new_end = (hunks[-1].old.stop, hunks[-1].new.stop) if hunks else (0, 0)
        old_length = max(len(file.compared.old), old_end)
        new_length = max(len(file.compared.new), new_end)
        language = (name.suffix[1:] or name.name).lower() if file.is_source else "text"
        self._old_colours = Colours(file.compared.old, language, old_length)
        self._new_colours = Colours(file.compared.new, language, new_length)
        self._digits = max(len(str(max(old_length, new_length))), 3)
        self._drawn: dict[int, list[Row]] = {}

    def rows(self, place: int) -> list[Row]:
        if place not in self._drawn:
            line = self.layout.line(place)
            if line.block.kind == "title":
                rows = self._title()
            elif line.block.kind == "head":
                rows = [self._head(line.block)]
            else:
                rows = [*self._code(line), *self._remarks(line)]
            is_last = place == len(self.layout) - 1
            self._drawn[place] = [*rows, BLANK] if is_last else rows
        return self._drawn[place]

    def title_bar(self) -> Row:
        spans = [(text, f"{roles} block") for text, roles in file_title(self.file.change)]
        return row(*spans, clip=True)

    def text_of(self, line: Line) -> str:
        """Where a line has both versions, the new one."""
        if line.new is not None:
            return self.file.compared.new.line(line.new)
        return "" if line.old is None else self.file.compared.old.line(line.old)

    def versions_of(self, line: Line) -> list[str]:
        sides = (self.file.compared.old, line.old), (self.file.compared.new, line.new)
        return list(dict.fromkeys(side.line(index) for side, index in sides if index is not None))

    def is_cut(self, place: int) -> bool:
        return any("cut" in roles.split() for each in self.rows(place) for _, roles in each.spans)

    def comment_on(self, line: Line) -> Comment | None:
        places = {(False, line.new), (True, line.old if line.block.kind == "changed" else None)}
        for comment in self.file.comments:
            if comment.line and (comment.on_removed_line, comment.line - 1) in places:
                return comment
        return None

    def _title(self) -> list[Row]:
        change, below = self.file.change, []
        if change.conflict:
            below.append(row((f"Conflict: {change.conflict}.", "strong bad")))
        if change.note:
            below.append(row((change.note[0].upper() + change.note[1:], "warn")))
        if self.file.remark:
            below.append(row((self.file.remark, "dim")))
        for comment in self.file.comments:
            if not comment.line or not self._is_in_view(comment):
                below += _comment_rows(comment, with_line=True)
        return [self.title_bar(), *self._wrapped(below, 0), *self.file.picture]

    def _is_in_view(self, comment: Comment) -> bool:
        index, nowhere = comment.line - 1, Block("title")
        wanted = Line(nowhere, index) if comment.on_removed_line else Line(nowhere, None, index)
        return self.comment_on(self.layout.line(self.layout.find(wanted))) == comment

    def _head(self, head: Block) -> Row:
        index = head.hunk or 0
        hunk, is_left_out = self.file.compared.hunks[index], self.file.is_left_out(index)
        spans: list[Span] = []
        if self.file.can_choose_hunks:
            spans.append(("[ ] left out ", "strong warn") if is_left_out else ("[x] ", "dim"))
        if hunk.conflicts and not is_left_out:
            spans.append(("conflict: the − lines are your own edit ", "strong bad"))
        if head.skipped:
            spans.append((f"⋯ {count(head.skipped, 'line')} ", "dim"))
        if head.skipped and (enclosing := self._enclosing(hunk)):
            spans.append((f"{enclosing[:200]} ", "accent"))
        rule = "─" * (self._width - cell_len(row(*spans).text))
        return row(*spans, (rule, f"faint {GUTTER}"), clip=True)

    def _enclosing(self, hunk: Hunk) -> str:
        """The definition or section that a hunk's first change is in."""
        old, start = self.file.compared.old, hunk.edits[0].start if hunk.edits else 0
        index = self._old_colours.enclosing(start - 1)
        if index is None:
            return ""
        opener, changed = old.line(index), old.line(start)
        is_section = opener.startswith(("#", "["))
        is_inside = not changed.strip() or _indent(changed) > _indent(opener)
        return opener.strip() if is_section or is_inside else ""

    def _code(self, line: Line) -> list[Row]:
        if not self.layout.split:
            return self._side(line, [line.old, line.new], self._width, is_new=line.new is not None)
        left_width = (self._width - 1) // 2
        left, right = [], []
        if line.old is not None:
            left = self._side(line, [line.old], left_width, is_new=False)
        if line.new is not None:
            right = self._side(line, [line.new], self._width - 1 - left_width, is_new=True)
        empty = row((" " * left_width, GUTTER))
        return [
            Row((*(old or empty).spans, ("│", "faint"), *(new or BLANK).spans), clip=True)
            for old, new in zip_longest(left, right)
        ]

    def _side(
        self, line: Line, indexes: list[int | None], width: int, *, is_new: bool
    ) -> list[Row]:
        """One version of a line, after its numbers. It is wrapped, so that nothing is hidden."""
        is_changed = line.block.kind == "changed"
        is_left_out = self.file.is_left_out(line.block.hunk or 0)
        sign, sign_role, tint = ("+", "good", "plus") if is_new else ("−", "bad", "minus")
        if not is_changed:
            sign, tint = " ", ""
        if is_left_out:
            sign_role, tint = "dim", ""
        numbers = "".join(
            f"{'' if index is None else index + 1:>{self._digits}} " for index in indexes
        )
        if not self.file.is_source:  # a preview's lines are no place in the file
            numbers = " "
        room = max(width - len(numbers) - 2, 8)
        whole = row(*self._spans(line, tint, room, is_new=is_new))
        starts = [*line_starts(whole, room), len(whole.text)]
        pieces = [list(cut(whole.spans, start, end)) for start, end in pairwise(starts)]
        if len(pieces) > self._tallest:
            more = "… Enter shows all of this line"[:room]
            pieces[self._tallest - 1 :] = [[(more, f"warn cut {tint}")]]
        rows = []
        for piece in pieces:
            gutter = (numbers, f"dim {GUTTER}"), (f"{sign} ", f"{sign_role} {tint} {GUTTER}")
            rows.append(Row((*gutter, *_fitted(piece, room, tint)), clip=True))
            numbers, sign, sign_role = " " * len(numbers), "↳", "dim"
        return rows

    def _spans(self, line: Line, tint: str, room: int, *, is_new: bool) -> list[Span]:
        compared, block = self.file.compared, line.block
        index = (line.new if is_new else line.old) or 0
        text = (compared.new if is_new else compared.old).line(index)
        shown = text[: room * (self._tallest + 1)]
        if self.file.is_left_out(block.hunk or 0):
            return [(shown, "dim")]
        if is_new:
            hunk_end = compared.hunks[block.hunk or 0].new.stop
            marks = [*self._new_colours.of(index, max(hunk_end, block.new.stop))]
        else:
            marks = [*self._old_colours.of(index, block.old.stop)]
        if block.kind != "changed":
            return highlighted(shown, marks)
        if is_new:
            other = counterpart(text, index - block.new.start, compared.old, block.old)
        else:
            other = counterpart(text, index - block.old.start, compared.new, block.new)
        if other is not None:
            marks += changed_words(text, other, f"{tint}-word")
        spans = highlighted(shown, marks, tint)
        if is_new:
            spans = _on_top(spans, self.file.marks.get(text, ()))
        if is_new and other == text and len(block.old) == len(block.new):
            spans.append(("  (its ending or hidden text differs)", f"warn {tint}"))
        return spans

    def _remarks(self, line: Line) -> list[Row]:
        """What stands under a line: the evidence against it, and the reviewer's comment."""
        below: list[Row] = []
        if line.block.kind == "changed" and line.new is not None:
            below += self.file.doubts.get(self.text_of(line), ())
        if comment := self.comment_on(line):
            below += _comment_rows(comment, with_line=False)
        return self._wrapped(below, self._digits + 1)

    def _wrapped(self, rows: Iterable[Row], margin: int) -> list[Row]:
        lines = []
        for each in rows:
            starts = [*line_starts(each, max(self._width - margin, 8)), len(each.text)]
            for start, end in pairwise(starts):
                indent = " " * (margin + (each.indent if start else 0))
                lines.append(Row(((indent, GUTTER), *cut(each.spans, start, end)), clip=True))
        return lines


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _comment_rows(comment: Comment, *, with_line: bool) -> list[Row]:
    lead = f"✎ line {comment.line}: " if with_line and comment.line else "✎ "
    return paragraphs(comment.text, "strong accent", lead=(lead, "accent"))


def _on_top(spans: list[Span], marks: Iterable[Highlight]) -> list[Span]:
    """The spans with more roles, which win over those that they have."""
    for start, end, role in marks:
        marked = [(text, f"{roles} {role}") for text, roles in cut(spans, start, end)]
        length = sum(len(text) for text, _ in spans)
        spans = [*cut(spans, 0, start), *marked, *cut(spans, end, length)]
    return spans


def _fitted(spans: list[Span], room: int, tint: str) -> list[Span]:
    """Padded to the room. A wrapped line may end in one space too many."""
    text = "".join(text for text, _ in spans)
    if cell_len(text) > room:
        text = text[:-1]
    return [*cut(spans, 0, len(text)), (" " * (room - cell_len(text)), tint)]
