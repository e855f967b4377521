"""The review queue: held answers and permission requests."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widgets import Input

from engine.base.errors import GeodeError
from engine.base.text import count, shorten
from engine.ledger.filters import parse_query
from engine.records.runs import NEEDS_A_PERSON, RunSummary, Status
from engine.runtime.run_detail import RunDetail
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Note, OneLine
from geode_tui.workbench.panes.browser import BrowserPage, RunBrowser
from geode_tui.workbench.review.queue_list import QueueList
from geode_tui.workbench.review.run_view import RunView

MOST_NAMED = 5


def _is_clean(detail: RunDetail) -> bool:
    """Whether it has changes, and its summary has nothing to warn of."""
    run = detail.run
    has_passed = run.status is Status.HELD and run.verdict and run.verdict.passed
    has_conflict = any(change.conflict for change in run.changes)
    warnings = has_conflict or run.cautions or run.not_done or detail.doubtful_claims
    return bool(has_passed and run.changes and not (warnings or run.git_commit or run.best_of))


class QueueBrowser(RunBrowser):
    """On a wide screen the queue and the files stand beside the run, and otherwise above it."""

    SCOPES = ("app", "browse", "decide", "queue")
    BINDINGS: ClassVar[list[BindingType]] = bindings("queue")

    SCOPED_CSS = False
    DEFAULT_CSS = """
    QueueBrowser {
        #lists { height: auto; }
        #filter { height: 1; padding: 0 1; background: $surface; }
    }
    .-narrow QueueBrowser #lists { border-bottom: solid $rule; }
    .-wide QueueBrowser {
        layout: horizontal;

        #lists { width: 28%; min-width: 36; max-width: 52; height: 1fr; border-right: solid $rule; }
        FileList { height: 1fr; }
    }
    """

    def __init__(self, context: Context) -> None:
        self.queue = QueueList(context)
        super().__init__(context, self.queue)
        self.filter = OneLine(
            placeholder="Words, or verdict:contradicted", compact=True, id="filter"
        )
        self.filter.cursor_blink = False
        self.filter.display = False
        self._lists = Vertical(self.filter, self.queue, self.files, id="lists")

    def compose(self) -> ComposeResult:
        yield self._lists
        yield self.view

    def share_room(self) -> None:
        """Whichever list is being worked in gets the room."""
        super().share_room()
        height, pages = self.size.height, self.view.diff.pages
        files = len(pages.entries) if pages and self.view.shown else 0
        self.view.lists_files = not self.is_wide
        if self.is_wide:
            self.queue.display, self.files.display = True, files > 0
            share = height // 4 if self.in_diff else height * 2 // 3
            room = max(height - files - 2, share) if files else height - 1
        elif self.filter.display or self.queue.ticked or not self.queue.runs:
            room = height // 2
        else:
            room = max(height // 5, 4)
        # Left to `auto`, it would stay folded if its runs came before its first layout.
        self.queue.styles.height = min(len(self.queue.runs) + 1, room) if self.queue.runs else room
        self._lists.display = self.queue.display or self.files.display

    @on(QueueList.Moved)
    def _take_queue(self) -> None:
        self.share_room()

    @on(RunView.Shown)
    def _note_run(self) -> None:
        shown = self.view.shown
        if shown and shown.is_checked:
            self.queue.note(shown.detail.run)
        if shown and shown.detail.run.id == self.diff_wanted:
            # The focus stays on the queue, so that Space still scrolls and leaves nothing out.
            self.show_tab("diff" if _is_clean(shown.detail) else "summary", focus=False)
        self.share_room()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear_filter":
            return self.filter.display or bool(self.queue.ticked)
        if action in ("filter_queue", "tick_run", "tick_all"):
            return self.queue.has_focus and (bool(self.queue.runs) or self.filter.display)
        if action == "decide" and self.queue.ticked:
            return parameters[0] == "reject"  # no other decision is made for several runs
        return not self.filter.has_focus and super().check_action(action, parameters)

    def action_next_tab(self) -> None:
        self.show_tab(self.view.beside(1))

    def action_previous_tab(self) -> None:
        self.show_tab(self.view.beside(-1))

    # Filtering

    def action_filter_queue(self) -> None:
        self.filter.display = True
        self.screen.set_focus(self.filter)

    def action_clear_filter(self) -> None:
        self.queue.ticked.clear()
        self.queue.redraw()
        self.filter.value, self.filter.display = "", False
        self.screen.set_focus(self.queue)
        self.share_room()
        self.refresh_bindings()

    @on(Input.Changed)
    def _apply_filter(self) -> None:
        typed = parse_query(self.filter.value, self.context.workspace)
        statuses = NEEDS_A_PERSON.intersection(typed.statuses) or NEEDS_A_PERSON
        self.queue.which = replace(typed, statuses=statuses, one_for_each_task=True)
        self.app.in_background(partial(self.list_afresh, self.queue.current), only="filter")

    async def list_afresh(self, prefer: str | None) -> None:
        start = f"{self.context.key_for('show_loop')} starts a task."
        self.queue.empty = (
            "Nothing that waits matches this."
            if self.filter.value
            else f"Nothing waits for you. Held answers and permission requests arrive here. {start}"
        )
        await self.queue.reload(afresh=True, prefer=prefer)

    @on(Input.Submitted)
    def _go_to_queue(self) -> None:
        self.filter.display = bool(self.filter.value)
        self.screen.set_focus(self.queue)

    def on_key(self, event: events.Key) -> None:
        if event.key == "down" and self.filter.has_focus:
            event.stop()
            self._go_to_queue()

    # Rejecting several

    def action_tick_run(self, every: bool = False) -> None:
        if not self.is_typing():
            self.queue.tick(every=every)
            self.share_room()
            self.refresh_bindings()

    def action_tick_all(self) -> None:
        self.action_tick_run(every=True)

    def action_decide(self, name: str) -> None:
        if not self.queue.ticked:
            super().action_decide(name)
        elif not self.is_typing():
            ticked = [run for run in self.queue.runs if run.id in self.queue.ticked]
            self.app.in_background(partial(self._reject_all, ticked))

    async def _reject_all(self, runs: list[RunSummary]) -> None:
        names = [f"· {shorten(run.request, 68)}" for run in runs[:MOST_NAMED]]
        if len(runs) > MOST_NAMED:
            names.append(f"· and {len(runs) - MOST_NAMED} more")
        note = "\n".join([*names, "", "Why? None of their changes will be applied."])
        reason = await self.app.ask(Note(f"Reject {count(len(runs), 'run')}", note))
        if reason is None:
            return
        rejected = 0
        for run in runs:
            try:
                await self.context.write(self.context.engine.reviews.reject, run.id, reason)
                rejected += 1
            except GeodeError as error:
                self.app.tell(str(error), "error")
        self.app.tell(f"Rejected {count(rejected, 'run')}.")


class ReviewPane(BrowserPage):
    """A decided run stays under the cursor, so it can be undone and a repeated key does no harm."""

    browser: QueueBrowser

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self.browser = QueueBrowser(context)

    def take_focus(self) -> None:
        self.browser.queue.current = None  # until `enter` has chosen, no key decides anything
        self.browser.action_clear_filter()
        self.browser.show_tab("summary")
        self.browser.diff_wanted = self.run_in_conversation

    async def enter(self) -> None:
        browser = self.browser
        browser.view.reveals = False
        browser.view.is_stale = True  # the user's files may have changed meanwhile
        await browser.list_afresh(self.run_in_conversation)
        self._examine(afresh=True)

    async def reload(self) -> None:
        await super().reload()
        self._examine(afresh=False)

    def _examine(self, *, afresh: bool) -> None:
        self.app.in_background(partial(self.browser.queue.examine, afresh=afresh), recurring=True)
