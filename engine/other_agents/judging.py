"""Judges another agent's turn, and keeps it in the ledger as a run that has no draft."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from engine.base.errors import GeodeError
from engine.base.home import Home
from engine.base.redaction import Redactor
from engine.base.text import well_formed
from engine.config.settings import Settings
from engine.judging.verify import verdicts_in_turn
from engine.ledger.ledger import Ledger, new_run_id
from engine.loop import policy
from engine.loop.repair import repair_request
from engine.loop.transcript import Transcript
from engine.other_agents.agents import HOOK_SECONDS
from engine.other_agents.records import Recorder, TurnRecord
from engine.records import events
from engine.records.runs import Run, Status
from engine.records.usage import Usage
from engine.records.verdicts import Verdict
from engine.runtime.ownership import RunOwnership
from engine.runtime.services import Services
from engine.workspace.proposal import digest

LONGEST_WAIT = HOOK_SECONDS - 60
"""However the judge's own time-outs add up, we give up before the other agent does."""


@dataclass(frozen=True)
class JudgedTurn:
    """What became of a turn. `repair` is what its agent is to be told, if it is sent back."""

    run: Run
    repair: str = ""


class TurnJudge:
    """Takes turns through the same evidence, verdict and policy as our own runs.

    It opens no model or tool of our own agent, which keeps a hook's start short.

    A turn that is sent back rests as `interrupted` until its agent stops again. If the user
    interrupts the agent meanwhile, that is then already true.
    """

    def __init__(self, settings: Settings, services: Services) -> None:
        self._settings, self._services = settings, services
        self._ledger = Ledger(services.home.ledger)
        self._ownership = RunOwnership(self._ledger, services.home, services.redactor(settings))

    @classmethod
    def open(cls, settings: Settings) -> Self:
        return cls(settings, Services(Home.default()))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._services.aclose()
        self._ledger.close()

    async def judge(
        self,
        agent: str,
        recorder: Recorder,
        workspace: Path,
        *,
        session: str | None = None,
        continuing: str | None = None,
    ) -> JudgedTurn:
        """Judge a turn's latest answer.

        Args:
            session: The agent's own id for its conversation. Without one, as for a saved
                transcript, there is nobody to send an answer back to.
            continuing: The turn's request, if a hook has sent it back and so it has a run already.
        """
        turns = self._ledger.agent_turns
        turn_id = turns.latest(session) if session and continuing else None
        previous = self._ledger.run(turns.last_run(turn_id)) if turn_id else None
        with self._owning(self._awaiting_repair(previous, continuing)) as (run_id, earlier):
            turn_id = turn_id or f"{session or ''}/{run_id}"
            redact = self._ownership.first_redactor(run_id, workspace, previous)
            record = recorder(self._ownership.real_folder(workspace), redact)
            await self._ledger.unlocked()
            with self._ledger.transaction():
                if earlier is None:
                    self._create(run_id, agent, record.messages[0], workspace, turn_id)
                else:
                    self._ledger.move(run_id, Status.QUEUED)
                run = self._ledger.move(run_id, Status.RUNNING)
                transcript = self._record_what_is_new(run, record)
            verdict = await self._verdict(run, transcript, record, redact)
            await self._ledger.unlocked()
            repairs = turns.repairs(turn_id) if session else None
            return self._conclude(run, transcript, record, verdict, repairs)

    def not_judged(self, agent: str, workspace: Path, cause: str) -> Run:
        """Record a turn of which nothing is known but that it could not be judged."""
        with self._owning(None) as (run_id, _), self._ledger.transaction(durable=True):
            self._create(run_id, agent, "(a turn that was not judged)", workspace, None)
            redact = self._services.redactor(self._settings)
            return self._ledger.move(run_id, Status.FAILED, cause=redact(f"Not judged. {cause}"))

    def _awaiting_repair(self, previous: Run | None, request: str | None) -> Run | None:
        """The run to add to, if there is one.

        There is none if another hook sent the turn back after we had let it end, or if the user
        has spoken since. Repairs are counted across such runs, so no loop is possible.
        """
        if previous is None or previous.status is not Status.INTERRUPTED:
            return None
        is_same = self._ownership.redactor(previous)(request or "") == previous.request
        return previous if is_same else None

    @contextmanager
    def _owning(self, previous: Run | None) -> Iterator[tuple[str, Run | None]]:
        """The id to record under: that of `previous`, which is given too, or else a new one."""
        earlier = self._ownership.claim(previous.id) if previous else None
        run_id = earlier.id if earlier else new_run_id()
        if earlier is None:
            self._ownership.take(run_id)
        try:
            yield run_id, earlier
        finally:
            self._ownership.release(run_id)

    def _create(
        self, run_id: str, agent: str, request: str, workspace: Path, turn_id: str | None
    ) -> None:
        self._ledger.create(
            run_id,
            request,
            agent=agent,
            agent_turn=turn_id,
            workspace=well_formed(str(workspace)),
            model=agent,
            # The files have changed already, so holding a passed turn for them protects nothing.
            review="always" if self._wants_every_review() else "failures",
            options={},
        )

    def _wants_every_review(self) -> bool:
        try:
            return self._services.review_policy(self._settings) == "always"
        except GeodeError:  # the judge cannot be opened either, and its verdict will say why
            return False

    def _record_what_is_new(self, run: Run, record: TurnRecord) -> Transcript:
        """After a repair, the start of the turn is in the ledger already."""
        transcript = Transcript(lambda _: ())
        for recorded in self._ledger.timeline(run.id):
            transcript.apply(recorded.event)
        known_calls = {event.call_id for event in transcript.observed}
        corrections = [text for text in record.messages if text not in transcript.user_texts]
        for event in [
            *(record.opening if transcript.attempts == 0 else ()),
            *map(events.MessageReceived, corrections),
            *(event for event in record.observed if event.call_id not in known_calls),
            events.ModelReplied(record.answer, (), Usage(), 0.0, 0, 0),
        ]:
            self._ledger.record(run.id, event)
            transcript.apply(event)
        return transcript

    async def _verdict(
        self, run: Run, transcript: Transcript, record: TurnRecord, redact: Redactor
    ) -> Verdict:
        work = transcript.work_to_judge(record.changes, record.cautions)
        attempt = transcript.attempts
        try:
            judge = self._services.judge(self._settings)
            cascade = self._services.cascade(self._settings)
            async with asyncio.timeout(LONGEST_WAIT):
                async for verdict in verdicts_in_turn(judge, cascade, work, redact, (), attempt):
                    await self._ledger.unlocked()
                    self._ledger.record(run.id, events.Judged(verdict))
        except (GeodeError, TimeoutError) as error:
            reason = redact(str(error) or f"The judge did not answer within {LONGEST_WAIT} s.")
            verdict = Verdict("verification_error", "code", "code", attempt=attempt, reason=reason)
            self._ledger.record(run.id, events.Judged(verdict))
        return verdict

    def _conclude(
        self,
        run: Run,
        transcript: Transcript,
        record: TurnRecord,
        verdict: Verdict,
        repairs: int | None,
    ) -> JudgedTurn:
        """`repairs` is how often the turn has been sent back, or None if it cannot be."""
        move = partial(
            self._ledger.move,
            run.id,
            answer=record.answer,
            changes=record.changes,
            cautions=record.cautions,
            digest=digest(record.answer, (), None),
        )
        if not verdict.admitted:
            return JudgedTurn(move(Status.HELD, cause=f"Not judged. {verdict.reason}"))
        if repairs is None and not verdict.passed:
            return JudgedTurn(move(Status.HELD, cause=policy.finding(verdict)))
        repair = repair_request(verdict, record.cautions, transcript.observations, was_seen=True)
        decision = policy.post_verify(verdict, repair, repairs or 0)
        if decision.action == "revise":
            cause = f"{policy.finding(verdict)} {run.agent} has not answered again yet."
            with self._ledger.transaction(durable=True):
                self._ledger.record(run.id, events.FeedbackGiven(repair, "repair"))
                return JudgedTurn(move(Status.INTERRUPTED, cause=cause), repair)
        if decision.action == "escalate":
            return JudgedTurn(move(Status.HELD, cause=decision.reason))
        if reason := policy.reason_to_hold(run.review, verdict, record.changes, was_held=False):
            return JudgedTurn(move(Status.HELD, cause=reason))
        return JudgedTurn(move(Status.DELIVERED))
