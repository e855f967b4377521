"""Makes one run of a trial, and grades it."""

import time
from collections.abc import Sequence
from typing import Any

from engine.lab.scratch_engine import ScratchEngine, scratch_engine
from engine.lab.trials.arms import Arm
from engine.lab.trials.faults import Saboteur
from engine.lab.trials.oracle import Work, complaints
from engine.lab.trials.records import Attempt, Record
from engine.lab.trials.tasks import Task
from engine.ledger.export import timeline_as_json
from engine.loop.hooks import Candidate
from engine.records import events
from engine.records.runs import Run
from engine.runtime.run_detail import RunDetail
from engine.runtime.services import Services
from engine.tools.tool import Tool


async def make_run(
    services: Services, arm: Arm, task: Task, tools: Sequence[Tool], started: Record
) -> Record:
    saboteur, offered = Saboteur(task, started.cell.fault), []

    async def note(candidate: Candidate) -> None:
        offered.append((candidate, Work.of(candidate.answer, scratch.engine.ownership.draft(run))))

    async with scratch_engine(
        arm.settings,
        services.model(arm.settings),
        arm.judges,
        saboteur.watch(tools),
        user_services=services,
        alter=saboteur.spoil,
        hooks=[note],
    ) as scratch:
        for path, text in task.files.items():
            (scratch.workspace / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch.workspace / path).write_bytes(text.encode())
        clock = time.perf_counter()
        run = scratch.engine.submit(task.prompt, scratch.workspace)
        run = await scratch.engine.work(run.id)
        seconds = time.perf_counter() - clock
        found = _findings(scratch, run, task, offered)
    return Record(**dict(started) | found | {"seconds": seconds, "injected": saboteur.injected})


def _findings(
    scratch: ScratchEngine, run: Run, task: Task, offered: Sequence[tuple[Candidate, Work]]
) -> dict[str, Any]:
    run_detail = RunDetail.load(scratch.engine.ledger, run.id)
    wrong = complaints(task, Work.of(run_detail.answer, scratch.engine.ownership.draft(run)))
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
            Attempt(
                answer=candidate.answer,
                diffs={change.path: change.diff for change in candidate.changes},
                outcome=candidate.verdict.outcome,
                judge=candidate.verdict.judge,
                escalated=candidate.verdict.attempt in escalated,
                complaints=complaints(task, work),
            )
            for candidate, work in offered
        ],
    }
