"""The lab's own dialogs."""

from collections.abc import Callable
from typing import ClassVar, Literal

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import ProgressBar

from engine.dossier import Dossier
from geode_tui.dialogs import Dialog
from geode_tui.views.lab import marking_rows
from geode_tui.widgets.document import Document


class Marking(Dialog[Literal["right", "wrong", "skip"]]):
    DEFAULT_CSS = """
    Marking #dialog { width: 120 !important; height: 100% !important; }
    Marking Document { height: 1fr; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus", "dismiss('right')", "Right"),
        Binding("minus", "dismiss('wrong')", "Wrong"),
        Binding("n", "dismiss('skip')", "Can't tell"),
        Binding("space", "page(1)", "Down"),
        Binding("b", "page(-1)", "Up"),
    ]

    def __init__(self, title: str, dossier: Dossier) -> None:
        super().__init__(title)
        self._document = Document(marking_rows(dossier))
        self._document.can_focus = True

    def body(self) -> ComposeResult:
        yield self._document

    def action_page(self, direction: int) -> None:
        self._document.page(direction)


class Asking(Dialog[None]):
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
