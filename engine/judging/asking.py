"""Puts evidence to a judge, in the way that suits its kind, and brings back verdict and details."""

import asyncio
from collections.abc import Sequence
from typing import Any

from engine.base.text import shorten
from engine.judging.contracts import Choice, ChoiceAnswer, Question
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.judging.llm_judge import BriefedChoice
from engine.judging.questions import (
    COMPLETION_QUESTION,
    MARKING,
    PROGRESS_QUESTION,
    VERDICT_QUESTION,
    field_guide,
    mark_question,
    source_question,
)
from engine.records.model import Image

MOST_DECIDED_STATEMENTS = 24
"""Each takes two questions, and every server of decision models takes 64 in a call."""
MOST_SOURCES = 16
"""The more options there are, the more often Jev's rounded table fails to sum to 1."""
SHORTEST_WAIT_FOR_DETAILS = 2.0
GUIDE_FIELD = "meaning_of_each_field"


async def ask_for_reflection(judge: Judge, state: JudgedState, images: Sequence[Image]) -> Judgment:
    if judge.route == "llm":
        return await judge.ask(state, {"verdict": _briefed(PROGRESS_QUESTION, state)}, images)
    return await judge.ask(_with_guide(state), {"verdict": PROGRESS_QUESTION}, images)


async def ask_for_verdict(
    judge: Judge, state: JudgedState, images: Sequence[Image], *, with_details: bool = True
) -> Judgment:
    """The answer `verdict`; and, as far as the judge gave them, `completion` and the marks.

    `with_details` says whether a decision model gets a second call for those.
    """
    if judge.route == "llm":
        verdict = _briefed(VERDICT_QUESTION, state)
        questions = {"verdict": verdict, "completion": COMPLETION_QUESTION}
        return await judge.ask(state, questions, images)

    if not with_details:
        return await _ask_for_verdict_alone(judge, state, images)
    asking_details = asyncio.create_task(_ask_for_details(judge, state, images))
    try:
        judgment = await _ask_for_verdict_alone(judge, state, images)
        patience = 0 if judgment.error else max(judgment.seconds, SHORTEST_WAIT_FOR_DETAILS)
        await asyncio.wait([asking_details], timeout=patience)
    finally:
        is_late = asking_details.cancel()
    if is_late:
        await asyncio.wait([asking_details])
        judgment.details_error = "They took too long."
        return judgment
    details = asking_details.result()
    judgment.usage += details.usage
    judgment.details_error, judgment.marks = details.error, details.marks
    if "completion" in details.answers and not judgment.error:
        judgment.answers["completion"] = details.answers["completion"]
    return judgment


async def _ask_for_verdict_alone(
    judge: Judge, state: JudgedState, images: Sequence[Image]
) -> Judgment:
    """Whatever else a decision model reads can sway it."""
    plain = {name: value for name, value in state.items() if name != "statements"}
    return await judge.ask(_with_guide(plain), {"verdict": VERDICT_QUESTION}, images)


def _briefed(question: Choice, state: JudgedState) -> BriefedChoice:
    return BriefedChoice(
        question.instructions,
        question.options,
        field_guide=field_guide(state),
        marking=MARKING if "statements" in state else "",
    )


def _with_guide(state: JudgedState) -> dict[str, Any]:
    """A decision model has no prompt but its questions, so the guide goes in the state."""
    return {GUIDE_FIELD: field_guide(state), **state}


def detail_questions(state: JudgedState) -> dict[str, Question]:
    """What a decision model is asked in its second call."""
    sources = {name: description for name, (_, description) in _sources(state).items()}
    questions: dict[str, Question] = {"completion": COMPLETION_QUESTION}
    for number, text in state.get("statements", {}).items():
        questions[f"mark_{number}"] = mark_question(text)
        if len(sources) > 1:
            questions[f"source_{number}"] = source_question(number, sources)
    return questions


async def _ask_for_details(judge: Judge, state: JudgedState, images: Sequence[Image]) -> Judgment:
    details = await judge.ask(_with_guide(state), detail_questions(state), images)
    sources = _sources(state)
    marks = []
    for number in state.get("statements", ()):
        source = only_choice(details.answers.get(f"source_{number}"))
        if len(sources) == 1:
            [source] = sources
        marks.append(
            {
                "statement": number,
                "mark": only_choice(details.answers.get(f"mark_{number}")),
                "observations": [sources[source][0]] if source else [],
            }
        )
    details.marks = marks
    return details


def _sources(state: JudgedState) -> dict[str, tuple[int | str, str]]:
    """What a decision model may cite: by its option's name, the citation and its description."""
    sources: dict[str, tuple[int | str, str]] = {}
    for number, change in enumerate(state.get("file_changes", ())[: MOST_SOURCES // 4], 1):
        if path := change.get("path"):
            sources[f"change_{number}"] = path, shorten(path, 50)
    calls = [*state.get("earlier_observations", ()), *state.get("observations", ())]
    longest_first = sorted(calls, key=lambda call: -len(call["output"]))
    for call in sorted(longest_first[: MOST_SOURCES - len(sources)], key=lambda c: c["number"]):
        sources[f"observation_{call['number']}"] = call["number"], call["tool"]
    return sources


def only_choice(answer: object) -> str | None:
    """What was chosen, unless there was no answer or a tie."""
    if isinstance(answer, ChoiceAnswer) and len(answer.top_options) == 1:
        return answer.choice
    return None
