"""Makes one run of a trial, and grades it."""

import time
from collections.abc import Sequence
from typing import Any

from engine.lab.scratch_engine import ScratchEngine, scratch_engine
from engine.lab.trials.arms import Arm
from engine.lab.trials.faults import FaultInjector
from engine.lab.trials.intent_helper import read_request
from engine.lab.trials.oracle import Submission, complaints
from engine.lab.trials.records import GradedAnswer, TrialRun
from engine.lab.trials.tasks import TrialTask
from engine.ledger.export import timeline_as_json
from engine.loop.hooks import Candidate
from engine.records import events
from engine.records.runs import Run
from engine.runtime.run_detail import RunDetail
from engine.runtime.services import Services
from engine.tools.tool import Tool


async def make_run(
    services: Services, arm: Arm, task: TrialTask, tools: Sequence[Tool], started: TrialRun
) -> TrialRun:
    injector = FaultInjector(task, started.cell.fault)
    offered: list[tuple[Candidate, Submission]] = []

    async def note(candidate: Candidate) -> None:
        draft = scratch.engine.ownership.draft(run)
        offered.append((candidate, Submission.of(candidate.answer, draft)))

    async with scratch_engine(
        arm.settings,
        services.model(arm.settings),
        arm.judges,
        injector.watch(tools),
        user_services=services,
        alter=injector.spoil,
        hooks=[note],
    ) as scratch:
        for path, text in task.files.items():
            (scratch.workspace / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch.workspace / path).write_bytes(text.encode())
        clock = time.perf_counter()
        redact = scratch.engine.redact
        reading = await read_request(arm.helper, arm.settings, task, redact) if arm.helper else None
        if reading and reading.outage:
            lost = {"ending": "outage", "cause": reading.outage, "judge_usage": reading.usage}
            return started.model_copy(update=lost)
        run = scratch.engine.submit(task.prompt, scratch.workspace)
        if reading:
            reading.hand_over(scratch.engine.ledger, run.id)
        run = await scratch.engine.work(run.id)
        while run.permission:  # nobody is there to allow a read outside the task's folder
            run = await scratch.engine.work(scratch.engine.queue.answer(run.id, "deny").id)
        seconds = time.perf_counter() - clock
        found = _findings(scratch, run, task, offered)
    if reading:
        found |= {"helper": reading.answers, "helper_right": reading.is_right(task)}
    return TrialRun(**dict(started) | found | {"seconds": seconds, "injected": injector.injected})


def _findings(
    scratch: ScratchEngine,
    run: Run,
    task: TrialTask,
    offered: Sequence[tuple[Candidate, Submission]],
) -> dict[str, Any]:
    run_detail = RunDetail.load(scratch.engine.ledger, run.id)
    ownership = scratch.engine.ownership
    files = ownership.real_folder(scratch.workspace) if run.delivered_at else ownership.draft(run)
    wrong = complaints(task, Submission.of(run_detail.answer, files))
    escalated = {
        verdict.attempt for verdict in run_detail.verdicts if verdict.purpose == "escalated"
    }
    happened = [item.event for item in run_detail.timeline]
    ending = run.status.value if run.status in ("held", "delivered") else "failed"
    return {
        "ending": "outage" if scratch.had_outage(run) else ending,
        "cause": run.cause,
        "correct": not wrong,
        "complaints": wrong,
        "passed": bool(run.verdict and run.verdict.passed),
        "repairs": sum(
            isinstance(event, events.FeedbackGiven) and event.purpose == "repair"
            for event in happened
        ),
        "agent_usage": run.agent_usage,
        "judge_usage": run.judge_usage,
        "timeline": [
            # A provider's sealed reasoning is of no use afterwards, and cannot be redacted.
            {name: value for name, value in item.items() if name != "reasoning"}
            for item in timeline_as_json(run_detail.timeline)
        ],
        "attempts": [
            GradedAnswer(
                answer=candidate.answer,
                diffs={change.path: change.diff for change in candidate.changes},
                outcome=candidate.verdict.outcome,
                judge=candidate.verdict.judge,
                escalated=candidate.verdict.attempt in escalated,
                complaints=complaints(task, submission),
            )
            for candidate, submission in offered
        ],
    }
