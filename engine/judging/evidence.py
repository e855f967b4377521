"""Builds what the judge sees, within what it can take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine.base.text import count, shorten
from engine.judging.excerpts import Excerpts, TooLong, cost, whole_entry
from engine.judging.statements import StatementFinder, Statements
from engine.records.cautions import Caution
from engine.records.observations import Observation
from engine.records.runs import FileChange

EVIDENCE_TOKENS = 26_000
"""More than this costs more and makes judges worse, whatever their context window."""

MOST_STATEMENTS = 60
"""An LLM judge writes about 20 tokens for each."""
MOST_TOOLS = 80

_NOTICE_TOKENS = 80
_TRANSCRIPT_LIMITS = (
    "This record comes from the agent's own transcript. `file_changes` has only what its edit "
    "tools wrote: commands and subagents may have changed other files. Only the latest of the "
    "earlier turns are here."
)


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
    tools: Sequence[str] = ()
    cautions: Sequence[Caution] = ()
    is_another_agents: bool = False


@dataclass(frozen=True)
class Evidence:
    """The `state` that is sent to a judge about some work, and how much of that work it holds."""

    work: WorkToJudge
    state: dict[str, Any]
    saw_changes: bool
    statements: Statements


def gather(
    work: WorkToJudge,
    capacity: int,
    bound: int = EVIDENCE_TOKENS,
    most_statements: int = MOST_STATEMENTS,
) -> Evidence:
    """`capacity` limits the whole state; `bound`, the part of it that may be cut."""
    given = {
        "today": work.today,
        "limits": _TRANSCRIPT_LIMITS if work.is_another_agents else "",
        "task_rules": work.rules,
        "request": work.request,
        "later_corrections": list(work.corrections),
        "previous_finding": work.previous_finding,
        "answer": work.answer,
        "tools": ", ".join(work.tools[:MOST_TOOLS]) + ", …" * (len(work.tools) > MOST_TOOLS),
        "cautions": [vars(caution) for caution in work.cautions],
    }
    state: dict[str, Any] = {name: value for name, value in given.items() if value}
    room = min(capacity - cost(state), bound) - _NOTICE_TOKENS
    if room < 0:
        raise TooLong(
            f"The answer, request and rules are too long to judge whole: about "
            f"{cost(state):,} tokens, where this judge takes {max(capacity, 0):,}."
        )
    finder = StatementFinder(work.answer or "", work.changes)
    statements = _statements(finder, most_statements, room // 3)
    if statements.items:
        state["statements"] = statements.numbered()
        room -= cost(state["statements"])
    if turns := _recent_turns(work.earlier_turns, room // 8):
        state["earlier_turns"] = turns
        room -= cost(turns)

    observations = [*work.earlier_observations, *work.observations]
    observations = _with_each_script_once(observations)
    shown = [whole_entry(observation) for observation in observations]
    needed = cost(shown) if sum(len(o.output) for o in observations) < room * 4 else room + 1
    changes, saw_changes = _changes(work.changes, max(room // 2, room - needed))
    if changes:
        state["file_changes"] = changes
        room -= cost(changes)
    if observations and needed > room:
        shown = Excerpts(observations, room).choose(
            finder.text, "\n".join([work.request, *work.corrections])
        )
        omitted = count(shown.count({}), "observation")
        state["left_out"] = (
            f"Long outputs are cut to the passages that bear on the answer, with each cut marked. "
            f"Left out entirely: {omitted}."
        )
    older = len(work.earlier_observations)
    state["observations"] = [entry for entry in shown[older:] if entry]
    if older:
        state["earlier_observations"] = [entry for entry in shown[:older] if entry]
    return Evidence(work, state, saw_changes, statements)


def _statements(finder: StatementFinder, most: int, room: int) -> Statements:
    """In larger and larger groups, until they fit."""
    while cost((statements := finder.at_most(most)).numbered()) > room and most:
        most //= 2
    return statements


def _with_each_script_once(observations: Sequence[Observation]) -> list[Observation]:
    first_run: dict[str, int] = {}

    def once(text: str, number: int) -> str:
        first = first_run.setdefault(text, number)
        return text if first == number else f"[the same as in observation {first}]"

    return [
        replace(
            seen, scripts={path: once(text, seen.number) for path, text in seen.scripts.items()}
        )
        for seen in observations
    ]


def _recent_turns(turns: Sequence[tuple[str, str]], room: int) -> list[dict[str, str]]:
    kept: list[dict[str, str]] = []
    for request, answer in reversed(turns):
        turn = {"request": shorten(request, 2000), "answer": shorten(answer, 3000)}
        if (room := room - cost(turn)) < 0:
            break
        kept.insert(0, turn)
    return kept


def _changes(changes: Sequence[FileChange], room: int) -> tuple[list[dict[str, str]], bool]:
    entries, whole = [], all(change.whole for change in changes)
    for index, change in enumerate(sorted(changes, key=lambda change: len(change.diff))):
        entry = {"path": change.path, "action": change.action, "diff": change.diff}
        if change.moved_from:
            entry["from"] = change.moved_from
        if change.note:
            entry["note"] = change.note
        if cost(entry) > room - _NOTICE_TOKENS:
            whole = False
            start = change.diff[: max(room // (len(changes) - index) // 3, 0)]
            entry["diff"] = f"{start}\n[… the rest of this diff is left out …]"
        if (room := room - cost(entry)) < _NOTICE_TOKENS:
            entries.append({"left_out": count(len(changes) - index, "more changed file")})
            return entries, False
        entries.append(entry)
    return entries, whole
