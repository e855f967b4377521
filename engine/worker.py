"""Runs due and queued work. Any number of workers and open workbenches can share a ledger."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from engine.base.errors import Refused
from engine.ledger import ledger as ledger_module
from engine.records.runs import Run

if TYPE_CHECKING:
    from engine.core import Engine

POLL_SECONDS = 0.5


class Worker:
    """Starts scheduled runs when they are due, and sends on their results.

    `warn` is told once of each fault in `config.toml`. While there is one, what is due waits.
    """

    def __init__(self, engine: "Engine", warn: Callable[[str], None] | None = None) -> None:
        self._engine = engine
        self._warn, self._warned_of = warn, ""
        self._sending: asyncio.Task[None] | None = None
        self._woken = asyncio.Event()
        self._stopping = False

    def tick(self, due_by: float | None = None) -> None:
        """Start whatever can be started now. With nothing to do, this only reads."""
        if not self._settings_are_sound():
            return
        engine = self._engine
        # A proposal is not started beside a run, where a local model would make the run wait. A
        # program's own model gets no call that the program has not asked for.
        if due_by is None and not engine.working and not engine.services.has_own_model:
            engine.lessons.propose_in_background()
        due_by = due_by or ledger_module.now()
        if not self._has_work(due_by) or engine.ledger.is_locked():
            return
        if engine.ownership.has_orphans():
            engine.ownership.recover()
        self._take_queued()
        while engine.free_slots and engine.schedules.any_due(due_by):
            engine.schedules.queue_due(due_by, engine.free_slots)
            self._take_queued()
        if (self._sending is None or self._sending.done()) and engine.handoffs.pending():
            self._sending = asyncio.create_task(engine.handoffs.send_pending())

    async def work(self, *, once: bool = False) -> None:
        """Until `stop`; or, with `once`, until what is due now has been done."""
        due_by = ledger_module.now() if once else None
        try:
            while not self._stopping:
                self._woken.clear()
                if once:
                    await self._engine.ledger.unlocked()
                self.tick(due_by)
                if once and not self._engine.working:
                    break
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), POLL_SECONDS)
        finally:
            await self.finish_sending()

    def stop(self) -> None:
        self._stopping = True
        self._woken.set()

    async def finish_sending(self) -> None:
        if self._sending:
            await self._sending
            await self._engine.handoffs.send_pending()

    def _settings_are_sound(self) -> bool:
        settings = self._engine.live_settings
        settings.refresh()
        if self._warn and settings.problem not in ("", self._warned_of):
            self._warn(settings.problem)
        self._warned_of = settings.problem
        return not settings.problem

    def _has_work(self, due_by: float) -> bool:
        engine = self._engine
        return bool(
            engine.ownership.has_orphans()
            or engine.ledger.for_any_worker()
            or engine.schedules.any_due(due_by)
            or engine.handoffs.pending()
        )

    def _take_queued(self) -> None:
        engine = self._engine
        for run_id in engine.ledger.for_any_worker():
            if engine.free_slots and not engine.ownership.holds(run_id):
                with suppress(Refused):  # another worker was quicker
                    engine.ownership.adopt(run_id)
                    engine.begin(run_id).add_done_callback(self._after_run)

    def _after_run(self, task: "asyncio.Task[Run]") -> None:
        self._woken.set()
        schedule_id = None if task.cancelled() else task.result().schedule_id
        # If the ledger is locked now, the schedule is paused when it is next due.
        if schedule_id and not self._engine.ledger.is_locked():
            self._engine.schedules.pause_if_failing(schedule_id)
