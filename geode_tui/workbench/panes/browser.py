"""A list of runs over the one under the cursor: the body of the review queue and of the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.events import DescendantFocus, Key
from textual.message import Message

from engine.ledger.reader import Filter
from engine.records.runs import Run
from engine.records.verdicts import Verdict
from engine.runtime.run_detail import RunDetail
from geode_tui.workbench.actions import ACTIONS, bindings
from geode_tui.workbench.actions.action import Action
from geode_tui.workbench.decisions import Decisions, applies
from geode_tui.workbench.intent import Intent
from geode_tui.workbench.panes.page import Page
from geode_tui.workbench.widgets.document import Document
from geode_tui.workbench.widgets.run_list import RunList
from geode_tui.workbench.widgets.run_view import RunView

if TYPE_CHECKING:
    from geode_tui.workbench.app import Workbench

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

    @dataclass
    class Shown(Message):
        pass

    def __init__(self, bench: "Workbench", which: Filter, empty: str) -> None:
        super().__init__()
        self.bench = bench
        self.list = RunList(bench.engine.ledger, bench.workspace, which, empty)
        self.view = RunView(bench)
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
    @on(DescendantFocus)
    def _show_current(self) -> None:
        self.refresh_bindings()
        self.bench.attempt(self._load, only=f"load-{id(self)}")

    async def _load(self) -> None:
        before = self.view.run_detail
        await self.view.load(self.list.current)
        if before and self.run_detail and _was_replaced(before.run, self.run_detail.run):
            self.intent.changed()
        if self.run_detail and self.list.has_focus and self.list.current_is_unread:
            self.bench.mark_read(self.run_detail.run.id)
        self.refresh_bindings()
        self.post_message(self.Shown())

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
            self.bench.tell_once(TYPING.format(key=self.bench.key_for("show_loop")))
        elif self.intent.is_unseen and name in GRANTS:
            self.bench.tell_once("This changed just now. Look at it, then press the key again.")
        elif self.run_detail and not self._deciding:
            self._deciding = name not in SLOW
            self.bench.attempt(partial(self._decide, name, self.run_detail))

    async def _decide(self, name: str, run_detail: RunDetail) -> None:
        try:
            await getattr(Decisions(self.bench, self.view, run_detail, self.intent), name)()
        finally:
            self._deciding = self._deciding and name in SLOW

    def on_key(self, event: Key) -> None:
        if event.is_printable:
            keys = self.bench.keymap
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
    SHOWS_VERDICTS = True

    browser: RunBrowser

    def compose(self) -> ComposeResult:
        yield self.browser

    @property
    def verdicts(self) -> Sequence[Verdict]:
        return self.browser.run_detail.verdicts if self.browser.run_detail else ()

    async def reload(self) -> None:
        await self.browser.list.reload()
