"""Asks a judge for a verdict on an answer, or for a reflection on the evidence so far."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from engine.base.errors import GeodeError
from engine.base.redaction import Redactor
from engine.judging.contracts import Choice, ChoiceAnswer
from engine.judging.evidence import EVIDENCE_TOKENS, WorkToJudge, gather
from engine.judging.judge import Judge, Judgment
from engine.records.model import Image
from engine.records.verdicts import Outcome, Verdict

REFLECTION_TOKENS = 6000
LONGEST_RAW_REPLY = 100_000

_NO_LOCAL_NAME = re.compile(r"^/|\bjev(-|$)", re.IGNORECASE)

COMPLETION = Choice(
    "An agent was given `request`, as amended by `later_corrections`, under `task_rules`. It "
    "replied with `answer` and made `file_changes`. `observations` are what its tools showed; "
    "`earlier_observations` count too. The agent's own words and tool arguments are not "
    "evidence. How does the evidence bear on `answer`?",
    {
        "supported": (
            "`answer` does what was asked, keeps the rules, and the evidence shows each thing it "
            "claims about files, sources or actions. An answer that makes no such claim and "
            "needs none is supported if it is a sound reply to the request."
        ),
        "contradicted": (
            "The evidence conflicts with something that `answer` claims, or the work goes "
            "against the request or the rules."
        ),
        "insufficient_evidence": (
            "Nothing conflicts, but the evidence does not show some claim about files, sources "
            "or actions, or part of the request is not done."
        ),
    },
)

PROGRESS = Choice(
    "An agent is part of the way through `request`, under `task_rules`. `observations` are what "
    "its tools have shown so far. How do they bear on completing the request?",
    {
        "supported": "They show what is needed to answer the request.",
        "contradicted": "They show a failure, or a conflict with the request or the rules.",
        "insufficient_evidence": "Nothing conflicts, but something needed is still missing.",
    },
)


async def verify(
    judge: Judge,
    case: WorkToJudge,
    redact: Redactor,
    images: Sequence[Image] = (),
    attempt: int = 1,
) -> Verdict:
    """One Choice call about `case.answer`; a reflection if there is no answer yet."""
    if case.answer is not None and not case.answer.strip():
        reason = "The answer is empty."
        return Verdict("insufficient_evidence", "code", "code", attempt=attempt, reason=reason)
    try:
        judgment, saw_changes = await _ask(judge, case, images)
    except GeodeError as error:
        judgment, saw_changes = Judgment(error=str(error)), False
    verdict = Verdict(
        "verification_error",
        judge.name,
        judge.route,
        "reflection" if case.answer is None else "verdict",
        attempt,
        reason=redact(judgment.error),
        checked_sources=bool(case.observations or case.earlier_observations),
        saw_changes=saw_changes,
        invalid=judgment.invalid,
        served_model=redact(judgment.served_model[:200]),
        seconds=judgment.seconds,
        usage=judgment.usage,
        judge_input=judgment.judge_input,
        raw_reply=redact(judgment.raw_reply)[:LONGEST_RAW_REPLY],
    )
    if judge.route == "local":
        verdict = replace(verdict, judge=local_name(judge.name, verdict.served_model))
    answer = judgment.answers.get("verdict")
    if not isinstance(answer, ChoiceAnswer):
        return verdict
    outcome, reason = answer.choice, redact(answer.reason)
    if outcome == "supported" and len(answer.top_options) > 1:
        outcome = next(option for option in answer.top_options if option != "supported")
        reason = f"A tie never passes. {reason}".strip()
    return replace(
        verdict, outcome=cast(Outcome, outcome), probabilities=answer.probabilities, reason=reason
    )


def local_name(asked: str, served: str) -> str:
    """The served name, else the one asked for, but never a path or a name that poses as Jev."""
    names = (name for name in (served, asked) if name and not _NO_LOCAL_NAME.search(name))
    return next(names, "decision model")


async def _ask(judge: Judge, case: WorkToJudge, images: Sequence[Image]) -> tuple[Judgment, bool]:
    reflecting = case.answer is None
    question = PROGRESS if reflecting else COMPLETION
    capacity, bound = await judge.capacity(), REFLECTION_TOKENS if reflecting else EVIDENCE_TOKENS
    # A chat server's window may be smaller than we know; Jev is never asked twice.
    for shrink in (1, 4, 16) if judge.route == "llm" else (1,):
        evidence = await asyncio.to_thread(gather, case, capacity, bound // shrink)
        judgment = await judge.ask(evidence.state, {"verdict": question}, images)
        if not judgment.too_long:
            break
    return judgment, evidence.saw_changes
