"""Keeps the screen true to the ledger, whichever thread or process writes to it."""

from typing import TYPE_CHECKING

from engine.base.text import count
from engine.ledger.reader import Filter
from engine.records.events import Progress, Recorded
from engine.records.runs import Status
from engine.worker import POLL_SECONDS, Worker

if TYPE_CHECKING:
    from geode_tui.workbench.app import Workbench


class Feed:
    """A burst of news costs one reading of the ledger."""

    def __init__(self, bench: "Workbench") -> None:
        self._bench = bench
        self._worker = Worker(bench.engine)
        self._revision = 0
        self._is_stale = False
        bench.engine.listen(self.hear)
        bench.set_interval(POLL_SECONDS, self._poll)
        with bench.faults_shown():
            self._point_out_interruptions()

    def hear(self, news: Recorded | Progress | None = None) -> None:
        """May be called on any thread."""
        self._bench.call_later(self._take, news)

    def _take(self, news: Recorded | Progress | None) -> None:
        if isinstance(news, Progress):
            self._show(news)
        elif not self._is_stale:
            self._is_stale = True
            self._bench.call_later(self._show)

    def _point_out_interruptions(self) -> None:
        runs = self._bench.engine.ledger.summaries(Filter(statuses=[Status.INTERRUPTED]))
        if unseen := sum(run.unread for run in runs):
            what, key = count(unseen, "interrupted run"), self._bench.key_for("show_ledger")
            self._bench.tell(f"{what} can be resumed from the ledger: {key}.", "warning")

    def _poll(self) -> None:
        """Do what is due, and notice what other processes have done."""
        if not self._bench.is_running:
            return
        with self._bench.faults_shown(recurring=True):
            if (revision := self._bench.engine.ledger.outside_revision()) != self._revision:
                self._revision = revision
                self.hear()
            self._bench.frame.loop.show_silence()
            self._worker.tick()

    def _show(self, progress: Progress | None = None) -> None:
        with self._bench.faults_shown(recurring=True):
            if self._is_stale:
                self._is_stale = False
                self._bench.frame.catch_up()
            if progress:
                self._bench.frame.loop.show_progress(progress)
