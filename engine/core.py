"""The engine: what the workbench, the command line and other programs call."""

import asyncio
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Self

from engine import events
from engine.custody import Custody
from engine.dossier import Dossier
from engine.errors import Refused, UsageError
from engine.home import Home, typed_path
from engine.judging.judge import Judge
from engine.judging.redaction import Redactor
from engine.judging.verify import verify
from engine.learning import daily
from engine.ledger.ledger import Ledger, new_run_id
from engine.ledger.queries import Filter
from engine.loop.active_run import LONGEST_OBSERVATION, replay
from engine.loop.hooks import Hook
from engine.model import Model
from engine.observations import Observation
from engine.permissions import Answer
from engine.pool import Pool
from engine.reviews import REDONE, Reviews
from engine.runner import Runner
from engine.runs import ACTIVE, CLOSED, STOPPED, Run, Status
from engine.schedule.proposal import proposal_tool
from engine.services import Services
from engine.settings import Settings
from engine.text import well_formed
from engine.tools.tool import Tool

if TYPE_CHECKING:
    from engine.schedule.handoffs import Handoffs
    from engine.schedule.schedules import Schedules

LONGEST_MESSAGE = 200_000
NEVER_STORED = frozenset({"api_key", "jev_api_key", "mcp"})

Listener = Callable[[events.Recorded | events.Progress], None]
Options = Mapping[str, Any]
NO_OPTIONS: Options = MappingProxyType({})


class Engine:
    """Several engines, in one process or many, can share a home.

    The methods that start or continue a run leave it `queued`, and `work` then does the work.
    `options` are settings for one run, which stay with it.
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
        self.home = home or Home.default()
        self.settings = settings or Settings.load(self.home)
        judges = [judge] if isinstance(judge, Judge) else judge
        self.services = Services(self.home, model, judges, tools)
        self.redact = Redactor(self.services.secrets(self.settings))
        self._listeners: list[Listener] = []
        self.ledger = Ledger(self.home.ledger, self._announce)
        self.custody = Custody(self.ledger, self.home, self.redact)
        self.reviews = Reviews(self.ledger, self.custody, self.redact, self._learn)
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
        self.services.more_tools = cache(lambda: [proposal_tool(self)])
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

    def submit(
        self,
        task: str,
        workspace: str | Path = ".",
        *,
        piped: str = "",
        options: Options = NO_OPTIONS,
        parent: Run | None = None,
    ) -> Run:
        folder, settings = self.check_start(workspace, options)
        request, run_id = self.clean_message(task), new_run_id()
        self.custody.take(run_id)
        with self._released_on_error(run_id), self.ledger.transaction():
            self.ledger.create(
                run_id,
                request,
                workspace=str(folder),
                parent_id=parent and parent.id,
                model=self.redact(self.services.model_name(settings) or ""),
                review=self.services.review_policy(settings),
                options=dict(options),
            )
            self._attach(run_id, piped)
        return self.ledger.run(run_id)

    def follow_up(
        self, run_id: str, text: str, *, piped: str = "", options: Options = NO_OPTIONS
    ) -> Run:
        """Say more in a thread.

        An unfinished run reads it at its next round, and a held one is revised. After a closed
        run a new one starts, and that is the one returned.
        """
        with self.ledger.transaction():
            run = self.ledger.run(run_id)
            if run.status in ACTIVE or run.status is Status.WAITING:
                if piped or {**run.options, **options} != run.options:
                    raise Refused(
                        f"Run {run.id} is {run.status}: it takes text, not input or settings."
                    )
                self.ledger.post_message(run.id, self.clean_message(text))
                return run
        if run.status in CLOSED:
            options = {**run.options, **options}
            return self.submit(text, run.workspace, piped=piped, options=options, parent=run)
        note = self.clean_message(text)
        with self._requeue(run.id, STOPPED | {Status.HELD}, "continued", options) as run:
            if run.status is Status.HELD:
                self.reviews.record(run.id, events.Reviewed("revised", note))
            self.ledger.post_message(run.id, note)
            if piped and replay(self.ledger, self.home, run).pending_calls:
                raise Refused(f"Run {run.id} stopped in mid-round. Resume it before piping to it.")
            self._attach(run.id, piped)
        return self.ledger.run(run.id)

    def revise(self, run_id: str, note: str, *, options: Options = NO_OPTIONS) -> Run:
        """Send a held run back to the agent, with its draft."""
        if (run := self.ledger.run(run_id)).status is not Status.HELD:
            raise Refused(f"Run {run.id} is {run.status}; only a held run can be revised.")
        return self.follow_up(run.id, note, options=options)

    def resume(self, run_id: str, *, options: Options = NO_OPTIONS) -> Run:
        """Continue a failed, cancelled or interrupted run from where it stopped."""
        if (run := self.ledger.run(run_id)).for_any_worker:
            self.custody.adopt(run.id)
            return run
        with self._requeue(run_id, STOPPED, "resumed", options) as run:
            pass
        return self.ledger.run(run.id)

    def answer(
        self, run_id: str, answer: Answer, reason: str = "", *, shown: str | None = None
    ) -> Run:
        """Answer a waiting run. `shown` is the question that the person saw."""
        with self._requeue(run_id, {Status.WAITING}, "given an answer", {}) as run:
            if run.permission is None or shown not in (None, run.permission.question):
                raise Refused(f"Run {run.id} is now asking something else. Look at it again.")
            if answer in ("always", "never"):
                self.ledger.set_rule(run.workspace, run.permission, allowed=answer == "always")
            answered = events.PermissionAnswered(run.permission, answer, self.redact(reason))
            self.ledger.record(run.id, answered)
        return self.ledger.run(run.id)

    def rerun(self, run_id: str) -> Run:
        """Start a run's task afresh, with the person's later messages, on today's files."""
        dossier = Dossier.load(self.ledger, run_id)
        run = dossier.run
        given = (o for o in dossier.observations if (o.source, o.run_id) == ("input", run.id))
        return self.submit(
            "\n\n".join(dossier.messages),
            run.workspace,
            piped="\n".join(seen.output for seen in given),
            options=run.options,
            parent=self.ledger.run(run.parent_id) if run.parent_id else None,
        )

    def redo(self, run_id: str) -> Run:
        """Reject a run and rerun its task: the way on from a conflict."""
        run = self.ledger.run(run_id)
        self.check_start(run.workspace, run.options)
        self.reviews.reject(run.id, REDONE)
        again = self.rerun(run.id)
        self.ledger.amend(again.id, schedule_id=run.schedule_id)
        return self.ledger.run(again.id)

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

    def _learn(self, run: Run, review: events.Reviewed) -> None:
        if self.settings.learning:
            daily.learn(self.ledger, run, review)

    def _announce(self, news: events.Recorded | events.Progress) -> None:
        for listener in self._listeners:
            listener(news)

    def check_start(self, workspace: str | Path, options: Options) -> tuple[Path, Settings]:
        """A run's folder and settings, once it is certain that a run can start with them."""
        folder = typed_path(workspace)
        if not folder.is_dir():
            raise UsageError(f"The workspace {folder} is not a folder, or has moved.")
        if self.custody.untouched(folder).is_protected(""):
            raise UsageError(f"{folder} holds credentials or geode-tui's state. Work elsewhere.")
        if well_formed(str(folder)) != str(folder):
            raise UsageError("The workspace's path is not valid UTF-8. Rename the folder.")
        if secret := NEVER_STORED & options.keys():
            raise UsageError(f"{min(secret)} cannot be set for one run, since options are stored.")
        settings = self.settings.changed(**options)
        self.redact.learn(self.services.secrets(settings))
        self.services.model(settings)
        self.services.judge(settings)
        self.services.cascade(settings)
        self._runner.rules(folder)
        return folder, settings

    def clean_message(self, text: str) -> str:
        """A person's text, checked and redacted."""
        if not text.strip():
            raise UsageError("The text is empty. Say what you want done.")
        if len(text) > LONGEST_MESSAGE:
            raise UsageError(f"The text is over {LONGEST_MESSAGE:,} characters. Put it in a file.")
        return self.redact(text.strip())

    def _attach(self, run_id: str, piped: str) -> None:
        if not piped.strip():
            return
        if len(piped) > LONGEST_OBSERVATION:
            raise UsageError(f"Piped input is over {LONGEST_OBSERVATION:,} characters. Use a file.")
        number = replay(self.ledger, self.home, self.ledger.run(run_id)).next_observation
        seen = Observation(number, "stdin", "", self.redact(piped), source="input")
        self.ledger.record(run_id, events.Observed(seen))

    @contextmanager
    def _requeue(
        self, run_id: str, statuses: Collection[Status], action: str, options: Options
    ) -> Iterator[Run]:
        """Queue a run again, in one transaction with whatever the caller records."""
        run = self.custody.claim(run_id)
        with self._released_on_error(run.id):
            if run.status not in statuses:
                raise Refused(f"Run {run.id} is {run.status}, so it cannot be {action}.")
            options = {**run.options, **options}
            self.check_start(run.workspace, options)
            with self.ledger.transaction():
                siblings = Filter(statuses=ACTIVE, schedule_id=run.schedule_id)
                if run.schedule_id and self.ledger.summaries(siblings, limit=1):
                    raise Refused(f"Schedule {run.schedule_id} is running. Try again after that.")
                yield run
                self.ledger.move(run.id, Status.QUEUED, options=options)

    @contextmanager
    def _released_on_error(self, run_id: str) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.custody.release(run_id)
            raise
