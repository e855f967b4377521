"""A list of runs over the one under the cursor: the body of the review queue and of the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.events import DescendantFocus
from textual.message import Message

from engine.dossier import Dossier
from engine.judging.verdict import Verdict
from engine.ledger.queries import Filter
from geode_tui.actions import bindings
from geode_tui.decisions import Decisions, applies
from geode_tui.panes.page import Page
from geode_tui.widgets.document import Document
from geode_tui.widgets.run_list import RunList
from geode_tui.widgets.run_view import RunView

if TYPE_CHECKING:
    from geode_tui.app import Workbench


class RunBrowser(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = bindings("decide", "browse")

    @dataclass
    class Shown(Message):
        pass

    def __init__(self, bench: "Workbench", which: Filter, empty: str) -> None:
        super().__init__()
        self.bench = bench
        self.list = RunList(bench.engine.ledger, which, empty)
        self.view = RunView(bench.engine.ledger, bench.key_for)

    def compose(self) -> ComposeResult:
        yield self.list
        yield self.view

    @property
    def dossier(self) -> Dossier | None:
        """The run under the cursor, once it is on the screen."""
        shown = self.view.dossier
        return shown if shown and shown.run.id == self.list.current else None

    @on(RunList.Moved)
    @on(DescendantFocus)
    def _show_current(self) -> None:
        self.refresh_bindings()
        self.bench.attempt(self._load, only=f"load-{id(self)}")

    async def _load(self) -> None:
        await self.view.load(self.list.current)
        if self.dossier and self.list.has_focus and self.list.current_is_unread:
            self.bench.engine.ledger.set_unread(self.dossier.run.id, False)
            self.bench.ledger_changed()
        self.refresh_bindings()
        self.post_message(self.Shown())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "decide":
            return self.dossier is not None and applies(str(parameters[0]), self.dossier)
        if action == "next_stop":
            return self.dossier is not None and (self.view.on_timeline or bool(self.dossier.claims))
        return True

    def action_decide(self, name: str) -> None:
        if self.dossier:
            self.bench.attempt(getattr(Decisions(self.bench, self.view, self.dossier), name))

    def action_next_run(self) -> None:
        self.list.step(1)

    def action_previous_run(self) -> None:
        self.list.step(-1)

    def action_next_stop(self) -> None:
        self.view.step(1)

    def action_previous_stop(self) -> None:
        self.view.step(-1)

    def action_open_stop(self) -> None:
        if detail := self.view.detail():
            self.post_message(Document.Opened(detail))

    def action_toggle_timeline(self) -> None:
        self.view.toggle_timeline()
        self.refresh_bindings()

    def action_view_down(self) -> None:
        self.view.document.page(1)

    def action_view_up(self) -> None:
        self.view.document.page(-1)


class BrowserPage(Page):
    SHOWS_VERDICTS = True

    browser: RunBrowser

    def compose(self) -> ComposeResult:
        yield self.browser

    @property
    def verdicts(self) -> Sequence[Verdict]:
        return self.browser.dossier.verdicts if self.browser.dossier else ()

    async def reload(self) -> None:
        await self.browser.list.reload()
