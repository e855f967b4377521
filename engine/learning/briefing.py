"""What a run is told of earlier reviews: the corrections first, then what the method chooses."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from engine.base.errors import UsageError
from engine.base.likeness import likeness, words_of
from engine.base.redaction import Redactor
from engine.base.text import count, estimate_tokens, shorten, well_formed
from engine.config.providers import LOCAL
from engine.config.settings import Settings
from engine.learning.baselines import Oracle
from engine.learning.lessons import CANDIDATES, Lessons
from engine.learning.loading import blamed_on, load_method
from engine.learning.method import EpisodeResult, Method, Task, stamp
from engine.learning.record import EpisodeStep, write_record
from engine.ledger.ledger import Ledger
from engine.records.cases import NO_ROOM, Case
from engine.records.events import Briefed
from engine.records.runs import Run

SHARE_OF_WINDOW = 1 / 8
MOST_TOKENS = 3000
MOST_STANDING = 200
"""More than `MOST_TOKENS` can hold, so it is the room that decides."""
CLOSELY_ALIKE = 0.6
FEWEST_TELLING_WORDS = 4
"""A follow-up with fewer, such as "try again", says too little to be like another task."""
MOST_FOR_OTHER_METHODS = 1000
MOST_TITLES = 8

_CORRECTIONS = (
    "# Reviewers' corrections\n"
    "From earlier tasks in this folder, oldest first. A standing one holds for every task that it "
    "can apply to. Any other was about its own task: follow it only if it fits this one. "
    "A later one overrides an earlier one, and the request overrides both. None is evidence."
)
_NOT_EVIDENCE = "Earlier answers are no evidence: check each fact again."
_CUT = "\n[The rest did not fit.]"


def with_cases(
    ledger: Ledger, run: Run, settings: Settings, briefing: Briefed, window: int, redact: Redactor
) -> Briefed:
    method = load_method(settings.learning_method)
    if isinstance(method, Oracle):
        raise UsageError("Oracle needs a benchmark's secret policy. Set another learning_method.")
    if settings.judgment_engine != "llm" and settings.jev_provider == LOCAL.name:
        window = min(window, settings.jev_context_window)  # the judge reads the corrections too
    room = min(int(window * SHARE_OF_WINDOW), MOST_TOKENS)
    cases = ledger.cases.of(run.workspace)

    def others(found: Iterable[Case]) -> list[Case]:
        return [case for case in found if case.run_id != run.id and method.learns]

    corrected = others(cases.like(run.request, CANDIDATES, corrections=True))
    in_thread = others(cases.corrections_on([earlier.id for earlier in ledger.ancestors(run)]))
    standing = cases.standing(MOST_STANDING)
    given, left_out = _choose(others(standing), in_thread + _closely_alike(run, corrected), room)
    if method.learns and len(standing) == MOST_STANDING:
        left_out += cases.count_standing() - MOST_STANDING
    corrections = _section(given)
    room -= estimate_tokens(f"{corrections}\n\n{_NOT_EVIDENCE}")
    if type(method) is Lessons:  # it would pass over the rest, so they are not even read
        plain = others(cases.like(run.request, CANDIDATES // 2, corrections=False))
        method.token_cap, known = room, corrected[: CANDIDATES // 2] + plain
    else:
        known = others(cases.latest(MOST_FOR_OTHER_METHODS))
    with blamed_on(settings.learning_method):
        context, titles = _consult(method, known, run, room, redact)
    return replace(
        briefing,
        lessons=_section([case for case in given if case.note or case.accepted_lesson]),
        past_cases="\n\n".join(filter(None, [corrections, context, context and _NOT_EVIDENCE])),
        case_titles=_abridged([*(case.title for case in reversed(given)), *titles], left_out),
    )


def _abridged(titles: Iterable[str], left_out: int) -> tuple[str, ...]:
    shown = list(dict.fromkeys(titles))
    if len(shown) > MOST_TITLES + 1:
        shown[MOST_TITLES:] = [f"and {len(shown) - MOST_TITLES} more, which the timeline shows"]
    if left_out:
        shown.append(f"{NO_ROOM} {count(left_out, 'correction')}")
    return tuple(shown)


def _closely_alike(run: Run, cases: Iterable[Case]) -> list[Case]:
    words = words_of(run.request)
    if run.parent_id and len(words) < FEWEST_TELLING_WORDS:
        return []
    return [case for case in cases if likeness(words, words_of(case.task)) >= CLOSELY_ALIKE]


def _choose(standing: Sequence[Case], related: Sequence[Case], room: int) -> tuple[list[Case], int]:
    """The corrections that fit, and how many do not. None is ever shortened.

    Standing and related ones take turns, so that neither kind crowds out the other.
    """
    pressing = [case for pair in zip_longest(standing, related) for case in pair if case]
    room -= estimate_tokens(_CORRECTIONS)
    chosen: dict[str, Case] = {}
    left_out: set[str] = set()
    for case in pressing:
        if (said := _gist(case)) in chosen:
            chosen[said] = max(chosen[said], case, key=lambda same: (same.standing, same.id))
        elif (tokens := estimate_tokens(f"{_line(case)}\n") + 1) <= room:
            chosen[said], room = case, room - tokens
        else:
            left_out.add(said)
    return sorted(chosen.values(), key=lambda case: case.id), len(left_out - chosen.keys())


def _gist(case: Case) -> str:
    return " ".join(case.correction.casefold().split()).rstrip(".!")


def _line(case: Case) -> str:
    if case.standing and case.accepted_lesson:
        return f"- Standing: {case.accepted_lesson}"
    lead = "Standing, from" if case.standing else "On"
    return f"- {lead} “{shorten(case.task, 50)}”: {_said(case)}"


def _said(case: Case) -> str:
    edit = f"the reviewer {case.edit}" if case.edit else ""
    return case.accepted_lesson or case.note or edit


def _section(cases: Sequence[Case]) -> str:
    return "\n".join([_CORRECTIONS, *map(_line, cases)]) if cases else ""


def _consult(
    method: Method, known: Sequence[Case], run: Run, room: int, redact: Redactor
) -> tuple[str, list[str]]:
    """Teach a method the cases, oldest first, and ask it for context."""
    # An answer that was right and just unwanted neither worked nor failed.
    history = [case for case in known if case.answer and case.outcome != "unwanted"]
    history.sort(key=lambda case: case.id)
    method.setup({"meta": {"scenario": "daily", "domain": run.workspace}})
    results = [as_episode(case) for case in history]
    block = len(results) if type(method) is Lessons else method.block_size
    for start in range(0, len(results), block or 1):
        method.update(results[start : start + block])
    task = Task(run.id, "", stamp(run.request, history[-1].id + 1 if history else 1))
    whole = well_formed(method.context(task, "serving", 0)).strip()
    if type(method) is not Lessons:  # cases are redacted already, and a user's text may not be
        whole = redact(whole)
    if not (context := _cut(whole, room)):
        return "", []
    by_id = {case.id: case for case in history}
    shown = method.row_extra(task, "serving", 0).get("retrieved_timestamps", ())
    titles = [by_id[timestamp].title for timestamp in shown if timestamp in by_id]
    if context != whole or not titles:
        titles = [f"what {method.name} chose{'' if context == whole else ', cut to fit'}"]
    return context, titles


def as_episode(case: Case) -> EpisodeResult:
    """A case in the form that a method learns from."""
    instruction, reward = stamp(case.task, case.id), float(case.worked)
    review = f"Review: {case.outcome}. {_said(case)}".strip()
    steps = [EpisodeStep("finish", "finish", {"answer": case.answer}, review)]
    record = write_record(instruction, steps, reward)
    return EpisodeResult(case.run_id, instruction, case.id, reward, record)


def _cut(text: str, room: int) -> str:
    if estimate_tokens(text) <= room:
        return text
    while text and estimate_tokens(text + _CUT) > room:
        text = text[: min(len(text) * 9 // 10, max(room, 0) * 4)]
    return text and text + _CUT
