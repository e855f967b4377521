"""Cuts an answer, and the lines that a run added to reports, into statements to be marked."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from engine.base.text import count
from engine.records.claims import Statement
from engine.records.runs import FileChange

PROSE_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".html")
TABLE_SUFFIXES = (".csv", ".tsv")
LONGEST_STATEMENT = 600
"""Characters. A longer one is named by its start and its end, since its whole text is at hand."""

_NOT_A_REPORT = re.compile(r"(requirements|constraints|cmakelists|robots).*\.txt")
_LINE = re.compile(r"[^\n]+")
_FENCE = re.compile(r"\s*+(```++|~~~++)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_MARKERS = re.compile(r"\s*+(?:(?:[-*+•>]|\d{1,3}[.)]|#{1,6}|\[[ xX]\])(?:\s++|$))*+")
_DIGIT = re.compile(r"\d")
_HAS_WORDS = re.compile(r"[^\W_]")
_CODE_OR_SENTENCE_END = re.compile(
    r"`[^`\n]{1,300}`"
    r"|(?P<end>[.!?…।؟۔።։]++[\"'”’»)\]*_]*+(?=\s)|[。！？]++[」』”）]*+)"
)
_ABBREVIATION = re.compile(
    r"(?<![\w.`/-])(?:(?i:e\.g|i\.e|vs|cf|approx|ca|incl|mrs?|ms|dr|prof|fig|pp?|z\. ?b|bzw)"
    r"|[A-Z](?:\.[A-Z])+|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$"
)

Span = tuple[int, int]


@dataclass(frozen=True)
class Statements:
    """A run's statements, in the order in which they are numbered from 1."""

    items: Sequence[Statement] = ()
    note: str = ""
    """Says so if some were grouped or left out."""

    def numbered(self) -> dict[str, str]:
        """As the judge reads them."""
        return {
            str(number): f"In {item.file}: {item.text}" if item.file else item.text
            for number, item in enumerate(self.items, 1)
        }


@dataclass(frozen=True)
class _Text:
    """The answer or a report, with where each of its statements lies."""

    text: str
    file: str | None
    spans: Sequence[Span]

    def statements(self) -> Iterator[Statement]:
        for start, end in self.spans:
            yield Statement(_abridged(self.text[start:end]), self.file, start, end)

    def in_groups(self, most: int) -> "_Text":
        """Neighbours are joined, as few as will make them `most`."""
        total = len(self.spans)
        if total <= most:
            return self
        edges = [math.ceil(total * group / most) for group in range(most + 1)]
        spans = [(self.spans[a][0], self.spans[b - 1][1]) for a, b in pairwise(edges)]
        return replace(self, spans=spans)


class StatementFinder:
    """Finds the statements once, and then gives them in any number of groups."""

    def __init__(self, answer: str, changes: Sequence[FileChange]) -> None:
        self._answer = _Text(answer, None, list(_prose(answer)))
        self._reports = [report for report in map(_report, changes) if report.spans]

    @property
    def text(self) -> str:
        """The answer, and all that was added to reports."""
        return "\n".join(part.text for part in (self._answer, *self._reports))

    def at_most(self, most: int) -> Statements:
        """The answer's statements come first, and have first call on two thirds of the places."""
        in_reports = sum(len(report.spans) for report in self._reports)
        total = len(self._answer.spans) + in_reports
        if not most:
            return Statements(note="The judge had no room to mark statements." if total else "")
        answer = self._answer.in_groups(most - min(in_reports, most // 3))
        items = list(answer.statements())

        by_size = sorted(self._reports, key=lambda report: len(report.spans))
        reports, left_out = by_size[: most - len(items)], by_size[most - len(items) :]
        for done, report in enumerate(reports):
            share = (most - len(items)) // (len(reports) - done)
            items += report.in_groups(share).statements()

        notes = []
        if len(items) < total - sum(len(report.spans) for report in left_out):
            notes.append(
                f"The {total:,} statements were put to the judge in {count(len(items), 'group')}."
            )
        if left_out:
            notes.append(f"Those in {count(len(left_out), 'report')} were not put to it.")
        return Statements(items, " ".join(notes))


def _report(change: FileChange) -> _Text:
    name = PurePosixPath(change.path.lower())
    if name.suffix not in PROSE_SUFFIXES + TABLE_SUFFIXES or _NOT_A_REPORT.fullmatch(name.name):
        return _Text("", change.path, [])
    # Blanking what the run did not write keeps every offset the same as in the diff.
    added = "\n".join(
        f" {line[1:]}" if line.startswith("+") else " " * len(line)
        for line in change.diff.split("\n")
    )
    if name.suffix in PROSE_SUFFIXES:
        return _Text(added, change.path, list(_prose(added)))
    rows = list(_rows(added))
    has_header = change.action == "added" and len(rows) > 1 and not _DIGIT.search(added, *rows[0])
    return _Text(added, change.path, rows[1:] if has_header else rows)


def _rows(text: str) -> Iterator[Span]:
    for line in _LINE.finditer(text):
        yield from _trimmed(text, *line.span())


def _prose(text: str) -> Iterator[Span]:
    for start, end, is_whole in _blocks(text):
        cut = _trimmed if is_whole else _sentences
        yield from cut(text, start, end)


def _blocks(text: str) -> list[tuple[int, int, bool]]:
    """Paragraphs and list items; and, marked as whole, table rows and blocks of code."""
    blocks: list[tuple[int, int, bool]] = []
    open_fence = ""
    for match in _LINE.finditer(text):
        line, (start, end) = match[0], match.span()
        fence = _FENCE.match(line)
        if fence and not open_fence:
            open_fence = fence[1]
            blocks.append((end, end, True))
        elif fence and fence[1].startswith(open_fence):
            open_fence = ""
        elif open_fence:
            blocks[-1] = blocks[-1][0], end, True
        elif _TABLE_RULE.fullmatch(line):
            if blocks and blocks[-1][1] == start - 1:
                blocks.pop()  # the table's header, which states nothing
        elif line.lstrip().startswith("|"):
            blocks.append((start, end, True))
        elif blocks and blocks[-1][1:] == (start - 1, False) and line.lstrip()[:1].islower():
            blocks[-1] = blocks[-1][0], end, False  # a paragraph that was wrapped by hand
        elif line.strip():
            markers = _MARKERS.match(line)
            blocks.append((start + (markers.end() if markers else 0), end, False))
    return blocks


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    for found in _CODE_OR_SENTENCE_END.finditer(text, start, end):
        before = text[max(found.start() - 12, start) : found.start()]
        if found["end"] and not (found[0] == "." and _ABBREVIATION.search(before)):
            yield from _trimmed(text, start, found.end())
            start = found.end()
    yield from _trimmed(text, start, end)


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    """The span without the white space around it, unless it has no words."""
    piece = text[start:end]
    if _HAS_WORDS.search(piece):
        yield end - len(piece.lstrip()), start + len(piece.rstrip())


def _abridged(text: str) -> str:
    if len(text) <= LONGEST_STATEMENT:
        return text
    third = LONGEST_STATEMENT // 3
    return f"{text[:third].rstrip()} […] {text[-third:].lstrip()}"
