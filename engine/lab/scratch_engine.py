"""The real engine, with its records kept apart from the working ledger."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.base.errors import ContextOverflow, ModelError
from engine.base.home import Home
from engine.config.settings import Settings
from engine.core import Engine
from engine.judging.contracts import Answer, Questions
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.loop.hooks import Hook
from engine.records.model import Image, Model, ModelRequest, OnText, Reply
from engine.records.runs import Run, Status
from engine.runtime.services import Services
from engine.tools.tool import Tool

MEASURING = {"review": "failures", "learning": False, "hooks": {}, "mcp": {}}
"""Nobody is there to review, and nothing of the user's own may help or hinder the agent."""


def judges_for(services: Services, settings: Settings) -> list[Judge]:
    """The judges that the settings ask for, the first to be asked first, and never a stand-in."""
    wanted = ["jev", "llm"] if settings.judgment_engine == "cascade" else [settings.judgment_engine]
    judges = [services.exact_judge(settings.changed(judgment_engine=kind)) for kind in wanted]
    services.cascade(settings)  # refuses a cascade that has no frozen threshold
    return judges


class _WatchedModel(Model):
    def __init__(self, model: Model, alter: Callable[[Reply], Reply]) -> None:
        self.name, self.vision = model.name, model.vision
        self.is_down = False
        self._model = model
        self._alter = alter

    async def prepare(self) -> None:
        self.is_down = True
        await self._model.prepare()
        self.is_down, self.context_window = False, self._model.context_window

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        self.is_down = False
        try:
            return self._alter(await self._model.complete(request, on_text))
        except ModelError as error:
            self.is_down = not isinstance(error, ContextOverflow)
            raise


class _WatchedJudge(Judge):
    def __init__(self, judge: Judge, outages: list[str]) -> None:
        self.name, self.route = judge.name, judge.route
        self._judge = judge
        self._outages = outages

    async def capacity(self) -> int:
        try:
            return await self._judge.capacity()
        except ModelError as error:
            self._outages.append(str(error))
            raise

    async def ask(
        self, state: JudgedState, questions: Questions, images: Sequence[Image] = ()
    ) -> Judgment:
        judgment = await self._judge.ask(state, questions, images)
        if judgment.error and not (judgment.invalid or judgment.too_long):
            self._outages.append(judgment.error)
        return judgment

    async def exchange(
        self, state: JudgedState, questions: Questions, images: Sequence[Image], record: Judgment
    ) -> dict[str, Answer]:
        return await self._judge.exchange(state, questions, images, record)


@dataclass(frozen=True)
class Scratch:
    engine: Engine
    workspace: Path
    model: _WatchedModel
    judge_outages: list[str]

    def had_outage(self, run: Run) -> bool:
        """Whether a server's failure ended the run, which then says nothing of agent or judge."""
        if run.status is Status.FAILED:
            return self.model.is_down
        causes = map(self.engine.redact, self.judge_outages)
        return run.status is Status.HELD and bool(run.verdict and run.verdict.reason in causes)


@asynccontextmanager
async def scratch_engine(
    services: Services,
    settings: Settings,
    judges: Sequence[Judge],
    tools: Sequence[Tool],
    *,
    alter: Callable[[Reply], Reply] = lambda reply: reply,
    hooks: Sequence[Hook] = (),
    instructions: str | None = None,
) -> AsyncIterator[Scratch]:
    """An engine on an empty home and workspace, which are deleted afterwards.

    `services` belongs to the user's real home, and goes on owning the model and the judges.
    """
    model, outages = _WatchedModel(services.model(settings), alter), list[str]()
    with TemporaryDirectory(prefix="geode-tui-trial-") as folder:
        (workspace := Path(folder).resolve() / "workspace").mkdir()
        async with Engine(
            settings.changed(**MEASURING),
            home=Home.at(Path(folder, "home")),
            model=model,
            judge=[_WatchedJudge(judge, outages) for judge in judges],
            tools=tools,
            hooks=hooks,
            instructions=instructions,
        ) as engine:
            engine.services.home = services.home  # where the cascade's threshold is frozen
            engine.redact.learn(services.secrets(settings))
            yield Scratch(engine, workspace, model, outages)
