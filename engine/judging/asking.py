"""Puts evidence to a judge, in the way that suits its kind, and brings back verdict and details."""

import asyncio
from collections.abc import Sequence
from typing import Any

from engine.judging.contracts import Choice
from engine.judging.detail_questions import DetailQuestions
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.judging.llm_judge import BriefedChoice
from engine.judging.questions import (
    COMPLETION_QUESTION,
    MARKING,
    PROGRESS_QUESTION,
    VERDICT_QUESTION,
    field_guide,
)
from engine.records.model import Image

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


async def _ask_for_details(judge: Judge, state: JudgedState, images: Sequence[Image]) -> Judgment:
    asked = DetailQuestions(state)
    details = await judge.ask(_with_guide(state), asked.questions, images)
    details.marks = asked.marks(details.answers)
    return details
