"""Plans a run for each task, fault, repeat and arm, and makes those not yet on record."""

import time
from collections.abc import AsyncGenerator, Collection, Iterable, Sequence
from pathlib import Path

from engine.base.errors import ModelError, UsageError
from engine.base.files import typed_path
from engine.base.jsonl import JsonlFile
from engine.base.text import shorten
from engine.config.settings import Settings
from engine.judging.thresholds import fingerprint, lab_folder
from engine.lab.trials.arms import ARMS, open_arm
from engine.lab.trials.faults import FAULTS, NO_FAULT
from engine.lab.trials.one_run import make_run
from engine.lab.trials.records import MOST_RUNS, PlannedRun, TrialFile, TrialPlan, TrialRun
from engine.lab.trials.tasks import TrialTask
from engine.records.budget import Budget
from engine.records.runs import iso_time
from engine.runtime.services import Services
from engine.tools.arithmetic import calculate
from engine.tools.builtin import FILE_TOOLS
from engine.tools.tool import Tool

TOOLS = (*FILE_TOOLS, calculate)
"""None of these can leave the workspace. A shell could read the file of oracles."""

PLANNED_SETTINGS = {"reflection", "max_steps", "max_cost", "max_time", "max_repeats"}
MOST_OUTAGES = 3


class Trial:
    """Runs graded tasks through the whole loop under several arms, and records each run.

    The constructor checks everything, before any call is made or any file is written.

    Args:
        arms: Names from `ARMS`.
        faults: Names from `FAULTS`.
        path: The file of records. By default, one in the lab's folder, named after the plan.
        budget: Dollars for all the runs together. By default, one run's `max_cost`.
    """

    def __init__(
        self,
        services: Services,
        settings: Settings,
        tasks: Sequence[TrialTask],
        arms: Sequence[str],
        *,
        faults: Sequence[str] = (NO_FAULT,),
        repeats: int = 1,
        tools: Sequence[Tool] = TOOLS,
        path: Path | None = None,
        budget: float | None = None,
    ) -> None:
        arms, faults = known(arms, ARMS, "arm"), known(faults, FAULTS, "fault")
        self._services, self._tools = services, tools
        self.budget = Budget(settings.max_cost if budget is None else budget, "--budget")
        self._model = services.model(settings)
        self._tasks = {task.id: task for task in tasks}
        self._arms = {name: open_arm(name, services, settings) for name in arms}
        has_helper = any(arm.helper for arm in self._arms.values())
        self.plan = TrialPlan(
            model=self._model.name,
            settings=settings.model_dump(include=PLANNED_SETTINGS),
            arms={name: arm.description for name, arm in self._arms.items()},
            tasks={task.id: task.digest(with_helper=has_helper) for task in tasks},
            cells=_planned_runs(tasks, faults, repeats, arms),
        )
        name = f"trial-{fingerprint(self.plan.model_dump())}.jsonl"
        self.path = typed_path(path or lab_folder(services.home) / name)

    def remaining(self) -> list[PlannedRun]:
        return self._on_record().remaining if self.path.exists() else self.plan.cells

    async def runs(self) -> AsyncGenerator[TrialRun, None]:
        """Make the remaining runs, one at a time so that their times can be compared."""
        with JsonlFile(self.path).locked():
            if not self.path.exists():
                TrialFile.create(self.path, self.plan)
            records = self._on_record()
            outages = 0
            for cell in records.remaining:
                self.budget.check()
                record = await self._run(records, cell)
                yield record
                outages = 0 if record.measured else outages + 1
                if outages == MOST_OUTAGES:
                    raise ModelError(f"Stopped after {outages} outages in a row. {record.cause}")

    async def _run(self, records: TrialFile, cell: PlannedRun) -> TrialRun:
        arm = self._arms[cell.arm]
        # Loading a model is no part of a task's time.
        await self._model.prepare()
        for judge in filter(None, [*arm.judges, arm.helper]):
            await judge.capacity()
        number = max(records.runs, default=0) + 1
        started = TrialRun(number=number, cell=cell, started_at=iso_time(time.time()))
        records.add(started)
        record = await make_run(self._services, arm, self._tasks[cell.task], self._tools, started)
        records.add(record)
        self.budget.add(record.agent_usage + record.judge_usage)
        return record

    def _on_record(self) -> TrialFile:
        records = TrialFile.read(self.path)
        if changed := [name for name, value in self.plan if value != getattr(records.plan, name)]:
            what = {"cells": "runs"}.get(changed[0], changed[0])
            raise UsageError(
                f"{self.path} holds a trial that differs in its {what}. Record to another file."
            )
        return records


def known(names: Iterable[str], choices: Collection[str], noun: str) -> list[str]:
    """The names, each once, if every one is among the choices."""
    chosen = list(dict.fromkeys(names))
    unknown = [name for name in chosen if name not in choices]
    if unknown or not chosen:
        cause = f"There is no {noun} {shorten(unknown[0], 60)}" if chosen else f"No {noun} is named"
        raise UsageError(f"{cause}. Choose from: {shorten(', '.join(choices), 400)}.")
    return chosen


def _planned_runs(
    tasks: Sequence[TrialTask], faults: Sequence[str], repeats: int, arms: Sequence[str]
) -> list[PlannedRun]:
    """The arms take turns to go first, so that none gains more from a warm cache."""
    cases = [(task.id, fault) for task in tasks for fault in faults if FAULTS[fault].suits(task)]
    if not cases:
        raise UsageError("None of these faults suits any of these tasks. Choose others.")
    most = MOST_RUNS // (len(cases) * len(arms))
    if not 1 <= repeats <= most:
        raise UsageError(
            f"Repeats must be from 1 to {most:,}: a trial is {MOST_RUNS:,} runs at most."
        )
    return [
        PlannedRun(task, fault, repeat + 1, arms[(turn + repeat + place) % len(arms)])
        for repeat in range(repeats)
        for turn, (task, fault) in enumerate(cases)
        for place in range(len(arms))
    ]
