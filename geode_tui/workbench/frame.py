"""The main screen: one page at a time, between the top bar and the task box."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual import getters
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen

from engine.base.errors import Refused
from engine.records.runs import ACTIVE, NEEDS_A_PERSON
from geode_tui.views import labels
from geode_tui.views.welcome import welcome_rows
from geode_tui.workbench import sending
from geode_tui.workbench.actions import key_for
from geode_tui.workbench.context import Context
from geode_tui.workbench.messages import VerdictsShown
from geode_tui.workbench.panes import PAGES
from geode_tui.workbench.panes.judge import JudgePane
from geode_tui.workbench.panes.loop import LoopPane
from geode_tui.workbench.panes.verdict import VerdictPane
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.widgets.key_bar import KeyBar
from geode_tui.workbench.widgets.other_runs import OtherRuns
from geode_tui.workbench.widgets.task_box import TaskBox
from geode_tui.workbench.widgets.top_bar import TopBar

if TYPE_CHECKING:
    from collections.abc import Sequence

    from engine.records.verdicts import Verdict
    from geode_tui.workbench.panes.page import Page

WIDE = 116


class Frame(Screen[None]):
    """`banner` stands in place of the workspace and the model's name."""

    app = getters.app(ResilientApp)

    def __init__(self, workspace: Path, banner: str) -> None:
        super().__init__()
        self.workspace = workspace
        self.context: Context | None = None
        """Set once the engine is open."""
        self.page = "loop"
        self.pages: dict[str, Page] = {}
        """Those that have been shown, apart from the loop."""
        self.loop = LoopPane(self._key_for)
        self.task_box = TaskBox(workspace)
        self.other_runs = OtherRuns()
        self._banner = banner
        self._page_verdicts: dict[str, Sequence[Verdict]] = {}
        self._top_bar, self._judge, self._verdict = TopBar(), JudgePane(), VerdictPane()
        self._thread = Container(self.other_runs, self.loop)
        self._side = Container(self._judge, self._verdict, id="side")
        self.page_area = Container(self._thread, id="pages")

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield Container(self.page_area, self._side, id="body")
        yield self.task_box
        yield KeyBar()

    def on_mount(self) -> None:
        self.set_focus(self.task_box)
        self.show_welcome()
        self._top_bar.show_pages(self.page, {}, self._key_for)
        self._title_task_box()
        self.set_interval(0.5, self.loop.show_silence)

    def _key_for(self, action: str) -> str:
        return key_for(action, self.context.keymap if self.context else {})

    def on_resize(self) -> None:
        self.call_next(self._arrange_panes)

    def on_verdicts_shown(self, shown: VerdictsShown) -> None:
        self._page_verdicts[shown.page] = shown.verdicts
        with self.app.faults_shown(recurring=True):
            self._draw_surroundings()

    def show_welcome(self, offers: list[str] | None = None) -> None:
        self.loop.clear(welcome_rows(self.workspace, self._key_for, offers))

    async def show_page(self, name: str) -> None:
        if name != "loop" and name not in self.pages:
            module_name, _, class_name = PAGES[name].location.partition(":")
            module = import_module(f"geode_tui.workbench.panes.{module_name}")
            self.pages[name] = getattr(module, class_name)(name, self.context)
            await self.page_area.mount(self.pages[name])
        self.page = name
        self._arrange_panes()
        if page := self.pages.get(name):
            page.run_in_conversation = self.loop.run.id if self.loop.run else None
            page.take_focus()
            self.app.in_background(page.enter)
        else:
            self.set_focus(self.task_box)
        self._draw_surroundings()

    def catch_up(self) -> None:
        """Show the ledger as it is now."""
        if self.context is None:
            return
        try:
            self.loop.catch_up(self.context.engine.ledger)
        except Refused:  # the run has been deleted
            self.show_welcome()
        if page := self.pages.get(self.page):
            self.app.in_background(page.reload, recurring=True)
        self._draw_surroundings()

    def _arrange_panes(self) -> None:
        """Show the current page. A class on the screen would restyle every widget to do it."""
        page = self.pages.get(self.page)
        for each in self.pages.values():
            each.display = each is page
        self._thread.display = self.task_box.display = page is None
        self._side.display = page is None or (page.SHARES_SIDEBAR and self.size.width >= WIDE)

    def _draw_surroundings(self) -> None:
        context, page = self.context, self.pages.get(self.page)
        if context is None or not self.app.is_running:
            return
        services, settings = context.engine.services, context.engine.settings
        route, review = services.route(settings), services.review_policy(settings)
        self._judge.show_route(route, review, self._key_for("toggle_judge"))
        self._verdict.show_verdicts(
            self._page_verdicts.get(self.page, ()) if page else self.loop.verdicts
        )
        self.other_runs.show_runs(context.engine.ledger, self.loop.run, self._key_for("switch_run"))
        self._top_bar.show_pages(self.page, self._badges(context), self._key_for)
        place = self.loop.run.workspace if self.loop.run and not page else self.workspace
        self._top_bar.show_place(self._banner or labels.folder(place))
        self.loop.show_facts(self._banner or labels.model(services.model_name(settings)))
        self._title_task_box()

    def _badges(self, context: Context) -> dict[str, str]:
        ledger = context.engine.ledger
        counts = {
            "loop": ("▶", 0 if self.page == "loop" else ledger.count(ACTIVE)),
            "review": ("◆", ledger.count(NEEDS_A_PERSON)),
            "ledger": ("●", ledger.unread()),
        }
        return {page: f"{sign}{number}" for page, (sign, number) in counts.items() if number}

    def _title_task_box(self) -> None:
        title, hint = sending.prompt(self.loop.run, self.workspace, self._key_for("new_thread"))
        if self.task_box.placeholder != hint or title not in str(self.task_box.border_title):
            self.task_box.border_title, self.task_box.placeholder = Content(title), hint
            self.refresh_bindings()
