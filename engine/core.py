"""The engine: what the workbench, the command line and other programs call."""

import asyncio
import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from engine import events
from engine.errors import Refused
from engine.home import Home
from engine.intake import NO_OPTIONS, Intake, Options
from engine.judging.judge import Judge
from engine.judging.verify import verify
from engine.ledger.ledger import Ledger
from engine.loop.active_run import replay
from engine.loop.hooks import Hook
from engine.model import Model
from engine.pool import Pool
from engine.runner import Runner
from engine.runs import ACTIVE, Run, Status
from engine.schedule.proposal import proposal_tool
from engine.services import Services
from engine.settings import Settings
from engine.tools.tool import Tool

if TYPE_CHECKING:
    from engine.schedule.handoffs import Handoffs
    from engine.schedule.schedules import Schedules

Listener = Callable[[events.Recorded | events.Progress], None]


class Engine(Intake):
    """Several engines, in one process or many, can share a home.

    The methods that start or continue a run leave it `queued`, and `work` then does the work.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        home: Home | None = None,
        model: Model | None = None,
        judge: Judge | Sequence[Judge] = (),
        tools: Sequence[Tool] | None = None,
        hooks: Sequence[Hook] = (),
        instructions: str | None = None,
    ) -> None:
        home = home or Home.default()
        judges = [judge] if isinstance(judge, Judge) else judge
        services = Services(home, model, judges, tools, cache(lambda: [proposal_tool(self)]))
        super().__init__(
            settings or Settings.load(home), services, Ledger(home.ledger, self._announce)
        )
        self._listeners: list[Listener] = []
        self._runner = Runner(
            self.home,
            self.ledger,
            self.custody,
            self.services,
            self.redact,
            hooks,
            self._announce,
            instructions,
        )
        is_stock = not (model or judges or hooks or instructions) and tools is None
        size = self.settings.max_parallel
        self._pool = Pool(self.ledger, self.custody, self._runner, size, shares=is_stock)
        self.custody.recover()

    @cached_property
    def schedules(self) -> "Schedules":
        from engine.schedule.schedules import Schedules

        return Schedules(self)

    @cached_property
    def handoffs(self) -> "Handoffs":
        from engine.schedule.handoffs import Handoffs

        return Handoffs(self)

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
        return await self.work(self.submit(task, workspace, piped=piped, options=options).id)

    def begin(self, run_id: str) -> "asyncio.Task[Run]":
        """Start work on a run that this engine has queued, without waiting for it."""
        run = self.ledger.run(run_id)
        if run.status is not Status.QUEUED or not self.custody.holds(run.id):
            raise Refused(f"Run {run.id} is {run.status}, and not queued by this process.")
        return self._pool.begin(run, lambda: self.settings.changed(**run.options))

    async def work(self, run_id: str) -> Run:
        """Take a run that this engine has queued to its next resting state."""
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
        if self.custody.holds(run.id):
            self._pool.put_down(run)
        elif run.status in ACTIVE and self.custody.is_taken(run.id):
            self.ledger.amend(run.id, asked_to_stop=True)
        else:
            with self.custody.of(run.id) as run:
                self.custody.stop(run, Status.CANCELLED, "You cancelled it.")

    async def judge_again(self, run_id: str, engine: Literal["llm", "jev"] | None = None) -> Run:
        """Ask for another verdict on a held answer. Whatever it says, the run stays held."""
        run = self.ledger.run(run_id)
        if run.status is not Status.HELD or run.verdict is None:
            raise Refused(f"Run {run.id} is {run.status}; only a held answer is judged again.")
        engine = engine or run.verdict.engine
        settings = self.settings.changed(**{**run.options, "judgment_engine": engine})
        transcript = replay(self.ledger, self.home, run)
        case, judge = (
            transcript.case(run.changes, run.byproducts),
            self.services.exact_judge(settings),
        )
        verdict = await verify(judge, case, self.redact, transcript.images(), transcript.attempts)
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
            with self.custody.of(run_id) as run:
                runs[run.id] = Path(run.workspace)
        self.ledger.delete(runs)
        for run_id, workspace in runs.items():
            if (store := self.home.store(run_id)).exists():
                self.custody.draft_at(workspace, run_id).drop_stage()
                shutil.rmtree(store)
        return list(runs)

    def interrupt(self) -> None:
        """Stop this engine's runs because it is closing. They can be resumed."""
        self._pool.interrupt()

    async def aclose(self) -> None:
        await self._pool.aclose()
        await self.services.aclose()
        self.custody.release_all()
        self.ledger.close()

    def _announce(self, news: events.Recorded | events.Progress) -> None:
        for listener in self._listeners:
            listener(news)
