"""Describes a draft's changes for a person or a judge."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from difflib import Match, SequenceMatcher
from typing import Literal

from engine.base.redaction import MARKER, Redactor
from engine.base.text import byte_size, decode, is_binary
from engine.records.runs import FileChange
from engine.workspace.entries import Blobs, Change, Entry
from engine.workspace.paths import parents

CONTEXT_LINES = 3
LONGEST_DIFF = 400_000
LARGEST_COMPARED = 20_000_000
MOST_LINE_PAIRS = 400_000_000
MOST_LINES_TIMES_EDITS = 1_000_000_000
"""Aligning costs lines times edits. Past this, a file shows as wholly removed and added."""


def digest(text: str, changes: Iterable[Change]) -> str:
    """A hash of an answer with the exact changes that come with it."""
    ordered = sorted(changes, key=lambda change: change.path)
    return hashlib.sha256(json.dumps([text, ordered], default=vars).encode()).hexdigest()


def describe(changes: Iterable[Change], blobs: Blobs, redact: Redactor) -> tuple[FileChange, ...]:
    """A folder is listed only when no change inside it implies it."""
    ordered = sorted(changes, key=lambda change: change.path)
    implied = {folder for change in ordered for folder in parents(change.path)}
    return tuple(
        _describe(change, blobs, redact)
        for change in ordered
        if not (change.path in implied and _adds_or_removes_folder(change))
    )


def _adds_or_removes_folder(change: Change) -> bool:
    return [entry.kind for entry in (change.before, change.after) if entry] == ["folder"]


def _describe(change: Change, blobs: Blobs, redact: Redactor) -> FileChange:
    before, after = change.before, change.after
    notes = list(_notes(before, after))
    lines, whole = [], True
    if _hash(before) != _hash(after):
        old, new = _bytes(before, blobs), _bytes(after, blobs)
        if old is None or new is None or is_binary(old) or is_binary(new):
            kept = blobs.path(_hash(after) or _hash(before) or "")
            size = f", {byte_size(kept.stat().st_size)}" if kept.is_file() else ""
            notes.append(f"binary or too large to show{size}")
            whole = False
        else:
            lines = list(_unified(old, new, redact, change.path))
            adds_marker = any(line[0] == "+" and MARKER in line for line in lines)
            if adds_marker and _hides_new_text(old, new, redact, change.path):
                notes.append("new text that looks like a secret is hidden")
                whole = False
            if old and new and (b"\r\n" in old) != (b"\r\n" in new):
                notes.append("line endings changed")
    diff = "\n".join(lines)
    if len(diff) > LONGEST_DIFF:
        notes.append(f"only the first {LONGEST_DIFF:,} characters of the diff are shown")
        whole = False
    return FileChange(
        redact(change.path),
        _action(change),
        diff[:LONGEST_DIFF],
        redact("; ".join(notes)),
        whole,
        sum(line[0] == "+" for line in lines),
        sum(line[0] == "-" for line in lines),
        _hash(before),
        _hash(after),
    )


def _action(change: Change) -> Literal["added", "deleted", "modified"]:
    if change.before is None:
        return "added"
    return "deleted" if change.after is None else "modified"


def _hides_new_text(old: bytes, new: bytes, redact: Redactor, file: str) -> bool:
    before, after = decode(old), decode(new)
    known = {before[start:end] for start, end in redact.spans(before, file)}
    return any(after[start:end] not in known for start, end in redact.spans(after, file))


def _notes(before: Entry | None, after: Entry | None) -> Iterator[str]:
    for tense, entry in (("was ", before), ("", after)):
        if entry and entry.kind != "file":
            yield f"{tense}a link to {entry.content}" if entry.content else f"{tense}a folder"
    if before and after and before.kind == after.kind and before.mode != after.mode:
        yield f"mode {before.mode:o} → {after.mode:o}"
    elif not before and after and after.kind == "file" and after.mode & 0o7111:
        yield f"mode {after.mode:o}"


def _hash(entry: Entry | None) -> str | None:
    return entry.content if entry and entry.kind == "file" else None


def _bytes(entry: Entry | None, blobs: Blobs) -> bytes | None:
    if (name := _hash(entry)) is None:
        return b""
    path = blobs.path(name)
    return path.read_bytes() if path.is_file() and path.stat().st_size <= LARGEST_COMPARED else None


def _unified(old: bytes, new: bytes, redact: Redactor, file: str) -> Iterator[str]:
    """Lines are matched as bytes and shown redacted, so a changed secret shows as a change."""
    a, b = _lines(old), _lines(new)
    shown_a, shown_b = (
        redact(data.decode("utf-8", "backslashreplace"), file).split("\n") for data in (old, new)
    )

    def marked(sign: str, raw: list[bytes], shown: list[str], span: range) -> Iterator[str]:
        for index in span:
            yield sign + shown[index].removesuffix("\r")
            if not raw[index].endswith(b"\n"):
                yield "\\ No newline at end of file"

    for hunk in _Alignment(a, b).get_grouped_opcodes(CONTEXT_LINES):
        (_, a_start, _, b_start, _), (_, _, a_end, _, b_end) = hunk[0], hunk[-1]
        yield f"@@ -{_span(a_start, a_end)} +{_span(b_start, b_end)} @@"
        for tag, a_from, a_to, b_from, b_to in hunk:
            yield from marked(" " if tag == "equal" else "-", a, shown_a, range(a_from, a_to))
            if tag != "equal":
                yield from marked("+", b, shown_b, range(b_from, b_to))


def _lines(data: bytes) -> list[bytes]:
    *whole, last = data.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


class _Alignment(SequenceMatcher[bytes]):
    """difflib's grouping into hunks over rapidfuzz's alignment, since difflib's is quadratic."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(None, [], [])
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        end = Match(len(self._old), len(self._new), 0)
        if not (self._old and self._new):
            return [end]
        from rapidfuzz.distance import Indel, Levenshtein

        numbers: dict[bytes, int] = {}
        a, b = ([numbers.setdefault(x, len(numbers)) for x in s] for s in (self._old, self._new))
        most = MOST_LINES_TIMES_EDITS // max(len(a), len(b))
        if len(a) * len(b) <= MOST_LINE_PAIRS:
            edits = Indel.editops(a, b)  # the shortest diff, at a bit of memory for each pair
        elif (distance := Levenshtein.distance(a, b, score_cutoff=most, score_hint=1)) <= most:
            edits = Levenshtein.editops(a, b, score_hint=distance)
        else:
            return [end]
        return [Match(block.a, block.b, block.size) for block in edits.as_matching_blocks()]
