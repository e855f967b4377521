"""A list of runs with the one under the cursor: the body of the review queue and of the ledger."""

import asyncio
from functools import partial
from typing import ClassVar

from textual import getters, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.events import DescendantBlur, DescendantFocus, Key

from engine.base.errors import Conflict, Refused
from engine.records.runs import Run
from engine.runtime.run_detail import RunDetail
from geode_tui.views.review.header import TABS, Tab
from geode_tui.workbench.actions import ACTIONS, bindings
from geode_tui.workbench.actions.action import Action
from geode_tui.workbench.context import Context
from geode_tui.workbench.decisions import Decisions, applies
from geode_tui.workbench.intent import Intent
from geode_tui.workbench.panes.page import Page
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.review.diff_view import DiffView
from geode_tui.workbench.review.file_decisions import FileDecisions, Spot
from geode_tui.workbench.review.file_list import FileList
from geode_tui.workbench.review.queue_list import QueueList
from geode_tui.workbench.review.run_view import RunView
from geode_tui.workbench.review.viewport import Clickable
from geode_tui.workbench.widgets.thread_list import ThreadList

GRANTS = ("approve", "approve_and_commit", "allow_once", "allow_always")
SLOW = ("judge_again", "ask_other")
"""Other decisions may be made while one of these is under way."""
TYPING = "That looked like typing, so nothing was decided. {key} goes to the task box."


def _state(run: Run) -> tuple[object, ...]:
    return run.status, run.digest, run.permission


def _role(action: Action) -> str:
    if action.name in ("next_run", "previous_run"):
        return "move"
    return "decide" if action.scope == "decide" else "other"


class RunBrowser(Vertical):
    """The focus is on the list, where the keys move between runs, or else in the diff."""

    SCOPES: ClassVar[tuple[str, ...]] = ("app", "browse", "decide", "ledger")
    """Those whose keys work here. Any other letter is typing."""
    BINDINGS: ClassVar[list[BindingType]] = bindings("decide", "browse")

    SCOPED_CSS = False
    DEFAULT_CSS = """
    QueueList, FileList {
        border-top: solid $rule;
        border-title-color: $quiet;
        border-title-style: bold;
        padding: 0 0 0 1;
        background: $background;
    }
    QueueList:focus, FileList.-choosing {
        border-top: solid $primary;
        border-title-color: $primary;
    }
    RunView { height: 1fr; }
    .-wide FileList.-beside { dock: left; width: 36; height: 1fr; border-right: solid $rule; }
    """

    app = getters.app(ResilientApp)

    def __init__(self, context: Context, runs: QueueList | ThreadList) -> None:
        super().__init__()
        self.context, self.list = context, runs
        self.view = RunView(context)
        self.files = FileList(self.view.diff)
        self.intent = Intent()
        self.in_diff = False
        self.diff_wanted: str | None = None
        """The id of a run that is to open at its diff, if nothing about it is in doubt."""
        self._room_shared_for = (False, 0)
        self._deciding = False
        self._choosing = asyncio.Lock()

    def compose(self) -> ComposeResult:
        self.files.add_class("-beside")
        yield from (self.list, self.files, self.view)

    def on_mount(self) -> None:
        self.share_room()

    def on_resize(self) -> None:
        self.share_room()

    @property
    def run_detail(self) -> RunDetail | None:
        """The run under the cursor, once it is on the screen."""
        shown = self.view.run_detail
        return shown if shown and shown.run.id == self.list.current else None

    @property
    def is_wide(self) -> bool:
        return self.screen.has_class("-wide")

    def share_room(self) -> None:
        """In the diff, the list of files takes the place of the list of runs."""
        diff = self.view.diff
        files = len(diff.pages.entries) if diff.pages else 0
        self.list.display = not self.in_diff
        self.files.display = self.in_diff and (diff.by_file or (self.is_wide and files > 1))
        self.files.styles.height = None if self.is_wide else min(files + 1, self.size.height // 2)
        self.files.set_class(self.in_diff and diff.by_file, "-choosing")

    # Showing a run

    @on(QueueList.Moved)
    @on(ThreadList.Moved)
    def _follow_cursor(self) -> None:
        shown = self.view.run_detail
        if shown and shown.run.id != self.list.current and not self._is_attempt(self.list.current):
            self.view.show_tab("summary")
            if self.in_diff:
                self.show_tab("summary")
        self.reload_run()

    def _is_attempt(self, run_id: str | None) -> bool:
        attempts = self.view.shown.attempts if self.view.shown else None
        return attempts is not None and any(run.id == run_id for run in attempts.runs)

    def reload_run(self, *, again: bool = False) -> None:
        self.refresh_bindings()
        self.view.is_stale |= again
        self.app.in_background(lambda: self.view.load(self.list.current), only=f"load-{id(self)}")

    @on(RunView.Shown)
    def _take_reading(self, event: RunView.Shown) -> None:
        before, shown = event.before, self.view.shown
        if before and shown and before.stored.run.id == shown.stored.run.id:
            if _state(before.stored.run) != _state(shown.stored.run):
                self.intent.changed()
            if before.stage != shown.stage and self.view.tab == "diff":
                self.show_tab("summary", focus=self.in_diff)
        self._mark_read()
        self.refresh_bindings()

    @on(DescendantFocus)
    @on(DescendantBlur)
    def _take_focus(self) -> None:
        if self.screen.focused is not None:  # it is None while the terminal is in the background
            self.in_diff = self.screen.focused is self.view.diff
            self.share_room()
            self._mark_read()

    def on_click(self) -> None:
        if not self.has_focus_within:
            self.screen.set_focus(self.list)

    def _mark_read(self) -> None:
        if self.run_detail and self.has_focus_within and self.list.current_is_unread:
            mark = partial(self.context.mark_read, self.run_detail.run.id)
            self.app.in_background(mark, recurring=True)

    @on(DiffView.Drawn)
    def _follow_diff(self) -> None:
        diff = self.view.diff
        needs = (diff.by_file, len(diff.pages.entries) if diff.pages else 0)
        if needs != self._room_shared_for:  # setting a height lays the whole screen out again
            self._room_shared_for = needs
            self.share_room()
        self.files.follow()

    def show_tab(self, tab: Tab, *, focus: bool = True) -> None:
        self.view.diff.by_file, self.diff_wanted = False, None
        self.view.show_tab(tab)
        if focus:
            self.in_diff = tab == "diff" and bool(self.view.shown and self.view.shown.entries)
            self.share_room()
            self.screen.set_focus(self.view.diff if self.in_diff else self.list)
        self.refresh_bindings()

    @on(Clickable.Clicked)
    def _take_click(self, clicked: Clickable.Clicked) -> None:
        if clicked.kind == "tab":
            self.show_tab(TABS[int(clicked.name)])
        elif clicked.kind == "file":
            self.show_tab("diff")
            self.call_after_refresh(self.view.diff.go_to_file, int(clicked.name))
        elif clicked.kind == "attempt":
            self._show_attempt(clicked.name)

    @on(FileList.Chosen)
    def _show_file(self, chosen: FileList.Chosen) -> None:
        self.action_choose_files(again=True)
        self.call_after_refresh(self.view.diff.go_to_file, chosen.index)

    def _show_attempt(self, run_id: str) -> None:
        self.list.current = run_id
        self.app.in_background(self.list.reload)

    # Deciding

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        detail, shown = self.run_detail, self.view.shown
        if action in ("next_run", "previous_run"):
            return bool(self.list.runs) and not self.in_diff
        if detail is None or shown is None:
            return False
        if action == "decide":
            return applies(str(parameters[0]), detail)
        if action == "next_stop":
            return self.view.tab in ("evidence", "timeline") or bool(self.view.stops())
        applying = {
            "open_diff": not self.in_diff and bool(shown.entries),
            "choose_files": bool(shown.entries),
            "next_attempt": shown.attempts is not None,
            "previous_attempt": shown.attempts is not None,
        }
        return applying.get(action, True)

    def is_typing(self) -> bool:
        """If so, the person is told."""
        if self.intent.is_typing:
            self.app.tell_once(TYPING.format(key=self.context.key_for("show_loop")))
        return self.intent.is_typing

    def action_decide(self, name: str) -> None:
        if self.is_typing():
            return
        if self.intent.is_unseen and name in GRANTS:
            self.app.tell_once("This changed just now. Look at it, then press the key again.")
        elif name in GRANTS and self.view.shown and not self.view.shown.is_checked:
            self.app.tell_once("It is still being compared with your files. Press the key again.")
        elif self.run_detail and not self._deciding:
            self._deciding = name not in SLOW
            self.app.in_background(partial(self._decide, name, self.run_detail))

    async def _decide(self, name: str, run_detail: RunDetail) -> None:
        async def redraw() -> None:
            self.reload_run(again=True)

        try:
            decisions = Decisions(self.app, self.context, run_detail, redraw, self.intent.was_meant)
            await getattr(decisions, name)()
        except (Conflict, Refused):  # the user's files may have changed, so show what is there now
            self.show_tab("summary")
            self.view.document.scroll_home(animate=False)
            self.intent.changed()
            await redraw()
            raise
        finally:
            self._deciding = self._deciding and name in SLOW

    @on(DiffView.Asked)
    def _act_on_file(self, asked: DiffView.Asked) -> None:
        if self.is_typing():
            return
        if asked.action == "reveal":
            self.view.reveals = not self.view.reveals
            self.reload_run(again=True)
        elif asked.spot and self.run_detail:
            self.app.in_background(partial(self._choose, asked.action, asked.spot))

    async def _choose(self, action: str, spot: Spot) -> None:
        async with self._choosing:
            try:
                await getattr(FileDecisions(self.app, self.context, spot), action)()
            finally:
                self.reload_run(again=True)

    def on_key(self, event: Key) -> None:
        if event.is_printable:
            keys, scopes = self.context.keymap, (*self.SCOPES, "diff" if self.in_diff else "")
            bound = [a for a in ACTIONS if event.key in keys.get(a.name, a.keys).split(",")]
            here = [action for action in bound if action.scope in scopes]
            here.sort(key=lambda action: action.scope != "diff")  # the diff's keys come first
            self.intent.saw_key(event.key, _role(here[0]) if here else None)

    # Moving

    def action_next_run(self) -> None:
        self.list.step(1)

    def action_previous_run(self) -> None:
        self.list.step(-1)

    def action_next_attempt(self, direction: int = 1) -> None:
        if self.view.shown and self.view.shown.attempts and self.list.current:
            ids = [run.id for run in self.view.shown.attempts.runs]
            self._show_attempt(ids[(ids.index(self.list.current) + direction) % len(ids)])

    def action_previous_attempt(self) -> None:
        self.action_next_attempt(-1)

    def action_open_summary(self) -> None:
        self.show_tab("summary")

    def action_open_diff(self) -> None:
        self.show_tab("diff")

    def action_open_evidence(self) -> None:
        self.show_tab("evidence")

    def action_toggle_timeline(self) -> None:
        self.show_tab("summary" if self.view.tab == "timeline" else "timeline")

    @on(DiffView.Left)
    def _leave_diff(self) -> None:
        self.show_tab("summary")

    def action_choose_files(self, again: bool = False) -> None:
        """Pressed in the list of files, it goes back to the lines."""
        diff = self.view.diff
        by_file = again or not (self.in_diff and diff.by_file)
        self.show_tab("diff")
        diff.by_file = by_file
        diff.draw()

    def action_next_stop(self) -> None:
        self.view.step(1)

    def action_previous_stop(self) -> None:
        self.view.step(-1)

    def action_open_stop(self) -> None:
        diff = self.view.diff
        if self.view.tab == "diff" and (diff.by_file or not self.in_diff):
            self.show_tab("diff")
            diff.draw()
        elif self.view.open_stop():
            return
        elif self.in_diff:
            diff.action_more_context()
        elif (
            self.view.tab == "summary"
            and not self.view.stops()
            and self.view.shown
            and self.view.shown.entries
        ):
            self.show_tab("diff")

    def action_next_part(self, direction: int = 1) -> None:
        if self.view.tab == "diff":
            self.show_tab("diff")
            self.view.diff.step_hunk(direction)
        else:
            self.view.document.jump(direction, "part")

    def action_previous_part(self) -> None:
        self.action_next_part(-1)

    def action_view_down(self, direction: int = 1) -> None:
        (self.view.diff if self.view.tab == "diff" else self.view.document).page(direction)

    def action_view_up(self) -> None:
        self.action_view_down(-1)


class BrowserPage(Page):
    """A page whose body is a `RunBrowser`."""

    browser: RunBrowser

    @property
    def run_in_view(self) -> str | None:
        return self.browser.list.current

    def compose(self) -> ComposeResult:
        yield self.browser

    async def reload(self) -> None:
        await self.browser.list.reload()
