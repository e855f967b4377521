"""The main screen: one page at a time, between the top bar and the task box."""

from importlib import import_module
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen

from engine.base.errors import Refused
from engine.records.runs import ACTIVE, NEEDS_A_PERSON
from geode_tui.views import labels
from geode_tui.views.welcome import welcome_rows
from geode_tui.workbench import sending
from geode_tui.workbench.panes import PAGES
from geode_tui.workbench.panes.judge import JudgePane
from geode_tui.workbench.panes.loop import LoopPane
from geode_tui.workbench.panes.verdict import VerdictPane
from geode_tui.workbench.widgets.key_bar import KeyBar
from geode_tui.workbench.widgets.other_runs import OtherRuns
from geode_tui.workbench.widgets.task_box import TaskBox
from geode_tui.workbench.widgets.top_bar import TopBar

if TYPE_CHECKING:
    from geode_tui.workbench.app import Workbench
    from geode_tui.workbench.panes.page import Page

WIDE = 116


class Frame(Screen[None]):
    """`banner` stands in place of the workspace and the model's name."""

    def __init__(self, bench: "Workbench", banner: str) -> None:
        super().__init__()
        self.page = "loop"
        self.pages: dict[str, Page] = {}
        """Those that have been shown, apart from the loop."""
        self.loop = LoopPane(bench.key_for)
        self.task_box = TaskBox(bench.workspace)
        self.other_runs = OtherRuns()
        self._bench, self._banner = bench, banner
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
        self._top_bar.show_pages(self.page, {}, self._bench.key_for)
        self._title_task_box()

    def on_resize(self) -> None:
        self.call_next(self._arrange_panes)

    def on_run_browser_shown(self) -> None:
        with self._bench.faults_shown(recurring=True):
            self._draw_surroundings()

    def show_welcome(self, offers: list[str] | None = None) -> None:
        self.loop.clear(welcome_rows(self._bench.workspace, self._bench.key_for, offers))

    async def show_page(self, name: str) -> None:
        if name != "loop" and name not in self.pages:
            await self._bench.connected.wait()
            module = import_module(f"geode_tui.workbench.panes.{name}")
            self.pages[name] = getattr(module, PAGES[name][1])(self._bench)
            await self.page_area.mount(self.pages[name])
        self.page = name
        self._arrange_panes()
        if page := self.pages.get(name):
            page.take_focus()
            self._bench.attempt(page.enter)
        else:
            self.set_focus(self.task_box)
        self._draw_surroundings()

    def catch_up(self) -> None:
        """Show the ledger as it is now."""
        try:
            self.loop.catch_up(self._bench.engine.ledger)
        except Refused:  # the run has been deleted
            self.show_welcome()
        if page := self.pages.get(self.page):
            self._bench.in_background(page.reload, recurring=True)
        self._draw_surroundings()

    def _arrange_panes(self) -> None:
        """Show the current page. A class on the screen would restyle every widget to do it."""
        page = self.pages.get(self.page)
        for each in self.pages.values():
            each.display = each is page
        self._thread.display = self.task_box.display = page is None
        self._side.display = page is None or (page.SHOWS_VERDICTS and self.size.width >= WIDE)

    def _draw_surroundings(self) -> None:
        bench, page = self._bench, self.pages.get(self.page)
        if not (bench.connected.is_set() and bench.is_running):
            return
        services, settings = bench.engine.services, bench.engine.settings
        route, review = services.route(settings), services.review_policy(settings)
        self._judge.show_route(route, review, bench.key_for("toggle_judge"))
        self._verdict.show_verdicts(page.verdicts if page else self.loop.verdicts)
        self.other_runs.show_runs(bench.engine.ledger, self.loop.run, bench.key_for("switch_run"))
        self._top_bar.show_pages(self.page, self._badges(), bench.key_for)
        place = self.loop.run.workspace if self.loop.run and not page else bench.workspace
        self._top_bar.show_place(self._banner or labels.folder(place))
        self.loop.show_facts(self._banner or labels.model(services.model_name(settings)))
        self._title_task_box()

    def _badges(self) -> dict[str, str]:
        ledger = self._bench.engine.ledger
        counts = {
            "loop": ("▶", 0 if self.page == "loop" else ledger.count(ACTIVE)),
            "review": ("◆", ledger.count(NEEDS_A_PERSON)),
            "ledger": ("●", ledger.unread()),
        }
        return {page: f"{sign}{number}" for page, (sign, number) in counts.items() if number}

    def _title_task_box(self) -> None:
        bench = self._bench
        title, hint = sending.prompt(self.loop.run, bench.workspace, bench.key_for("new_thread"))
        if self.task_box.placeholder != hint or title not in str(self.task_box.border_title):
            self.task_box.border_title, self.task_box.placeholder = Content(title), hint
            self.refresh_bindings()
