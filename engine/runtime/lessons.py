"""Lessons in daily work: the model proposes them, and a person accepts, edits or ignores them."""

import asyncio
import time
from contextlib import suppress

from engine.adapters.retrying import complete_with_retries
from engine.base.errors import GeodeError, LimitReached, ModelError, Refused, UsageError
from engine.base.locks import Lock
from engine.ledger import ledger as ledger_module
from engine.records.cases import Case
from engine.records.events import LessonProposed
from engine.records.spending_cap import SpendingCap
from engine.runtime.run_queue import RunQueue

DUE_FOR_SECONDS = 7 * 24 * 3600
PAUSE_AFTER_A_FAULT = 600


class DailyLessons:
    """Has lessons proposed for corrections, and carries out what a person decides about them.

    A decision only marks its case as due, so it never waits for a model. A proposal reaches no
    run until it is accepted.
    """

    def __init__(self, queue: RunQueue) -> None:
        self._queue, self._ledger = queue, queue.ledger
        self._background: asyncio.Task[None] | None = None
        self._paused_until = 0.0

    def accept(self, case_id: int, text: str | None = None) -> Case:
        """Give a proposed lesson to every task in its workspace, reworded as `text` if given."""
        with self._ledger.transaction(durable=True):
            case = self._ledger.cases.get(case_id)
            if not case.lesson:
                raise Refused(f"Case {case.id} has no proposed lesson. Pin or edit it instead.")
            lesson = case.lesson if text is None else self._cleaned(case, text)
            self._ledger.cases.set_lesson(case.id, lesson, "accepted")
            self._ledger.cases.set_standing(case.id, standing=True)
            return self._ledger.cases.get(case.id)

    def ignore(self, case_id: int) -> Case:
        """Decline a proposal. The correction stays as it was."""
        with self._ledger.transaction(durable=True):
            case = self._ledger.cases.get(case_id)
            if not case.proposal:
                raise Refused(f"Case {case.id} has no proposal waiting.")
            self._ledger.cases.set_lesson(case.id, case.lesson, "ignored")
            return self._ledger.cases.get(case.id)

    def edit(self, case_id: int, text: str) -> Case:
        """Reword what runs are told of a correction. Editing a waiting proposal accepts it."""
        from engine.records.standing_words import states_a_rule

        with self._ledger.transaction(durable=True):
            case = self._ledger.cases.get(case_id)
            if not case.correction:
                raise Refused(f"Case {case.id} is no correction, so it has no lesson to edit.")
            self._ledger.cases.set_lesson(case.id, self._cleaned(case, text), "accepted")
            if case.proposal or (states_a_rule(text) and not states_a_rule(case.correction)):
                self._ledger.cases.set_standing(case.id, standing=True)
            return self._ledger.cases.get(case.id)

    def due(self) -> list[Case]:
        """The recent corrections that the model has not looked at, oldest first."""
        if not self._queue.settings.learning:
            return []
        return self._ledger.cases.due(since=ledger_module.now() - DUE_FOR_SECONDS)

    async def propose(self) -> list[Case]:
        """Ask the model about each correction that is due, and return the new proposals.

        Raises:
            Refused: Another process is doing so.
            GeodeError: The first fault, once the others are done. Its correction stays due.
        """
        lock = Lock(self._queue.home.locks / "lessons")
        if not lock.acquire():
            raise Refused("Lessons are being proposed already. Look again in a moment.")
        proposed, faults, last_id = [], [], 0
        try:
            # Read afresh each time: the person may correct, pin or forget while the model thinks.
            while case := next((due for due in self.due() if due.id > last_id), None):
                last_id = case.id
                try:
                    if await self._propose(case):
                        proposed.append(self._ledger.cases.get(case.id))
                except GeodeError as fault:
                    faults.append(fault)
        finally:
            lock.release()
        if faults:
            raise ModelError(self._queue.redact(f"No lesson was proposed. {faults[0]}"))
        return proposed

    def propose_in_background(self) -> None:
        """Start `propose` if anything is due. Closing the engine drops it, and it stays due."""
        is_busy = self._background and not self._background.done()
        if not is_busy and time.monotonic() >= self._paused_until and self.due():
            self._background = asyncio.create_task(self._propose_quietly())

    async def aclose(self) -> None:
        if self._background:
            self._background.cancel()
            await asyncio.wait([self._background])

    async def _propose_quietly(self) -> None:
        with suppress(GeodeError):
            await self.propose()
            return
        self._paused_until = time.monotonic() + PAUSE_AFTER_A_FAULT

    async def _propose(self, case: Case) -> bool:
        from engine.learning import proposals

        ledger, services = self._ledger, self._queue.services
        run = ledger.run(case.run_id)
        settings = self._queue.settings.changed(**run.options)
        try:
            SpendingCap(settings.max_cost, "max_cost").check(run.agent_usage + run.judge_usage)
        except LimitReached:
            await ledger.unlocked()
            return ledger.cases.offer(case.id, "")
        services.redactor(settings)
        model, cases = services.model(settings), ledger.cases.of(case.workspace)
        request = proposals.proposal_request(
            case,
            cases.corrections_before(case.id, proposals.MOST_EARLIER),
            cases.with_lessons(proposals.MOST_KNOWN),
        )
        await model.prepare()
        reply = await complete_with_retries(model, request)
        lesson = self._queue.ownership.redactor(run)(proposals.proposed_lesson(reply))
        await ledger.unlocked()
        with suppress(Refused), ledger.transaction():  # the run may have been deleted meanwhile
            ledger.record(ledger.run(run.id).id, LessonProposed(lesson, reply.usage))
            ledger.refresh_usage(run.id)
            return ledger.cases.offer(case.id, lesson)
        return False

    def _cleaned(self, case: Case, text: str) -> str:
        if not text.strip():
            raise UsageError("The lesson is empty. Forget the case to remove it.")
        redact = self._queue.ownership.redactor(self._ledger.run(case.run_id))
        return self._queue.clean_message(text, redact)
