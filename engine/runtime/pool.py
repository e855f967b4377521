"""The runs that one engine is working on: so many at once, and the rest in line."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress

from engine.base.errors import LedgerError
from engine.config.settings import Settings
from engine.ledger.ledger import Ledger
from engine.records.runs import Run, Status
from engine.runtime.executor import RunExecutor
from engine.runtime.ownership import RunOwnership

WATCH_SECONDS = 0.5


class Pool:
    """Works on up to `size` runs at once, and keeps the rest in line.

    With `shares`, another process may take a run that is in line here.
    """

    def __init__(
        self,
        ledger: Ledger,
        ownership: RunOwnership,
        executor: RunExecutor,
        size: int,
        shares: bool,
    ) -> None:
        self._ledger = ledger
        self._ownership = ownership
        self._executor = executor
        self._size = size
        self._slots = asyncio.Semaphore(size)
        self._shares = shares
        self._tasks: dict[str, asyncio.Task[Run]] = {}
        self._closing = False
        self._watch: asyncio.TimerHandle | None = None

    @property
    def working(self) -> Collection[str]:
        return self._tasks.keys()

    @property
    def free_slots(self) -> int:
        return 0 if self._closing else max(self._size - len(self._tasks), 0)

    def begin(self, run: Run, settings: Callable[[], Settings]) -> "asyncio.Task[Run]":
        if run.id not in self._tasks:
            if self._shares and not self.free_slots:
                self._ledger.amend(run.id, for_any_worker=True)
            self._tasks[run.id] = asyncio.create_task(self._work(run, settings))
            self._tasks[run.id].add_done_callback(lambda _: self.let_go(run))
            if self._watch is None:
                self._watch_for_stops()
        return self._tasks[run.id]

    async def rest(self, run_id: str) -> None:
        while task := self._tasks.get(run_id):
            await asyncio.wait([task])

    def cancel(self, run_id: str) -> bool:
        if (task := self._tasks.get(run_id)) and not task.cancelling():
            task.cancel()
        return task is not None

    def interrupt(self) -> None:
        self._closing = self._executor.closing = True
        for run_id in self._tasks:
            self.cancel(run_id)

    async def aclose(self) -> None:
        self.interrupt()
        while self._tasks:
            await asyncio.wait(self._tasks.values())
        if self._watch:
            self._watch.cancel()

    def let_go(self, run: Run) -> None:
        """Let go of a run. One that never began is cancelled, unless we are closing."""
        self._tasks.pop(run.id, None)
        try:
            with suppress(LedgerError):  # with its lock free, it will be found interrupted
                if not self._closing and self._ledger.run(run.id).status is Status.QUEUED:
                    self._ownership.stop(run, Status.CANCELLED, "You cancelled it.")
        finally:
            self._ownership.release(run.id)

    async def _work(self, run: Run, settings: Callable[[], Settings]) -> Run:
        try:
            await self._slots.acquire()
        except asyncio.CancelledError:
            if not self._closing:
                await self._ledger.unlocked()  # `let_go` is about to record the cancellation
            raise
        try:
            return await self._executor.work(run, settings)
        finally:
            self._slots.release()

    def _watch_for_stops(self) -> None:
        """Another process cancels one of our runs by leaving a note in the ledger."""
        self._watch = None
        if self._tasks:
            self._watch = asyncio.get_running_loop().call_later(
                WATCH_SECONDS, self._watch_for_stops
            )
            with suppress(LedgerError):
                for run_id in self._ledger.asked_to_stop():
                    self.cancel(run_id)
