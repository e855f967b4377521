"""A draft's changes to the lines of one file, in hunks, merged three ways with the user's.

Lines are aligned by rapidfuzz. They are compared as bytes, so every encoding and line ending
comes through as it was.
"""

import hashlib
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

CONTEXT_LINES = 3
MOST_LINE_PAIRS = 400_000_000
MOST_LINES_TIMES_EDITS = 1_000_000_000
"""Aligning costs lines times edits. Past this, the lines count as wholly removed and added."""

Lines = Sequence[bytes]


class Edit(NamedTuple):
    """Puts `lines` in place of the lines from `start` up to `end`, which count from 0."""

    start: int
    end: int
    lines: Lines
    hunk: str = ""
    conflicts: bool = False
    """Whether it would overwrite an edit of the user's."""


@dataclass(frozen=True)
class Patch:
    """The edits that a draft makes to a file as it is now.

    Args:
        base: The bytes that the draft started from.
        drafted: The draft's bytes.
        current: The bytes in the workspace now.
    """

    base: bytes
    drafted: bytes
    current: bytes

    @cached_property
    def lines(self) -> Lines:
        """Those of `current`, to which `edits` refer."""
        return split_lines(self.current)

    @cached_property
    def edits(self) -> list[Edit]:
        """A hunk's id comes from `base` and `drafted`, so no edit of the user's alters it."""
        if self.current == self.base:
            return _in_hunks(self.lines, compare(self.lines, split_lines(self.drafted)))
        base = split_lines(self.base)
        drafts = _in_hunks(base, compare(base, split_lines(self.drafted)))
        return list(_merged(base, drafts, compare(base, self.lines)))

    def conflicts(self, left_out: Collection[str] = ()) -> list[Edit]:
        return [edit for edit in self.edits if edit.conflicts and edit.hunk not in left_out]

    def result(self, left_out: Collection[str] = ()) -> bytes:
        """The merged bytes. Where there is a conflict, they have the user's lines."""
        taken = [edit for edit in self.edits if not edit.conflicts and edit.hunk not in left_out]
        return b"".join(applied(self.lines, taken))


def split_lines(data: bytes) -> list[bytes]:
    return io.BytesIO(data).readlines()  # unlike splitlines, this takes no lone CR for an ending


def applied(
    lines: Lines, edits: Sequence[Edit], start: int = 0, end: int | None = None
) -> list[bytes]:
    """The lines from `start` up to `end`, with the edits made."""
    result: list[bytes] = []
    for edit in edits:
        result += lines[start : edit.start]
        result += edit.lines
        start = edit.end
    result += lines[start:end]
    return result


def compare(old: Lines, new: Lines) -> list[Edit]:
    edits, old_done, new_done = [], 0, 0
    for old_start, new_start, size in [*_matching_blocks(old, new), (len(old), len(new), 0)]:
        if (old_start, new_start) != (old_done, new_done):
            edits.append(Edit(old_done, old_start, new[new_done:new_start]))
        old_done, new_done = old_start + size, new_start + size
    return edits


def _matching_blocks(old: Lines, new: Lines) -> list[tuple[int, int, int]]:
    if not (old and new):
        return []
    from rapidfuzz.distance import Indel, Levenshtein

    numbers: dict[bytes, int] = {}
    a, b = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (old, new))
    most = MOST_LINES_TIMES_EDITS // max(len(a), len(b))
    if len(a) * len(b) <= MOST_LINE_PAIRS:
        edits = Indel.editops(a, b)  # the shortest diff, at a bit of memory for each pair
    elif (distance := Levenshtein.distance(a, b, score_cutoff=most, score_hint=1)) <= most:
        edits = Levenshtein.editops(a, b, score_hint=distance)
    else:
        return []
    return [(block.a, block.b, block.size) for block in edits.as_matching_blocks() if block.size]


def _in_hunks(base: Lines, edits: list[Edit]) -> list[Edit]:
    """Give one id to each run of edits whose context lines meet."""
    runs: list[list[Edit]] = []
    for edit in edits:
        if runs and edit.start - runs[-1][-1].end <= 2 * CONTEXT_LINES:
            runs[-1].append(edit)
        else:
            runs.append([edit])
    named: list[Edit] = []
    repeats: Counter[str] = Counter()
    for run in runs:
        start, end = max(run[0].start - CONTEXT_LINES, 0), run[-1].end + CONTEXT_LINES
        versions = b"".join(base[start:end]) + b"\0" + b"".join(applied(base, run, start, end))
        name = hashlib.sha256(versions).hexdigest()[:8]
        repeats[name] += 1
        hunk = name if repeats[name] == 1 else f"{name}-{repeats[name]}"
        named += [Edit(edit.start, edit.end, edit.lines, hunk) for edit in run]
    return named


def _merged(base: Lines, drafts: list[Edit], users: list[Edit]) -> Iterator[Edit]:
    """The draft's edits, renumbered for the user's version. Only the draft's have a hunk."""
    shift = 0
    for cluster in _clusters([*drafts, *users]):
        start, end = cluster[0].start, max(edit.end for edit in cluster)
        of_draft = [edit for edit in cluster if edit.hunk]
        of_user = [edit for edit in cluster if not edit.hunk]
        drafted, current = applied(base, of_draft, start, end), applied(base, of_user, start, end)
        if of_draft and drafted != current:
            place = start + shift
            yield Edit(place, place + len(current), drafted, of_draft[0].hunk, bool(of_user))
        shift += len(current) - (end - start)


def _clusters(edits: list[Edit]) -> list[list[Edit]]:
    """The edits in order, with those that collide put together."""
    clusters: list[list[Edit]] = []
    furthest = None
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if furthest and _collide(furthest, edit):
            clusters[-1].append(edit)
        else:
            clusters.append([edit])
        if furthest is None or edit.end >= furthest.end:
            furthest = edit
    return clusters


def _collide(first: Edit, second: Edit) -> bool:
    """Edits that only touch are safe to merge if one of them replaces lines one for one."""
    if first.end != second.start:
        return first.end > second.start
    runs_on = bool(first.lines) and not first.lines[-1].endswith(b"\n")
    return runs_on or not any(len(edit.lines) == edit.end - edit.start for edit in (first, second))


@dataclass(frozen=True)
class Hunk:
    """Edits that stand near each other, with the lines around them."""

    id: str
    edits: tuple[Edit, ...]
    old: range
    """Its lines in the old text, counted from 0."""
    new: range

    @property
    def header(self) -> str:
        old, new = (f"{lines.start + bool(lines)},{len(lines)}" for lines in (self.old, self.new))
        return f"@@ -{old} +{new} @@"

    @property
    def conflicts(self) -> bool:
        return any(edit.conflicts for edit in self.edits)

    def rows(self) -> Iterator[tuple[int | None, int | None]]:
        """The old and new index of each line. A removed line has no new one, an added no old."""
        old, new = self.old.start, self.new.start
        for edit in (*self.edits, Edit(self.old.stop, self.old.stop, ())):
            yield from ((old + n, new + n) for n in range(edit.start - old))
            new += edit.start - old
            yield from ((index, None) for index in range(edit.start, edit.end))
            yield from ((None, new + n) for n in range(len(edit.lines)))
            old, new = edit.end, new + len(edit.lines)


def hunks_of(patch: Patch) -> list[Hunk]:
    """The new text that they refer to has every edit made, those in conflict too."""
    runs = [tuple(run) for _, run in groupby(patch.edits, lambda edit: edit.hunk)]
    hunks, shift, done = [], 0, 0
    for index, run in enumerate(runs):
        limit = runs[index + 1][0].start if index + 1 < len(runs) else len(patch.lines)
        start = max(run[0].start - CONTEXT_LINES, done)
        done = min(run[-1].end + CONTEXT_LINES, limit)
        growth = sum(len(edit.lines) - (edit.end - edit.start) for edit in run)
        new = range(start + shift, done + shift + growth)
        hunks.append(Hunk(run[0].hunk, run, range(start, done), new))
        shift += growth
    return hunks
