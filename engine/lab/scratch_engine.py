"""The real engine on a throwaway home, for trials, Harbor and ServeLearnBench."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.base.errors import ContextOverflow, ModelError
from engine.base.home import Home
from engine.config.settings import Settings
from engine.core import Engine
from engine.judging.contracts import Answer, Questions
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.judging.thresholds import frozen_threshold
from engine.loop.hooks import Hook
from engine.records.model import Image, Model, ModelRequest, OnText, Reply
from engine.records.runs import Run, Status
from engine.runtime.services import Services
from engine.tools.tool import Tool

MEASURING = {"review": "failures", "learning": False, "hooks": {}, "mcp": {}}
"""Nobody is there to review, and nothing of the user's own may help or hinder the agent."""


def judges_for(services: Services, settings: Settings) -> list[Judge]:
    """The judges that the settings name, in the order they are asked. None is a stand-in."""
    wanted = ["jev", "llm"] if settings.judgment_engine == "cascade" else [settings.judgment_engine]
    judges = [services.exact_judge(settings.changed(judgment_engine=kind)) for kind in wanted]
    if settings.judgment_engine == "cascade":
        frozen_threshold(services.home, judges[0].name)  # which refuses a missing or outdated one
    return judges


class _WatchedModel(Model):
    """Keeps the error of a model's latest call, since a run's record has only its message."""

    def __init__(self, model: Model, alter: Callable[[Reply], Reply]) -> None:
        self.name, self.vision = model.name, model.vision
        self.failure: Exception | None = None
        self.is_down = False
        self._model = model
        self._alter = alter

    async def prepare(self) -> None:
        try:
            await self._model.prepare()
        except Exception as error:
            self.failure, self.is_down = error, True
            raise
        self.context_window = self._model.context_window

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        self.failure, self.is_down = None, False
        try:
            return self._alter(await self._model.complete(request, on_text))
        except Exception as error:
            self.failure = error
            self.is_down = isinstance(error, ModelError) and not isinstance(error, ContextOverflow)
            raise


class _WatchedJudge(Judge):
    """Notes whether a judge's server has failed, which a run's record does not say."""

    def __init__(self, judge: Judge) -> None:
        self.name, self.route = judge.name, judge.route
        self.had_outage = False
        self._judge = judge

    async def capacity(self) -> int:
        try:
            return await self._judge.capacity()
        except ModelError:
            self.had_outage = True
            raise

    async def ask(
        self, state: JudgedState, questions: Questions, images: Sequence[Image] = ()
    ) -> Judgment:
        judgment = await self._judge.ask(state, questions, images)
        if (
            "verdict" in questions
            and judgment.error
            and not (judgment.invalid or judgment.too_long)
        ):
            self.had_outage = True
        return judgment

    async def exchange(
        self, state: JudgedState, questions: Questions, images: Sequence[Image], record: Judgment
    ) -> dict[str, Answer]:
        return await self._judge.exchange(state, questions, images, record)


@dataclass(frozen=True)
class ScratchEngine:
    """An engine with a throwaway home and workspace, and a watch on its model and judges."""

    engine: Engine
    workspace: Path
    model: _WatchedModel
    judges: Sequence[_WatchedJudge]

    def had_outage(self, run: Run) -> bool:
        """Whether a server's failure ended the run, which then says nothing of agent or judge."""
        if run.status is Status.FAILED:
            return self.model.is_down
        verdict = run.verdict
        if run.status is not Status.HELD or verdict is None or verdict.invalid:
            return False
        return verdict.outcome == "verification_error" and any(j.had_outage for j in self.judges)


@asynccontextmanager
async def scratch_engine(
    settings: Settings,
    model: Model,
    judges: Sequence[Judge],
    tools: Sequence[Tool],
    *,
    user_services: Services | None = None,
    folder: Path | None = None,
    alter: Callable[[Reply], Reply] = lambda reply: reply,
    hooks: Sequence[Hook] = (),
    instructions: str | None = None,
) -> AsyncIterator[ScratchEngine]:
    """Open an engine that leaves the user's ledger alone. The caller closes the model and judges.

    Args:
        user_services: Those of the user's real home. The engine then hides the user's secrets,
            and a cascade uses the threshold that is frozen there.
        folder: Holds the home and the workspace, and is the caller's to delete. Many short runs
            can share one, to save making a ledger for each. By default, it is a temporary one.
        alter: Changes each of the model's replies before the loop sees it.
    """
    watched_model = _WatchedModel(model, alter)
    watched_judges = [_WatchedJudge(judge) for judge in judges]
    with nullcontext(folder) if folder else TemporaryDirectory(prefix="geode-tui-lab-") as root:
        workspace = Path(root).resolve() / "workspace"
        workspace.mkdir(exist_ok=True)
        async with Engine(
            settings.changed(**MEASURING),
            home=Home.at(Path(root, "home")),
            model=watched_model,
            judge=watched_judges,
            tools=tools,
            hooks=hooks,
            instructions=instructions,
        ) as engine:
            if user_services:
                engine.services.home = user_services.home
                engine.redact.learn(user_services.secrets(settings))
            yield ScratchEngine(engine, workspace, watched_model, watched_judges)
