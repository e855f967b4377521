"""Keeps the screen true to the ledger, whichever thread or process writes to it."""

from collections.abc import Callable
from functools import partial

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
        self._worker = Worker(engine, warn=partial(app.tell, severity="error"))
        self._settings = engine.live_settings
        self._settings_shown = self._settings.current, ""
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
            self._follow_settings()

    def _follow_settings(self) -> None:
        """Show what the worker found when it read config.toml."""
        before, problem_before = self._settings_shown
        settings, problem = self._settings_shown = self._settings.current, self._settings.problem
        if settings.theme != before.theme and settings.theme in self._app.available_themes:
            self._app.theme = settings.theme
        if settings is not before or problem != problem_before:
            self.hear()

    def _show(self, progress: Progress | None = None) -> None:
        with self._app.faults_shown(recurring=True):
            if self._is_stale:
                self._is_stale = False
                self._on_change()
            if progress:
                self._on_progress()
