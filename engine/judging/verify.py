"""Asks a judge for a verdict on an answer, or for a reflection on the evidence so far."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from typing import cast

from engine.base.errors import GeodeError
from engine.base.redaction import Redactor
from engine.base.text import count
from engine.config.providers import LOCAL
from engine.judging.asking import ask_for_reflection, ask_for_verdict
from engine.judging.claims import check_claims
from engine.judging.contracts import ChoiceAnswer, only_choice
from engine.judging.detail_questions import MOST_DECIDED_STATEMENTS
from engine.judging.evidence import EVIDENCE_TOKENS, MOST_STATEMENTS, Evidence, WorkToJudge, gather
from engine.judging.judge import Cascade, Judge, Judgment
from engine.judging.route import UNNAMED_MODEL
from engine.judging.statements import Statements
from engine.records.claims import Claim
from engine.records.model import Image
from engine.records.verdicts import Completion, Outcome, Verdict

REFLECTION_TOKENS = 6000
LONGEST_RAW_REPLY = 100_000

_NO_LOCAL_NAME = re.compile(r"^/|\bjev(-|$)", re.IGNORECASE)


async def verify(
    judge: Judge,
    work: WorkToJudge,
    redact: Redactor,
    images: Sequence[Image] = (),
    attempt: int = 1,
) -> Verdict:
    """The verdict on `work.answer`, or a reflection if there is no answer yet."""
    if work.answer is not None and not work.answer.strip():
        reason = "The answer is empty."
        return Verdict("insufficient_evidence", "code", "code", attempt=attempt, reason=reason)
    try:
        judgment, evidence = await _ask(judge, work, images)
    except GeodeError as error:
        judgment, evidence = Judgment(error=str(error)), Evidence(work, {}, False, Statements())
    return replace(read_verdict(judge, judgment, evidence, redact), attempt=attempt)


async def verdicts_in_turn(
    judge: Judge,
    cascade: Cascade | None,
    work: WorkToJudge,
    redact: Redactor,
    images: Sequence[Image],
    attempt: int,
) -> AsyncIterator[Verdict]:
    """The verdict that counts, after the one that a cascade escalated if there is one."""
    verdict = await verify(judge, work, redact, images, attempt)
    verdict = replace(verdict, in_cascade=cascade is not None)
    # An error has no table, so a failed call holds the answer and is not passed on.
    if cascade and verdict.probabilities and not cascade.stands(verdict.probabilities):
        yield replace(verdict, purpose="escalated")
        verdict = await verify(cascade.llm, work, redact, images, attempt)
    yield verdict


def read_verdict(judge: Judge, judgment: Judgment, evidence: Evidence, redact: Redactor) -> Verdict:
    """What a judge's reply amounts to, once its details have been checked."""
    work = evidence.work
    verdict = Verdict(
        "verification_error",
        judge.name,
        judge.route,
        "reflection" if work.answer is None else "verdict",
        reason=redact(judgment.error),
        checked_sources=bool(work.observations or work.earlier_observations),
        saw_changes=evidence.saw_changes,
        invalid=judgment.invalid,
        served_model=redact(judgment.served_model[:200]),
        seconds=judgment.seconds,
        usage=judgment.usage,
        judge_input=judgment.judge_input,
        raw_reply=redact(judgment.raw_reply)[:LONGEST_RAW_REPLY],
    )
    if judge.route == LOCAL.name:
        verdict = replace(verdict, judge=local_name(judge.name, verdict.served_model))
    answer = judgment.answers.get("verdict")
    if not isinstance(answer, ChoiceAnswer):
        return verdict
    outcome, reason = answer.choice, redact(answer.reason)
    if outcome == "supported" and len(answer.top_options) > 1:
        outcome = next(option for option in answer.top_options if option != "supported")
        reason = f"A tie never passes. {reason}".strip()
    claims = check_claims(judgment.marks, evidence)
    lost = judgment.details_error and f"The judge gave no details. {judgment.details_error}"
    verdict = replace(
        verdict,
        outcome=cast(Outcome, outcome),
        probabilities=answer.probabilities,
        reason=reason,
        completion=cast(Completion | None, only_choice(judgment.answers.get("completion"))),
        claims=claims,
        details_note=redact(lost) or _coverage(evidence.statements, claims),
    )
    # A decision model's details never block: in the GEODE study, its doubts about single points
    # held back every right answer.
    return _held_to_its_details(verdict, judgment, redact) if verdict.stated else verdict


def _coverage(statements: Statements, claims: Sequence[Claim]) -> str:
    """A reviewer can see which parts of the answer have no mark, but not so in a long report."""
    unmarked = {*statements.items} - {claim.statement for claim in claims}
    in_reports = sum(statement.file is not None for statement in unmarked)
    if not in_reports:
        return statements.note
    missed = f"The judge did not mark {count(in_reports, 'statement')} in the changed files."
    return f"{statements.note} {missed}".strip()


def _held_to_its_details(verdict: Verdict, judgment: Judgment, redact: Redactor) -> Verdict:
    """An LLM judge cannot pass an answer that it has itself shown to be false or unfinished."""
    if not verdict.passed:
        return verdict
    if any(claim.mark == "contradicted" and claim.quote for claim in verdict.claims):
        reason = f"The judge quoted evidence against a statement. {verdict.reason}"
        return replace(verdict, outcome="contradicted", reason=reason.strip())
    if verdict.completion == "unfinished":
        reason = f"The work is unfinished. {redact(judgment.answers['completion'].reason)}"
        return replace(verdict, outcome="insufficient_evidence", reason=reason.strip())
    return verdict


def local_name(asked: str, served: str) -> str:
    """The served name, else the one asked for, but never a path or a name that poses as Jev."""
    names = (name for name in (served, asked) if name and not _NO_LOCAL_NAME.search(name))
    return next(names, UNNAMED_MODEL)


async def _ask(
    judge: Judge, work: WorkToJudge, images: Sequence[Image]
) -> tuple[Judgment, Evidence]:
    is_reflection = work.answer is None
    ask = ask_for_reflection if is_reflection else ask_for_verdict
    bound = REFLECTION_TOKENS if is_reflection else EVIDENCE_TOKENS
    capacity = await judge.capacity()
    is_llm = judge.route == "llm"
    most_statements = MOST_STATEMENTS if is_llm else MOST_DECIDED_STATEMENTS
    # A chat server's window may be smaller than we know; Jev is never asked twice.
    for shrink in (1, 4, 16) if is_llm else (1,):
        evidence = await asyncio.to_thread(gather, work, capacity, bound // shrink, most_statements)
        judgment = await ask(judge, evidence.state, images)
        if not judgment.too_long:
            break
    return judgment, evidence
