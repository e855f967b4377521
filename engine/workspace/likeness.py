"""Tells a deleted file and an added one that are really one file, moved and perhaps edited."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from engine.base.text import is_binary
from engine.workspace.draft import Draft
from engine.workspace.entries import Change, file_hash
from engine.workspace.paths import name_of
from engine.workspace.transitions import to_transitions

LARGEST_COMPARED = 2_000_000
MOST_PAIRS = 40_000
ALIKE = 0.5


def line_weights(file: Path) -> Counter[bytes]:
    """How many bytes each distinct line accounts for. Empty for what is large or not text."""
    data = file.read_bytes() if file.stat().st_size <= LARGEST_COMPARED else b""
    weights: Counter[bytes] = Counter()
    for line in () if is_binary(data) else map(bytes.strip, data.splitlines()):
        weights[line] += len(line)
    return weights


def likeness(first: Counter[bytes], second: Counter[bytes]) -> float:
    """The share of two files that is in lines which both have."""
    return 2 * (first & second).total() / (first.total() + second.total() or 1)


def with_moves_found(draft: Draft) -> dict[str, Change]:
    """The draft's changes, with each file that was copied and then deleted made into a move."""
    transitions = to_transitions(draft.changes)
    filled = {one.new for one in transitions}
    emptied = {one.old for one in transitions if one.new is None}
    deleted = {
        one.path: name
        for one in transitions
        if one.new is None and one.path not in filled and (name := file_hash(one.before))
    }
    added = {
        one.path: name
        for one in transitions
        if one.old is None and one.path not in emptied and (name := file_hash(one.after))
    }
    changes = dict(draft.changes)
    for _, _, old, new in sorted(_candidates(draft, deleted, added), reverse=True):
        after = changes[new].after
        if old in deleted and after and not after.origin and draft.can_rename(old, new):
            changes[new] = replace(changes[new], after=replace(after, origin=old))
            del deleted[old]
    return changes


def _candidates(
    draft: Draft, deleted: Mapping[str, str], added: Mapping[str, str]
) -> Iterator[tuple[float, bool, str, str]]:
    """Pairs of paths, after how alike they are and whether they have the same name."""
    weights = cache(lambda name: line_weights(draft.blobs.path(name)))
    compares_all = len(deleted) * len(added) <= MOST_PAIRS
    by_key: dict[str, list[str]] = {}
    for path, name in deleted.items():
        if draft.blobs.path(name).stat().st_size:
            for key in [""] if compares_all else [name, name_of(path)]:
                by_key.setdefault(key, []).append(path)
    most_each = MOST_PAIRS if compares_all else 10
    for new, name in added.items():
        for key in [""] if compares_all else [name, name_of(new)]:
            for old in by_key.get(key, [])[:most_each]:
                is_same = deleted[old] == name
                score = 2 if is_same else likeness(weights(deleted[old]), weights(name))
                if score >= ALIKE:
                    yield score, name_of(old) == name_of(new), old, new
