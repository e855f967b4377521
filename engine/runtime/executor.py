"""Takes a queued run to its next resting state, and keeps the record true whatever stops it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import GeodeError, LedgerError, Refused
from engine.base.home import Home
from engine.base.redaction import Redactor
from engine.base.text import listed
from engine.config.settings import Settings
from engine.learning import daily
from engine.ledger.ledger import AskedToStop, Ledger, MessagesWaiting
from engine.ledger.reader import Filter
from engine.loop import policy, prompts
from engine.loop.active_run import ActiveRun, replay
from engine.loop.draft_cautions import inputs_of
from engine.records.commits import Commit
from engine.records.events import Briefed, Noted, PermissionAsked, Progress
from engine.records.permissions import PermissionNeeded
from engine.records.runs import Run, Status
from engine.runtime.ownership import RunOwnership
from engine.runtime.services import Services
from engine.tools.tool import ToolResult
from engine.workspace.choices import Choices
from engine.workspace.git.committing import as_made, journal_for
from engine.workspace.inputs import Inputs, current_branch
from engine.workspace.journal import Journal
from engine.workspace.paths import check_present
from engine.workspace.proposal import Proposal, digest
from engine.workspace.readings import OUTDATED
from engine.workspace.rules import RuleFiles
from engine.workspace.secret_files import learn_secrets
from engine.workspace.send_back import plan_send_back, state_when_sent_back
from engine.workspace.store import INPUTS, load_commit

if TYPE_CHECKING:
    from engine.loop.hooks import Candidate, Hook


@dataclass
class RunExecutor:
    """Opens what a run needs, runs its loop, and then delivers, holds or stops it."""

    home: Home
    ledger: Ledger
    ownership: RunOwnership
    services: Services
    redact: Redactor
    hooks: Sequence["Hook"]
    report: Callable[[Progress], None]
    instructions: str | None
    closing: bool = False
    """Whether a cancellation means "the program is closing" and not "stop this task"."""

    async def work(self, run: Run, settings: Callable[[], Settings]) -> Run:
        try:
            return await self._work(run, settings)
        except LedgerError as error:  # so the ledger still says that it runs
            self.report(Progress(run.id, "stopped", tail=str(error)))
            raise

    async def _work(self, run: Run, settings: Callable[[], Settings]) -> Run:
        from engine.loop.agent import work_to_a_decision  # a command that runs nothing skips this

        async def stop(status: Status, cause: str) -> Run:
            await self.ledger.unlocked()
            return self.ownership.stop(run, status, cause)

        try:
            await self.ledger.unlocked()
            active = await self._open(self.ledger.move(run.id, Status.RUNNING), settings())
            while True:
                candidate, decision = await work_to_a_decision(active, self.hooks)
                with suppress(MessagesWaiting):
                    if not self.ledger.messages_waiting(run.id):
                        return await self._conclude(active, candidate, decision)
        except PermissionNeeded as needed:
            asked = needed.permission
            await self.ledger.unlocked()
            with self.ledger.transaction(durable=True):
                self.ledger.record(run.id, PermissionAsked(asked))
                return self.ownership.stop(run, Status.WAITING, asked.question, permission=asked)
        except AskedToStop:
            return await stop(Status.CANCELLED, "You cancelled it.")
        except asyncio.CancelledError:
            if self.closing:
                await stop(Status.INTERRUPTED, "geode-tui was closed while it ran.")
            else:
                await stop(Status.CANCELLED, "You cancelled it.")
            raise
        except (GeodeError, OSError) as error:
            return await stop(Status.FAILED, self.redact(str(error)))
        except Exception as error:  # noqa: BLE001 - a caller's own model may raise anything
            return await stop(Status.FAILED, self.redact(f"{type(error).__name__}: {error}"))

    async def _open(self, run: Run, settings: Settings) -> ActiveRun:
        self.services.redactor(settings)  # a worker runs what other processes have queued
        model, judge = self.services.model(settings), self.services.judge(settings)
        self.report(Progress(run.id, "thinking"))
        await model.prepare()
        if old_stages := self.ownership.with_old_stages():
            await asyncio.to_thread(self.ownership.drop_stages, old_stages)
        tools, problems = await self.services.tools(settings, Path(run.workspace))
        transcript = replay(self.ledger, self.home, run, model.context_window)
        draft = self.ownership.draft(run)
        draft.settle()
        draft.readings.versions |= transcript.versions_known
        draft.readings.since = min(one.created_at for one in (*self.ledger.ancestors(run), run))
        redact = self.ownership.redactor(run)
        learn_secrets(draft, redact)
        active = ActiveRun(
            run,
            settings,
            self.ledger,
            transcript,
            draft,
            model,
            judge,
            tools,
            redact,
            self.report,
            self.instructions,
            self.services.cascade(settings),
            branch=current_branch(draft.root),
        )
        check_present(draft.root)
        if run.was_held and not transcript.pending_calls:
            await self._take_in_review(active)
        rules = RuleFiles(draft).at_the_start()
        problems = [self.services.route(settings).note, *problems, *rules.problems]
        for problem in filter(None, problems):
            await active.record(Noted(self.redact(problem)))
        briefing = Briefed(
            self.redact(model.name),
            self._today(run),
            redact(prompts.task_rules(rules.texts)),
            rule_files=tuple(map(redact, rules.texts)),
            tools=tuple(tools),
        )
        if settings.learning:
            briefing = await asyncio.to_thread(
                daily.brief, self.ledger, run, settings, briefing, model.context_window, redact
            )
        if briefing != transcript.briefing:
            await active.record(briefing)
            await self.ledger.unlocked()
            self.ledger.amend(run.id, model=briefing.model)
        return active

    async def _take_in_review(self, active: ActiveRun) -> None:
        """Make the reviewer's choices and the user's edits part of the draft, and tell the agent.

        The agent is told first. After a crash it may be told twice, but never not at all.
        """
        draft = active.draft
        if not (draft.store / INPUTS).exists() and state_when_sent_back(draft) is not None:
            return  # this is done already, and the run has not been held since
        send_back = await asyncio.to_thread(plan_send_back, draft, active.redact)
        changed = Inputs.load(draft.store).cautions(draft.root, active.redact)
        if lines := [*filter(None, [send_back.message]), *(caution.text for caution in changed)]:
            for path in send_back.altered:
                draft.readings.note(path, OUTDATED)
            told = ToolResult("\n".join(lines), source="input")
            await active.observe("review", "", told, versions_read=draft.readings.take_unrecorded())
        send_back.carry_out()
        (draft.store / INPUTS).unlink(missing_ok=True)

    def _today(self, run: Run) -> str:
        """A scheduled task is often about what happened since its last run."""
        if run.schedule_id is None:
            return prompts.today()
        delivered = Filter(
            statuses=[Status.DELIVERED], schedule_id=run.schedule_id, until=run.created_at
        )
        previous = next((r.created_at for r in self.ledger.summaries(delivered, limit=1)), None)
        return prompts.scheduled_moment(
            run.created_at, previous, self.ledger.schedules.zone(run.schedule_id)
        )

    async def _conclude(
        self, active: ActiveRun, candidate: "Candidate", decision: policy.Decision
    ) -> Run:
        run, draft = active.run, active.draft
        byproducts = [active.redact(name) for name in draft.byproducts()]
        commit = load_commit(draft.store)
        move = partial(
            self.ledger.move,
            run.id,
            answer=candidate.answer,
            changes=candidate.changes,
            byproducts=byproducts,
            cautions=candidate.cautions,
            git_commit=commit,
            digest=digest(candidate.answer, draft.changes.values(), commit),
        )
        review = policy.stricter_review(run.review, self.services.review_policy(active.settings))
        cause = (
            decision.reason
            if decision.action == "escalate"
            else policy.reason_to_hold(
                review,
                candidate.verdict,
                candidate.changes,
                was_held=run.was_held,
                byproducts=byproducts,
                commit=commit,
            )
        )
        if cause is None and run.best_of:
            cause = "The judge passed it, and it is one of several attempts for you to choose from."
        if cause is None:
            await self.ownership.transfers.unlocked(run.workspace)
            try:
                delivered = self._deliver(active, commit, partial(move, Status.DELIVERED))
            except (AskedToStop, MessagesWaiting):
                raise
            except Refused as refusal:
                cause = active.redact(str(refusal))
            else:
                self.ownership.tidy(delivered)
                return delivered
        inputs_of(active).save(draft.store)
        draft.sync()
        await self.ledger.unlocked()
        held = move(Status.HELD, cause=cause)
        self.ownership.tidy(held)
        return held

    def _deliver(self, active: ActiveRun, commit: Commit | None, move: Callable[..., Run]) -> Run:
        """Apply a draft that no person has seen. A merge waits for one, as the judge saw none."""
        draft = active.draft

        def plan() -> Journal:
            proposal = Proposal(draft, draft.changes, Choices())
            steps = proposal.plan()
            if merged := proposal.merged():
                raise Refused(f"The judge passed it, but you have also edited {listed(merged)}.")
            return journal_for(draft, steps, commit)

        def deliver(journal: Journal) -> Run:
            return move(git_commit=as_made(commit, journal, active.redact))

        if not draft.changes and not commit:
            return move()
        return self.ownership.transfers.apply(active.run, plan, deliver)
