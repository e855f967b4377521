"""The main screen: one page at a time, with the top bar, the sidebar and the keys around it."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from textual import getters, on
from textual.app import ComposeResult
from textual.containers import Container, Horizontal
from textual.screen import Screen

from engine.records.runs import ACTIVE, Run, Status
from geode_tui.views import labels
from geode_tui.workbench.actions import key_for, short_key
from geode_tui.workbench.context import Context
from geode_tui.workbench.conversation.pane import ConversationPane
from geode_tui.workbench.panes import PAGES
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.sidebar import FoldedSidebar, Sidebar, SidebarState
from geode_tui.workbench.widgets.key_bar import KeyBar
from geode_tui.workbench.widgets.top_bar import TopBar

if TYPE_CHECKING:
    from engine.records.events import Progress, Recorded
    from geode_tui.workbench.panes.page import Page

WIDE = 116
SIDEBAR_BESIDE_CONVERSATION = 100
"""The least width at which the sidebar is not folded."""


class Frame(Screen[None]):
    """`banner` stands in place of the workspace and the model's name."""

    app = getters.app(ResilientApp)

    def __init__(self, workspace: Path, banner: str) -> None:
        super().__init__()
        self.context: Context | None = None
        self.page = "loop"
        self.pages: dict[str, Page] = {}
        """Those that have been shown, apart from the conversation."""
        self.loop = ConversationPane(workspace)
        self.task_box = self.loop.task_box
        self._banner = banner
        self._top_bar, self._key_bar = TopBar(), KeyBar()
        self._sidebar, self._folded = Sidebar(), FoldedSidebar()
        self._page_area = Container(self._folded, self.loop, id="pages")

    def compose(self) -> ComposeResult:
        self._arrange_panes()
        yield self._top_bar
        yield Horizontal(self._sidebar, self._page_area, id="body")
        yield self._key_bar

    def on_mount(self) -> None:
        self.set_focus(self.task_box)
        self._draw_top_bar()

    def on_resize(self) -> None:
        self.call_next(self._arrange_panes)
        self.call_next(self._draw_surroundings)

    def connect(self, context: Context) -> None:
        """Called once the engine is open."""
        from geode_tui.workbench.surroundings import Surroundings

        self.context = context
        self.surroundings = Surroundings(
            self.app, context, self._is_in_view, self._draw_surroundings
        )
        self.loop.connect(context)
        self.catch_up()
        self.set_interval(1, self._tick)

    async def show_page(self, name: str) -> None:
        if name != "loop" and name not in self.pages:
            module_name, _, class_name = PAGES[name].location.partition(":")
            module = import_module(f"geode_tui.workbench.panes.{module_name}")
            self.pages[name] = getattr(module, class_name)(name, self.context)
            await self._page_area.mount(self.pages[name])
        self.page = name
        self._arrange_panes()
        if page := self.pages.get(name):
            page.run_in_conversation = self.loop.run.id if self.loop.run else None
            page.take_focus()
            self.app.in_background(page.enter)
        else:
            self.set_focus(self.task_box)
            self.loop.look_at_draft()
            self._mark_read()
        self._draw_surroundings()

    def hear(self, news: "Recorded | Progress") -> None:
        self.loop.hear(news)
        self.surroundings.hear(news)

    def catch_up(self) -> None:
        """Show the ledger as it is now."""
        self.loop.catch_up()
        if page := self.pages.get(self.page):
            self.app.in_background(page.reload, recurring=True)
        self.surroundings.reload()
        self._mark_read()
        self._draw_surroundings()

    @on(ConversationPane.Changed)
    def _take_thread(self) -> None:
        self._draw_surroundings()

    def _is_in_view(self, run: Run) -> bool:
        if page := self.pages.get(self.page):
            return page.run_in_view == run.id
        shown = self.loop.run
        if shown and run.best_of and run.status is Status.HELD:  # its card offers them all
            return shown.best_of == run.best_of
        return shown is not None and shown.id == run.id

    def _mark_read(self) -> None:
        if self.context and (run := self.loop.run) and run.unread and self._is_in_view(run):
            mark = partial(self.context.mark_read, run.id)
            self.app.in_background(mark, only="mark read", recurring=True)

    def _tick(self) -> None:
        """Keep the clocks of the runs in progress going."""
        if any(thread.status in ACTIVE for thread in self.surroundings.threads):
            with self.app.faults_shown(recurring=True):
                self.loop.show_activity()
                self._draw_surroundings()

    def _short_key(self, action: str) -> str:
        return short_key(key_for(action, self.context.keymap if self.context else {}))

    def _arrange_panes(self) -> None:
        """Show the current page. A class on the screen would restyle every widget to do it."""
        page, width = self.pages.get(self.page), self.app.size.width
        for each in self.pages.values():
            each.display = each is page
        self.loop.display = page is None
        self._sidebar.display = page is None and width >= SIDEBAR_BESIDE_CONVERSATION
        self._folded.display = page is None and not self._sidebar.display

    def _draw_surroundings(self) -> None:
        self._draw_top_bar()
        if self.context is None or not self.app.is_running:
            return
        on_loop, detail = self.page == "loop", self.loop.detail
        state = SidebarState(
            self.context.workspace,
            self._short_key,
            self.surroundings.threads,
            detail.run.id if detail and on_loop else None,
            self.surroundings.judge,
            detail.verdicts if detail else (),
        )
        if self._sidebar.display:
            self._sidebar.present(state)
        elif self._folded.display:
            self._folded.show_state(state)
        self._key_bar.show_facts(self._facts() if on_loop else "")

    def _draw_top_bar(self) -> None:
        keys = {page: self._short_key(f"show_{page}") for page in PAGES}
        place, badges = labels.folder(self.task_box.workspace), {}
        if self.context:
            place += f" · {self.surroundings.branch}" if self.surroundings.branch else ""
            badges = dict(self.surroundings.badges)
            if self.page == "loop":
                badges.pop("loop", None)
        self._top_bar.present(self.page, keys, badges, self._banner or place)

    def _facts(self) -> str:
        facts, thread = [self._banner or self.surroundings.model], self.loop.transcript.thread
        if thread and thread.context_share is not None:
            facts += [labels.dollars(self.loop.usage), f"context {thread.context_share:.0%}"]
        return " · ".join(facts)
