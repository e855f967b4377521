"""Keeps the screen true to the ledger, whichever thread or process writes to it."""

from collections.abc import Callable

from engine.core import Engine
from engine.records.events import Progress, Recorded
from engine.worker import POLL_SECONDS, Worker
from geode_tui.workbench.resilient import ResilientApp


class Feed:
    """Passes the engine's news to the screen. A burst of news costs one reading of the ledger."""

    def __init__(
        self,
        app: ResilientApp,
        engine: Engine,
        on_change: Callable[[], None],
        on_news: Callable[[Recorded | Progress], None],
        on_progress: Callable[[], None],
    ) -> None:
        self._app, self._ledger = app, engine.ledger
        self._on_change, self._on_news, self._on_progress = on_change, on_news, on_progress
        self._worker = Worker(engine)
        self._revision = 0
        self._is_stale = False
        engine.listen(self.hear)
        app.set_interval(POLL_SECONDS, self._poll)

    def hear(self, news: Recorded | Progress | None = None) -> None:
        """May be called on any thread."""
        self._app.call_later(self._take, news)

    def _take(self, news: Recorded | Progress | None) -> None:
        if news:
            self._on_news(news)
        if isinstance(news, Progress):
            self._show(news)
        elif not self._is_stale:
            self._is_stale = True
            self._app.call_later(self._show)

    def _poll(self) -> None:
        """Do what is due, and notice what other processes have done."""
        if not self._app.is_running:
            return
        with self._app.faults_shown(recurring=True):
            if (revision := self._ledger.outside_revision()) != self._revision:
                self._revision = revision
                self.hear()
            self._worker.tick()

    def _show(self, progress: Progress | None = None) -> None:
        with self._app.faults_shown(recurring=True):
            if self._is_stale:
                self._is_stale = False
                self._on_change()
            if progress:
                self._on_progress()
