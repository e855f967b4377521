"""The ledger browser: every past thread, with search and filters."""

from functools import partial
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import Input

from engine.ledger.filters import parse_query
from engine.records.runs import Status
from engine.records.verdicts import OUTCOMES
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import OneLine, Pick
from geode_tui.workbench.panes.browser import BrowserPage, RunBrowser
from geode_tui.workbench.widgets.thread_list import ThreadList

FILTERS = [
    ("workspace:here", "or any folder's path"),
    ("since:today", "or a date, or an age such as 7d"),
    ("until:yesterday", "or a date, or an age"),
    ("judge:jev", "or any part of a judge's name"),
    *((f"verdict:{outcome}", "") for outcome in OUTCOMES),
    *((f"status:{status}", "") for status in Status),
]


class LedgerPane(BrowserPage):
    """The page of past runs, with its search box."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("ledger")
    SCOPED_CSS = False
    DEFAULT_CSS = """
    LedgerPane ThreadList { height: auto; max-height: 40%; }
    LedgerPane > Input.-textual-compact {
        height: 3;
        padding: 0 0 0 1;
        border: round $rule !important;
        border-title-color: $primary;
        border-title-style: bold;
        background: $background;

        &:focus { border: round $primary !important; background-tint: $foreground 0%; }
    }
    .-short LedgerPane {
        ThreadList.pane, ThreadList.pane:focus { max-height: 8; border: none; }
        & > Input.-textual-compact {
            height: 2;
            border: none !important;
            border-top: solid $rule !important;

            &:focus { border: none !important; border-top: solid $primary !important; }
        }
    }
    """

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        empty = "No runs here. Change the search, or start a task."
        self._threads = ThreadList(context.engine.ledger, context.workspace, empty)
        self.browser = RunBrowser(context, self._threads.add_class("pane"))
        self._search = OneLine(
            placeholder="Search, or filter: status:held verdict:contradicted since:7d", compact=True
        )
        self._search.cursor_blink = False
        self._search.border_title = "Ledger"

    def compose(self) -> ComposeResult:
        yield self._search
        yield self.browser

    def take_focus(self) -> None:
        self.action_search()

    async def enter(self) -> None:
        await self._threads.reload(afresh=self._threads.current is None)

    @on(Input.Changed)
    def _find(self) -> None:
        self._threads.which = parse_query(self._search.value, self.context.workspace)
        self.app.in_background(partial(self._threads.reload, afresh=True), only="search")

    @on(Input.Submitted)
    def _go_to_results(self) -> None:
        self.screen.set_focus(self._threads)

    def on_key(self, event: events.Key) -> None:
        if event.key == "down" and self._search.has_focus:
            event.stop()
            self._go_to_results()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        applies = {
            "search": not self._search.has_focus,
            "unfold_thread": self._threads.has_focus and self._threads.can_unfold,
            "fold_thread": self._threads.has_focus and self._threads.can_fold,
        }
        return applies.get(action, True)

    def action_unfold_thread(self) -> None:
        self._threads.toggle_fold()

    def action_fold_thread(self) -> None:
        self._threads.toggle_fold()

    def action_search(self) -> None:
        self.screen.set_focus(self._search)

    def action_add_filter(self) -> None:
        self.app.push_screen(Pick("Add a filter", FILTERS), self._add)

    def _add(self, choice: int | None) -> None:
        if choice is not None:
            self._search.value = f"{self._search.value} {FILTERS[choice][0]}".strip()
