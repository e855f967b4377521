"""The loop. Each pass does the next thing that the transcript lacks, so a resumed run needs no
code of its own.
"""

import asyncio
from collections.abc import Sequence

from engine.judging.verify import verdicts_in_turn
from engine.loop import hooks, policy
from engine.loop.active_run import ActiveRun
from engine.loop.asking import ModelCaller
from engine.loop.calls import run_next_calls
from engine.loop.cautions import find_cautions
from engine.loop.nested_rules import NestedRules
from engine.loop.reflection import Reflection
from engine.loop.repair import repair_request
from engine.records.cautions import Caution
from engine.records.events import FeedbackGiven, Judged, Progress
from engine.records.runs import FileChange
from engine.records.verdicts import Verdict
from engine.workspace.diff import describe
from engine.workspace.wrap_up import wrap_up


async def work_to_a_decision(
    active: ActiveRun, own_hooks: Sequence[hooks.Hook]
) -> tuple[hooks.Candidate, policy.Decision]:
    """Work until an answer is accepted or escalated."""
    transcript, caller, reflection = active.transcript, ModelCaller(active), Reflection(active)
    nested_rules = NestedRules(active)
    try:
        while True:
            if transcript.pending_calls:
                await run_next_calls(active)
                if not transcript.pending_calls:
                    await reflection.after_calls()
                continue
            await nested_rules.record_new()
            await active.read_inbox()
            if transcript.candidate is None:
                await caller.ask()
                continue
            await reflection.stop()
            candidate, decision = await _decide(active, transcript.candidate, own_hooks)
            if decision.action != "revise":
                return candidate, decision
            await active.record(FeedbackGiven(decision.reason, "repair"))
    finally:
        await reflection.stop()


async def _decide(
    active: ActiveRun, answer: str, own_hooks: Sequence[hooks.Hook]
) -> tuple[hooks.Candidate, policy.Decision]:
    transcript, draft = active.transcript, active.draft
    active.report(Progress(active.run.id, "judging"))
    wrap_up(draft)
    objections = await hooks.gather_evidence(active)
    changes = await asyncio.to_thread(describe, draft, active.redact)
    cautions = await find_cautions(active, changes)
    verdict = transcript.verdict or await _judge(active, changes, cautions)
    candidate = hooks.Candidate(active.run.request, answer, changes, verdict, cautions)
    objections += await hooks.objections(active, candidate, own_hooks)
    repair = repair_request(verdict, cautions, transcript.observations)
    return candidate, policy.post_verify(verdict, repair, transcript.repairs, objections)


async def _judge(
    active: ActiveRun, changes: Sequence[FileChange], cautions: Sequence[Caution]
) -> Verdict:
    transcript, cascade = active.transcript, active.cascade
    work, images = transcript.work_to_judge(changes, cautions), transcript.images()
    active.check_caps()
    attempt = transcript.attempts
    async for verdict in verdicts_in_turn(
        active.judge, cascade, work, active.redact, images, attempt
    ):
        await active.record(Judged(verdict))
        if not verdict.is_final:
            active.check_caps()
    return verdict
