"""One attempt at one task, on the product's own loop, with a ledger in a scratch folder."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.base.errors import LimitReached, ModelError
from engine.config.settings import Settings
from engine.lab.scratch_engine import scratch_engine
from engine.lab.serve_learn.referee import MAX_STEPS, Referee
from engine.lab.serve_learn.scenario import Grade, Problem, Scenario
from engine.learning.record import EpisodeStep
from engine.records.model import Model
from engine.records.runs import Status
from engine.records.usage import Usage
from engine.scripted import ScriptedDecisions

_NO_LIMIT = 10**9


@dataclass(frozen=True)
class Episode:
    """How one attempt at a problem went: its steps, its usage and its grade."""

    steps: list[EpisodeStep]
    usage: Usage
    finished: bool
    grade: Grade

    @property
    def reward(self) -> float:
        return self.grade.reward


async def play(
    scenario: Scenario[Any], problem: Problem, model: Model, context: str, folder: Path
) -> Episode:
    """Play one problem. `folder` is for the scratch engine, and episodes may share it.

    The referee sets the limits and the scenario grades the result, so the judge passes all.
    """
    environment = await asyncio.to_thread(scenario.start, problem)
    referee = Referee(model, scenario.specs, environment)
    settings = Settings(
        reflection="off",
        max_steps=MAX_STEPS + 1,
        max_repeats=_NO_LIMIT,
        max_cost=_NO_LIMIT,
        max_time=_NO_LIMIT,
    )
    judge = ScriptedDecisions(["supported"]).judge()
    instructions = "\n\n".join(filter(None, [scenario.system_prompt, context]))
    async with scratch_engine(
        settings, referee, [judge], referee.tools, folder=folder, instructions=instructions
    ) as scratch:
        run = await scratch.engine.run(problem.instruction, scratch.workspace)
    if isinstance(scratch.model.failure, LimitReached):
        raise scratch.model.failure
    if run.status not in (Status.DELIVERED, Status.HELD):
        raise ModelError(run.cause) from scratch.model.failure
    grade = await asyncio.to_thread(environment.grade)
    return Episode(referee.steps, referee.usage, referee.finished, grade)
