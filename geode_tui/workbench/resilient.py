"""An app that shows what goes wrong and carries on, since ending it would end its runs."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeVar

from textual.app import App
from textual.notifications import SeverityLevel
from textual.screen import Screen

from engine.base.errors import GeodeError
from engine.base.files import error_message
from geode_tui.views.rows import literal

SECONDS_BEFORE_REPEATING = 5

T = TypeVar("T")


class ResilientApp(App[str]):
    """All that a page sees of the app: questions, notices and background work."""

    _last_told = ("", 0.0)

    async def ask(self, dialog: Screen[T]) -> T:
        """Show a dialog and wait for its answer. Only background work may wait for a person."""
        return await self.push_screen_wait(dialog)

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        lines = "\n".join(map(literal, text.split("\n")))
        self.notify(lines, severity=severity, markup=False, timeout=4 + len(text) / 25)

    def tell_once(self, text: str, severity: SeverityLevel = "warning") -> None:
        """For what may come up many times in a row."""
        last, told_at = self._last_told
        if text != last or monotonic() - told_at > SECONDS_BEFORE_REPEATING:
            self.tell(text, severity)
        self._last_told = text, monotonic()

    def in_background(
        self, work: Callable[[], Awaitable[object]], *, only: str = "", recurring: bool = False
    ) -> None:
        """`only` names work that a later start of the same name ends."""

        async def guarded() -> None:
            with self.faults_shown(recurring=recurring):
                await work()

        job: Callable[[], Any] = guarded  # not a coroutine, since it may be ended before it starts
        self.run_worker(job, group=only or "default", exclusive=bool(only))

    @contextmanager
    def faults_shown(self, *, recurring: bool = False) -> Iterator[None]:
        """`recurring` is for what nobody asked for, which would fail again and again."""
        try:
            yield
        except (GeodeError, OSError) as error:
            (self.tell_once if recurring else self.tell)(error_message(error), "error")
        except Exception as error:  # noqa: BLE001 - a fault here must not end running tasks
            if self.is_running:  # on the way out, late news finds its widgets gone
                self.report_fault(error)

    def report_fault(self, error: Exception) -> None:
        self.tell_once(f"Unexpected error: {error!r}", "error")

    def on_load(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(self._show_stray_fault)
        if not self.is_headless:  # left to the system, it would end with the terminal in our mode
            loop.add_signal_handler(signal.SIGTERM, self.exit, None, 128 + signal.SIGTERM)

    def _show_stray_fault(self, _: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """Such as that of a run which could not even record why it stopped."""
        if isinstance(error := context.get("exception"), Exception):
            with self.faults_shown(recurring=True):
                raise error

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        with self.faults_shown():
            return await super().run_action(*arguments, **options)
        return True
