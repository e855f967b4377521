"""The order of a file's lines on the screen. It costs a step for each edit, not for each line."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Literal, NamedTuple

from geode_tui.views.diff.file_diff import FileDiff

BlockKind = Literal["title", "head", "same", "changed"]


class Block(NamedTuple):
    """The file's title, a hunk's head, or lines in a row that are all changed or all the same."""

    kind: BlockKind
    hunk: int | None = None
    old: range = range(0)
    new: range = range(0)
    skipped: int = 0
    """For a head, how many lines above it are not shown."""


class Line(NamedTuple):
    """A place where the cursor can stand, with its index in each version that has it."""

    block: Block
    old: int | None = None
    new: int | None = None


class Layout:
    """`more_context` has, for a hunk's index, how many more lines to show on each side of it."""

    def __init__(self, file: FileDiff, more_context: Mapping[int, int], *, split: bool) -> None:
        self.split = split and file.change.action not in ("added", "deleted")
        self._blocks = [Block("title"), *_blocks(file, more_context)]
        self._starts = list(accumulate(map(self._size, self._blocks), initial=0))
        placed = zip(self._starts, self._blocks, strict=False)
        self.heads = [start for start, block in placed if block.kind == "head"]
        """Where each hunk starts."""

    def __len__(self) -> int:
        return self._starts[-1]

    def line(self, place: int) -> Line:
        index = bisect_right(self._starts, place) - 1
        block, offset = self._blocks[index], place - self._starts[index]
        new_offset = offset - self._first_new(block)
        return Line(
            block,
            block.old[offset] if offset < len(block.old) else None,
            block.new[new_offset] if 0 <= new_offset < len(block.new) else None,
        )

    def find(self, line: Line) -> int:
        """The place of a line of another layout of this file, or else of its hunk's head."""
        for start, block in zip(self._starts, self._blocks, strict=False):
            if line.new is not None and line.new in block.new:
                return start + self._first_new(block) + line.new - block.new.start
            if line.new is None and line.old is not None and line.old in block.old:
                return start + line.old - block.old.start
        if line.block.hunk is None or not self.heads:
            return 0
        return self.heads[min(line.block.hunk, len(self.heads) - 1)]

    def added_lines(self) -> Iterator[tuple[int, int]]:
        """The place of each, and its index in the new version."""
        for start, block in zip(self._starts, self._blocks, strict=False):
            if block.kind == "changed":
                yield from enumerate(block.new, start + self._first_new(block))

    def _first_new(self, block: Block) -> int:
        """Added lines stand beside the removed ones in a split view, and otherwise below them."""
        return len(block.old) if block.kind == "changed" and not self.split else 0

    def _size(self, block: Block) -> int:
        return max(len(block.old), self._first_new(block) + len(block.new), 1)


def _blocks(file: FileDiff, more_context: Mapping[int, int]) -> Iterator[Block]:
    if file.change.left_out:
        return
    hunks, done = file.compared.hunks, 0
    for index, hunk in enumerate(hunks):
        more = more_context.get(index, 0) if file.has_every_line else 0
        limit = hunks[index + 1].old.start if index + 1 < len(hunks) else len(file.compared.old)
        old = max(hunk.old.start - more, done)
        new = hunk.new.start - (hunk.old.start - old)
        yield Block("head", index, skipped=old - done)
        for edit in hunk.edits:
            yield from _same(index, old, new, edit.start - old)
            new += edit.start - old
            added = range(new, new + len(edit.lines))
            yield Block("changed", index, range(edit.start, edit.end), added)
            old, new = edit.end, added.stop
        done = max(min(hunk.old.stop + more, limit), hunk.old.stop)
        yield from _same(index, old, new, done - old)


def _same(hunk: int, old: int, new: int, size: int) -> Iterator[Block]:
    if size > 0:
        yield Block("same", hunk, range(old, old + size), range(new, new + size))
