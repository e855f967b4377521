"""The engine: what the workbench, the command line and other programs call."""

import asyncio
import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from engine.base.errors import Refused
from engine.base.home import Home
from engine.config.live_settings import LiveSettings
from engine.config.settings import Settings
from engine.judging.judge import Judge
from engine.ledger.ledger import Ledger
from engine.loop.active_run import replay
from engine.records import events
from engine.records.model import Model
from engine.records.runs import ACTIVE, Run, Status
from engine.runtime.best_of import BestOf
from engine.runtime.executor import RunExecutor
from engine.runtime.lessons import DailyLessons
from engine.runtime.pool import Pool
from engine.runtime.run_queue import NO_OPTIONS, Options, RunQueue
from engine.runtime.services import Services
from engine.schedule.proposal import proposal_tool
from engine.tools.tool import Tool

if TYPE_CHECKING:
    from engine.loop.hooks import Hook
    from engine.schedule.handoffs import Handoffs
    from engine.schedule.schedules import Schedules

Listener = Callable[[events.Recorded | events.Progress], None]


class Engine:
    """Runs tasks, has their answers judged, and keeps the record.

        async with Engine() as engine:
            run = await engine.run("Total sales.csv", workspace=".")

    `submit`, `follow_up`, `revise`, `resume`, `answer`, `redo` and `rerun` leave a run `queued`,
    and `work` then does the work. Several engines, in one process or many, can share a home.

    Args:
        settings: By default, those of the environment and of `config.toml`, which is read again
            for each run.
        home: Where the ledger and the drafts are kept. By default, the user's own.
        model: The agent's model, in place of the one that the settings name.
        judge: A judge, or one of each kind, in place of those that the settings name.
        tools: The agent's tools, in place of the built-in ones.
        hooks: Checks that run after each verdict, and can make its outcome stricter.
        instructions: A system prompt, in place of ours.
    """

    def __init__(
        self,
        settings: Settings | LiveSettings | None = None,
        *,
        home: Home | None = None,
        model: Model | None = None,
        judge: Judge | Sequence[Judge] = (),
        tools: Sequence[Tool] | None = None,
        hooks: Sequence["Hook"] = (),
        instructions: str | None = None,
    ) -> None:
        self.home = home or Home.default()
        if not isinstance(settings, LiveSettings):
            settings = LiveSettings(self.home, fixed=settings)
        self.live_settings = settings
        judges = [judge] if isinstance(judge, Judge) else judge
        self.services = Services(self.home, model, judges, tools, cache(self._schedule_tools))
        self.ledger = Ledger(self.home.ledger, self._announce)

        self.queue = RunQueue(settings, self.services, self.ledger)
        self.redact = self.queue.redact
        self.ownership = self.queue.ownership
        self.reviews = self.queue.reviews
        self.lessons = DailyLessons(self.queue)
        self.submit = self.queue.submit
        self.follow_up = self.queue.follow_up
        self.revise = self.queue.revise
        self.resume = self.queue.resume
        self.answer = self.queue.answer
        self.redo = self.queue.redo
        self.rerun = self.queue.rerun

        self._listeners: list[Listener] = []
        self._executor = RunExecutor(
            self.home,
            self.ledger,
            self.ownership,
            self.services,
            self.redact,
            hooks,
            self._announce,
            instructions,
        )
        uses_only_settings = not (model or judges or hooks or instructions) and tools is None
        size = self.settings.max_parallel
        self._pool = Pool(
            self.ledger, self.ownership, self._executor, size, shares=uses_only_settings
        )
        self.best_of = BestOf(self.queue, self._pool, self._executor)
        self.ownership.recover()

    @property
    def settings(self) -> Settings:
        """The settings of the runs that start from now on."""
        return self.live_settings.current

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.live_settings.fix(settings)

    @cached_property
    def schedules(self) -> "Schedules":
        from engine.schedule.schedules import Schedules

        return Schedules(self.queue)

    @cached_property
    def handoffs(self) -> "Handoffs":
        from engine.schedule.handoffs import Handoffs

        return Handoffs(self.queue)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def listen(self, listener: Listener) -> None:
        """Hear of everything that this engine records, and of its runs' progress."""
        self._listeners.append(listener)

    async def run(
        self,
        task: str,
        workspace: str | Path = ".",
        *,
        piped: str = "",
        options: Options = NO_OPTIONS,
    ) -> Run:
        """Do a task, until it is delivered, held, waiting or failed."""
        await self.ledger.unlocked()
        return await self.work(self.submit(task, workspace, piped=piped, options=options).id)

    def begin(self, run_id: str) -> "asyncio.Task[Run]":
        """Start work on a run that this engine has queued, without waiting for it."""
        run = self.ledger.run(run_id)
        if run.status is not Status.QUEUED or not self.ownership.holds(run.id):
            raise Refused(f"Run {run.id} is {run.status}, and not queued by this process.")
        work = self._pool.begin(run, lambda: self.live_settings.for_a_run().changed(**run.options))
        work.add_done_callback(lambda _: self.best_of.rank_when_ready(run))
        return work

    async def work(self, run_id: str) -> Run:
        """Take a run that this engine has queued to its next resting state."""
        if not self.free_slots:
            await self.ledger.unlocked()  # a run that must wait is marked for any worker
        try:
            return await self.begin(run_id)
        except asyncio.CancelledError:
            if (caller := asyncio.current_task()) and caller.cancelling():
                raise
            return self.ledger.run(run_id)

    async def rest(self, run_id: str) -> Run:
        """Wait until this engine has stopped working on a run."""
        await self._pool.rest(run_id)
        return self.ledger.run(run_id)

    @property
    def working(self) -> Collection[str]:
        """Ids of the runs that this engine is working on, or has in line."""
        return self._pool.working

    @property
    def free_slots(self) -> int:
        return self._pool.free_slots

    def cancel(self, run_id: str) -> None:
        """Stop a queued, running or waiting run, whichever process has it. Its draft stays."""
        run = self.ledger.run(run_id)
        if self._pool.cancel(run.id):
            return
        if self.ownership.holds(run.id):
            self._pool.let_go(run)
        elif run.status in ACTIVE and self.ownership.is_taken(run.id):
            self.ledger.amend(run.id, asked_to_stop=True)
        else:
            with self.ownership.of(run.id) as run:
                self.ownership.stop(run, Status.CANCELLED, "You cancelled it.")

    async def judge_again(self, run_id: str, engine: Literal["llm", "jev"] | None = None) -> Run:
        """Ask for another verdict on a held answer. Whatever it says, the run stays held."""
        from engine.judging.verify import verify

        run = self.ledger.run(run_id)
        if run.status is not Status.HELD or run.verdict is None:
            raise Refused(f"Run {run.id} is {run.status}; only a held answer is judged again.")
        engine = engine or run.verdict.engine
        options = {**run.options, "judgment_engine": engine}
        settings = self.live_settings.for_a_run().changed(**options)
        transcript = replay(self.ledger, self.home, run)
        work = transcript.work_to_judge(run.changes, run.cautions)
        judge = self.services.exact_judge(settings)
        verdict = await verify(
            judge, work, self.ownership.redactor(run), transcript.images(), transcript.attempts
        )
        await self.ledger.unlocked()
        with self.ledger.transaction(durable=True):
            current = self.ledger.run(run.id)
            if (current.status, current.updated_at) != (run.status, run.updated_at):
                raise Refused(f"Run {run.id} changed while it was being judged again.")
            self.ledger.record(run.id, events.Judged(replace(verdict, purpose="recheck")))
        return self.ledger.run(run.id)

    def delete(self, run_ids: Collection[str]) -> list[str]:
        """Remove runs with their timelines, search entries, drafts and undo bytes."""
        runs = {}
        for run_id in run_ids:
            with self.ownership.of(run_id) as run:
                runs[run.id] = Path(run.workspace)
        self.ledger.delete(runs)
        for run_id, workspace in runs.items():
            if (store := self.home.store(run_id)).exists():
                self.ownership.draft_at(workspace, run_id).drop_stage()
                shutil.rmtree(store)
        return list(runs)

    def interrupt(self) -> None:
        """Stop this engine's runs because it is closing. They can be resumed."""
        self._pool.interrupt()

    async def aclose(self) -> None:
        await self._pool.aclose()
        await self.best_of.aclose()
        await self.lessons.aclose()
        await self.services.aclose()
        self.ownership.release_all()
        self.ledger.close()

    def _schedule_tools(self) -> list[Tool]:
        return [proposal_tool(self.queue)]

    def _announce(self, news: events.Recorded | events.Progress) -> None:
        for listener in self._listeners:
            listener(news)
