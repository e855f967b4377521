"""The lab's own dialogs."""

from collections.abc import Callable
from typing import ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import ProgressBar

from engine.records.runs import Mark
from engine.runtime.run_detail import RunDetail
from geode_tui.views.lab import marking_rows
from geode_tui.views.rows import Detail
from geode_tui.workbench.dialogs import Dialog, Reader


class Marking(Reader):
    """`mark` stays None if the person leaves."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus", "mark('right')", "Right"),
        Binding("minus", "mark('wrong')", "Wrong"),
        Binding("n", "mark('skip')", "Can't tell"),
    ]

    mark: Mark | Literal["skip"] | None = None

    def __init__(self, title: str, run_detail: RunDetail) -> None:
        super().__init__(Detail(title, lambda: marking_rows(run_detail)))

    def action_mark(self, mark: Mark | Literal["skip"]) -> None:
        self.mark = mark
        self.dismiss()


class Asking(Dialog[None]):
    """Shows a panel's progress, and lets the person stop it."""

    DEFAULT_CSS = "Asking ProgressBar, Asking Bar { width: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "stop", "Stop")]

    def __init__(self, total: int, stop: Callable[[], object]) -> None:
        super().__init__("Asking the judges", "If you stop, it resumes from there next time.")
        self._bar, self._stop = ProgressBar(total), stop
        self._finished = False

    def body(self) -> ComposeResult:
        yield self._bar

    def advance(self, done: int, total: int) -> None:
        self._bar.update(progress=done, total=total)

    def action_stop(self) -> None:
        self._stop()

    def finish(self) -> None:
        """Close now, or as soon as whatever was opened over it has closed."""
        self._finished = True
        self.on_screen_resume()

    def on_screen_resume(self) -> None:
        if self._finished and self.is_active:
            self._finished = False
            self.dismiss()
