"""Builds what the judge sees, within what it can take."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, zip_longest
from typing import Any

from engine.base.errors import GeodeError
from engine.base.text import count, estimate_tokens, shorten
from engine.judging import passages
from engine.records.observations import Observation
from engine.records.runs import FileChange

EVIDENCE_TOKENS = 26_000
"""More than this costs more and makes judges worse, whatever their context window."""

_GAP_TOKENS = 12
_NOTICE_TOKENS = 80


class TooLong(GeodeError):
    """What must be judged whole does not fit."""


@dataclass(frozen=True)
class WorkToJudge:
    """Everything that bears on a verdict, already redacted."""

    request: str
    answer: str | None = None
    """None while the agent is still working."""
    corrections: Sequence[str] = ()
    rules: str = ""
    today: str = ""
    changes: Sequence[FileChange] = ()
    observations: Sequence[Observation] = ()
    earlier_observations: Sequence[Observation] = ()
    earlier_turns: Sequence[tuple[str, str]] = ()
    """The thread's earlier requests and answers."""
    previous_finding: str = ""
    ignored_files: Sequence[str] = ()
    """Written by commands to ignored paths, and so not among the changes."""


@dataclass(frozen=True)
class Evidence:
    """The state that is sent to a judge, and whether the changes fitted in it whole."""

    state: dict[str, Any]
    saw_changes: bool


def gather(case: WorkToJudge, capacity: int, bound: int = EVIDENCE_TOKENS) -> Evidence:
    """`capacity` limits the whole state; `bound`, the part of it that may be cut."""
    given = {
        "today": case.today,
        "task_rules": case.rules,
        "request": case.request,
        "later_corrections": list(case.corrections),
        "previous_finding": case.previous_finding,
        "answer": case.answer,
        "ignored_paths_written": [shorten(name, 200) for name in case.ignored_files[:20]],
    }
    state: dict[str, Any] = {name: value for name, value in given.items() if value}
    room = min(capacity - _cost(state), bound) - _NOTICE_TOKENS
    if room < 0:
        raise TooLong(
            f"The answer, request and rules are too long to judge whole: about "
            f"{_cost(state):,} tokens, where this judge takes {max(capacity, 0):,}."
        )
    if turns := _recent_turns(case.earlier_turns, room // 8):
        state["earlier_turns"] = turns
        room -= _cost(turns)

    observations = [*case.earlier_observations, *case.observations]
    shown = [_whole(observation) for observation in observations]
    needed = _cost(shown) if sum(len(o.output) for o in observations) < room * 4 else room + 1
    changes, saw_changes = _changes(case.changes, max(room // 2, room - needed))
    if changes:
        state["file_changes"] = changes
        room -= _cost(changes)
    if observations and needed > room:
        shown = _Excerpts(observations, room).choose(case)
        omitted = count(shown.count({}), "observation")
        state["left_out"] = (
            f"Long outputs are cut to the passages that bear on the answer, with each cut marked. "
            f"Left out entirely: {omitted}."
        )
    older = len(case.earlier_observations)
    state["observations"] = [entry for entry in shown[older:] if entry]
    if older:
        state["earlier_observations"] = [entry for entry in shown[:older] if entry]
    return Evidence(state, saw_changes)


def _cost(value: Any) -> int:
    return estimate_tokens(json.dumps(value, ensure_ascii=False))


def _recent_turns(turns: Sequence[tuple[str, str]], room: int) -> list[dict[str, str]]:
    kept: list[dict[str, str]] = []
    for request, answer in reversed(turns):
        turn = {"request": shorten(request, 2000), "answer": shorten(answer, 3000)}
        if (room := room - _cost(turn)) < 0:
            break
        kept.insert(0, turn)
    return kept


def _changes(changes: Sequence[FileChange], room: int) -> tuple[list[dict[str, str]], bool]:
    entries, whole = [], all(change.whole for change in changes)
    for index, change in enumerate(sorted(changes, key=lambda change: len(change.diff))):
        entry = {"path": change.path, "action": change.action, "diff": change.diff}
        if change.note:
            entry["note"] = change.note
        if _cost(entry) > room - _NOTICE_TOKENS:
            whole = False
            start = change.diff[: max(room // (len(changes) - index) // 3, 0)]
            entry["diff"] = f"{start}\n[… the rest of this diff is left out …]"
        if (room := room - _cost(entry)) < _NOTICE_TOKENS:
            entries.append({"left_out": count(len(changes) - index, "more changed file")})
            return entries, False
        entries.append(entry)
    return entries, whole


def _heading(observation: Observation, longest_arguments: int) -> dict[str, Any]:
    arguments = observation.arguments
    if len(arguments) > longest_arguments:
        arguments = f"{arguments[:longest_arguments]}[… cut …]"
    heading = {"number": observation.number, "tool": observation.tool, "arguments": arguments}
    return heading | ({"note": observation.note} if observation.note else {})


def _whole(observation: Observation) -> dict[str, Any]:
    # What the agent wrote to a file is in the diff already.
    longest = 200 if observation.source == "draft" else 8000
    return _heading(observation, longest) | {"output": observation.output}


class _Excerpts:
    """Spends a budget on passages. An observation's heading is paid for with its first one."""

    def __init__(self, observations: Sequence[Observation], room: int) -> None:
        self._observations = observations
        self._room = room
        self._texts: list[str] = []
        self._spans: list[range] = []
        for observation in observations:
            pieces = passages.split(observation.output) or [""]
            self._spans.append(range(len(self._texts), len(self._texts) + len(pieces)))
            self._texts += pieces
        self._owner = [owner for owner, span in enumerate(self._spans) for _ in span]
        self._kept: set[int] = set()
        self._headings: dict[int, dict[str, Any]] = {}

    def choose(self, case: WorkToJudge) -> list[dict[str, Any]]:
        """An entry for each observation; an empty one where nothing was kept."""
        for observation, span in zip(self._observations, self._spans, strict=True):
            if observation.failed and not self._keep(self._failure_line(span)):
                raise TooLong("There are too many failed tool calls to show this judge each one.")
        asked = "\n".join([case.request, *case.corrections])
        ranked = list(dict.fromkeys(passages.by_relevance(self._texts, case.answer or "", asked)))
        reserve = self._room // 3
        self._room -= reserve
        self._fill(iter(ranked))
        self._room += reserve
        newest_first = self._spans[::-1]
        self._fill(
            chain(
                (span[0] for span in newest_first),
                (span[-1] for span in newest_first),
                self._neighbours([index for index in ranked if index in self._kept]),
                ranked,
                (i for turn in zip_longest(*newest_first) for i in turn if i is not None),
            )
        )
        return [self._entry(owner) for owner in range(len(self._spans))]

    def _failure_line(self, span: range) -> int:
        written = [index for index in reversed(span) if self._texts[index].strip()] or [span[0]]
        return next((i for i in written if passages.TROUBLE.search(self._texts[i])), written[0])

    def _neighbours(self, indexes: list[int]) -> Iterator[int]:
        for index in indexes:
            yield from (i for i in (index - 1, index + 1) if i in self._spans[self._owner[index]])

    def _fill(self, indexes: Iterator[int]) -> None:
        misses = 0
        while misses < 20 and (index := next(indexes, None)) is not None:
            misses += not self._keep(index)

    def _keep(self, index: int) -> bool:
        if index in self._kept:
            return True
        owner = self._owner[index]
        cost = _cost(self._texts[index]) + _GAP_TOKENS * (index - 1 not in self._kept)
        if (heading := self._headings.get(owner)) is None:
            heading = _heading(self._observations[owner], 300)
            cost += _cost(heading) + 2 * _GAP_TOKENS
        if cost > self._room:
            return False
        self._room -= cost
        self._kept.add(index)
        self._headings[owner] = heading
        return True

    def _entry(self, owner: int) -> dict[str, Any]:
        if owner not in self._headings:
            return {}
        parts = []
        for kept, indexes in groupby(self._spans[owner], self._kept.__contains__):
            text = "".join(self._texts[index] for index in indexes)
            parts.append(text if kept else f"[… {len(text)} characters left out …]\n")
        return self._headings[owner] | {"output": "".join(parts)}
