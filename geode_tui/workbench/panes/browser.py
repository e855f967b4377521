"""A list of runs over the one under the cursor: the body of the review queue and of the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import getters, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.events import DescendantFocus, Key
from textual.message import Message

from engine.base.errors import Conflict
from engine.records.runs import Run
from engine.records.verdicts import Verdict
from engine.runtime.run_detail import RunDetail
from geode_tui.workbench.actions import ACTIONS, bindings
from geode_tui.workbench.actions.action import Action
from geode_tui.workbench.context import Context
from geode_tui.workbench.decisions import Decisions, applies
from geode_tui.workbench.intent import Intent
from geode_tui.workbench.messages import VerdictsShown
from geode_tui.workbench.panes.page import Page
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.widgets.document import Document
from geode_tui.workbench.widgets.run_list import RunList
from geode_tui.workbench.widgets.run_view import RunView
from geode_tui.workbench.widgets.thread_list import ThreadList

SCOPES = ("app", "browse", "decide", "ledger")
GRANTS = ("approve", "allow_once", "allow_always")
SLOW = ("judge_again", "ask_other")
"""Other decisions may be made while one of these is under way."""
TYPING = "That looked like typing, so nothing was decided. {key} goes to the task box."


def _was_replaced(old: Run, new: Run) -> bool:
    return old.id == new.id and (old.status, old.digest, old.permission) != (
        new.status,
        new.digest,
        new.permission,
    )


def _role(action: Action) -> str:
    if action.name in ("next_run", "previous_run"):
        return "move"
    return "decide" if action.scope == "decide" else "other"


class RunBrowser(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = bindings("decide", "browse")

    SCOPED_CSS = False
    DEFAULT_CSS = """
    RunList, RunView {
        border: round $rule;
        border-title-color: $primary;
        border-title-style: bold;
        border-subtitle-color: $quiet;
        padding: 0 0 0 1;
        background: $background;
    }
    RunList { height: auto; max-height: 8; }
    RunList:focus { border: round $primary; }
    RunView, #run { height: 1fr; }
    #source { height: 5; border-top: solid $rule; border-title-color: $quiet; }

    /* With few lines to spare, a rule above a pane takes the place of its frame. */
    .-short {
        RunList, RunList:focus, RunView { border: none; border-top: solid $rule; }
        RunList { max-height: 4; }
    }
    """

    app = getters.app(ResilientApp)

    @dataclass
    class Shown(Message):
        verdicts: Sequence[Verdict]

    def __init__(self, context: Context, runs: RunList | ThreadList) -> None:
        super().__init__()
        self.context = context
        self.list = runs
        self.view = RunView(context)
        self.intent = Intent()
        self._deciding = False

    def compose(self) -> ComposeResult:
        yield self.list
        yield self.view

    @property
    def run_detail(self) -> RunDetail | None:
        """The run under the cursor, once it is on the screen."""
        shown = self.view.run_detail
        return shown if shown and shown.run.id == self.list.current else None

    @on(RunList.Moved)
    @on(ThreadList.Moved)
    @on(DescendantFocus)
    def _show_current(self) -> None:
        self.refresh_bindings()
        self.app.in_background(self._load, only=f"load-{id(self)}")

    async def _load(self) -> None:
        before = self.view.run_detail
        await self.view.load(self.list.current, width=(self.size.width or self.app.size.width) - 4)
        if before and self.run_detail and _was_replaced(before.run, self.run_detail.run):
            self.intent.changed()
        if self.run_detail and self.list.has_focus and self.list.current_is_unread:
            mark_read = partial(
                self.context.engine.ledger.set_unread, self.run_detail.run.id, False
            )
            self.app.in_background(partial(self.context.write, mark_read))
        self.refresh_bindings()
        self.post_message(self.Shown(self.run_detail.verdicts if self.run_detail else ()))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "decide":
            return self.run_detail is not None and applies(str(parameters[0]), self.run_detail)
        if action == "next_stop":
            return self.run_detail is not None and (
                self.view.on_timeline or bool(self.run_detail.claims)
            )
        return True

    def action_decide(self, name: str) -> None:
        if self.intent.is_typing:
            self.app.tell_once(TYPING.format(key=self.context.key_for("show_loop")))
        elif self.intent.is_unseen and name in GRANTS:
            self.app.tell_once("This changed just now. Look at it, then press the key again.")
        elif self.run_detail and not self._deciding:
            self._deciding = name not in SLOW
            self.app.in_background(partial(self._decide, name, self.run_detail))

    async def _decide(self, name: str, run_detail: RunDetail) -> None:
        try:
            was_meant = self.intent.was_meant
            decisions = Decisions(self.app, self.context, run_detail, self.view.redraw, was_meant)
            await getattr(decisions, name)()
        except Conflict:
            self.view.document.scroll_home(animate=False)
            raise
        finally:
            self._deciding = self._deciding and name in SLOW

    def on_key(self, event: Key) -> None:
        if event.is_printable:
            keys = self.context.keymap
            bound = [a for a in ACTIONS if event.key in keys.get(a.name, a.keys).split(",")]
            roles = [_role(action) for action in bound if action.scope in SCOPES]
            self.intent.saw_key(event.key, next(iter(roles), None))

    def on_click(self) -> None:
        self.screen.set_focus(self.list)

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

    async def action_toggle_timeline(self) -> None:
        await self.view.toggle_timeline()
        self.refresh_bindings()

    def action_next_part(self) -> None:
        self.view.document.jump(1, "part")

    def action_previous_part(self) -> None:
        self.view.document.jump(-1, "part")

    def action_view_down(self) -> None:
        self.view.document.page(1)

    def action_view_up(self) -> None:
        self.view.document.page(-1)


class BrowserPage(Page):
    SHARES_SIDEBAR = True

    browser: RunBrowser

    def compose(self) -> ComposeResult:
        yield self.browser

    @on(RunBrowser.Shown)
    def _show_verdicts(self, shown: RunBrowser.Shown) -> None:
        self.post_message(VerdictsShown(self.name or "", shown.verdicts))

    async def reload(self) -> None:
        await self.browser.list.reload()
