"""One attempt at one task, on the product's own loop, with a ledger in a scratch folder."""

from dataclasses import dataclass
from pathlib import Path

from engine.base.errors import LimitReached, ModelError
from engine.base.home import Home
from engine.config.settings import Settings
from engine.core import Engine
from engine.lab.serve_learn.dataset import Problem, Scenario
from engine.lab.serve_learn.referee import MAX_STEPS, Referee
from engine.learning.record import Step
from engine.records.model import Model
from engine.records.runs import Status
from engine.records.usage import Usage
from engine.scripted import ScriptedDecisions

_NO_LIMIT = 10**9


@dataclass(frozen=True)
class Episode:
    steps: list[Step]
    usage: Usage
    finished: bool
    reward: float


async def play(
    scenario: Scenario, problem: Problem, model: Model, context: str, scratch: Path
) -> Episode:
    """The referee sets the limits and the world is the grader, so the judge passes everything."""
    bank = scenario.bank(problem)
    referee = Referee(model, scenario.specs, bank)
    settings = Settings(
        learning=False,
        reflection="off",
        review="failures",
        max_steps=MAX_STEPS + 1,
        max_repeats=_NO_LIMIT,
        max_cost=_NO_LIMIT,
        max_time=_NO_LIMIT,
    )
    (workspace := scratch / "empty").mkdir(exist_ok=True)
    async with Engine(
        settings,
        home=Home.at(scratch / "home"),
        model=referee,
        judge=ScriptedDecisions(["supported"]).judge(),
        tools=referee.tools,
        instructions="\n\n".join(filter(None, [scenario.system_prompt, context])),
    ) as engine:
        run = await engine.run(problem.instruction, workspace)
    if isinstance(referee.failure, LimitReached):
        raise referee.failure
    if run.status not in (Status.DELIVERED, Status.HELD):
        raise ModelError(run.cause) from referee.failure
    solved = referee.finished and bank.cases == scenario.solved(problem).cases
    return Episode(referee.steps, referee.usage, referee.finished, float(solved))
