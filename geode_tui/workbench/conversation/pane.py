"""The agent loop's pane: the thread in view, its card, and the task box."""

import asyncio
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, ClassVar

from textual import getters, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from engine.base.errors import Refused
from engine.base.text import count
from engine.records.runs import ACTIVE, NEEDS_A_PERSON, STOPPED, Run, Status
from engine.records.usage import Usage
from geode_tui.views.welcome import welcome_rows
from geode_tui.workbench.actions import BY_NAME, bindings, key_for
from geode_tui.workbench.actions.available import available_actions
from geode_tui.workbench.context import Context
from geode_tui.workbench.conversation import sending
from geode_tui.workbench.conversation.card import Card
from geode_tui.workbench.conversation.suggestion_list import SuggestionList
from geode_tui.workbench.conversation.suggestions import Suggestion
from geode_tui.workbench.conversation.task_box import TaskBox
from geode_tui.workbench.conversation.thread_view import ThreadView
from geode_tui.workbench.messages import TextReturned
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.starting import start_run

if TYPE_CHECKING:
    from engine.records.events import Progress, Recorded
    from engine.runtime.run_detail import RunDetail
    from geode_tui.workbench.decisions import Decisions

KEY_REPEAT = 0.7
"""Seconds within which the same chord counts as held down, and so grants nothing more."""
TYPING_PAUSE = 0.25
MOST_PATHS = 20_000
SECONDS_PATHS_LAST = 10
SECONDS_BETWEEN_LOOKS = 3
TALL = 32
ATTEMPTS_ON_OFFER = (1, 2, 3, 4, 6, 8)


class ConversationPane(Vertical):
    """Shows one thread at a time, and sends what is typed to it."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("card")

    app = getters.app(ResilientApp)

    class Changed(Message):
        """Another thread is in view."""

    def __init__(self, workspace: Path) -> None:
        super().__init__()
        self.detail: RunDetail | None = None
        """The thread's latest run, as it is on the screen. A decision is tied to this."""
        self.usage = Usage()
        self.transcript, self.card = ThreadView(), Card()
        self.task_box = TaskBox(workspace, self._commands)
        self._suggestions = SuggestionList()
        self._connected = asyncio.Event()
        self._runs: dict[str, Run] = {}
        self._typed_at = float("-inf")
        self._turn = asyncio.Lock()
        """Held while the thread in view is changed or written to, so that messages keep order."""
        self._accepted_at = self._paths_listed_at = float("-inf")
        self._is_deciding = False
        self._asks_for_model = False
        self._fresh_starts = 0
        self._attempts = 1
        """How many the next task gets."""
        self._prompt = ("", "")
        self._has_looked_at = ("", 0.0)
        """The held run, and the moment of its last change, whose draft `detail` reflects."""

    def compose(self) -> ComposeResult:
        yield from (self.transcript, self.card, self._suggestions, self.task_box)

    def on_mount(self) -> None:
        self.show_welcome()

    @property
    def run(self) -> Run | None:
        return self.detail.run if self.detail else None

    @property
    def is_blank(self) -> bool:
        """Whether there is no thread in view, and none on its way."""
        return self.detail is None and not self._turn.locked()

    def connect(self, context: Context) -> None:
        from geode_tui.workbench.conversation.activity import Activities

        self.context, self._activities = context, Activities()
        self.task_box.earlier += context.engine.ledger.recent_requests()
        self._connected.set()
        self.set_interval(SECONDS_BETWEEN_LOOKS, self.look_at_draft)
        self.show_welcome()

    # Showing a thread

    def show_welcome(self, offers: list[str] | None = None) -> None:
        keymap = self.context.keymap if self._connected.is_set() else {}
        rows = welcome_rows(self.task_box.workspace, partial(key_for, keymap=keymap), offers)
        self._asks_for_model = offers is not None
        self.detail, self._runs, self.usage = None, {}, Usage()
        self.transcript.show_welcome(rows)
        self._show_what_waits()
        self.post_message(self.Changed())

    def start_afresh(self) -> None:
        """Leave the thread, even if a message to it is still on its way."""
        self._fresh_starts += 1
        self.show_welcome()

    async def follow(self, run_id: str) -> None:
        """Show a run, after the earlier runs of its thread."""
        async with self._turn:
            await self._follow(run_id)

    async def _follow(self, run_id: str) -> None:
        from engine.runtime.run_detail import RunDetail

        ledger = self.context.engine.ledger
        if self.run is None or self.run.id != run_id:
            fresh_starts = self._fresh_starts
            detail = await asyncio.to_thread(RunDetail.load, ledger, run_id)
            if fresh_starts != self._fresh_starts:
                return
            if self.run is None or detail.run.parent_id != self.run.id:
                self.transcript.show_welcome([])
            self._runs = {run.id: run for run in ledger.ancestors(detail.run)}
            self.detail = detail
        self.catch_up()
        self.transcript.anchor()
        self.post_message(self.Changed())

    def catch_up(self) -> None:
        """Show the thread as the ledger has it now."""
        if self.detail is None:
            if self._asks_for_model and self.context.engine.settings.model:
                self.show_welcome()
            return
        shown = self.detail.run
        try:
            detail = self.detail.caught_up(self.context.engine.ledger)
        except Refused:  # the run has been deleted
            self.show_welcome()
            return
        if self._has_looked_at == (shown.id, detail.run.updated_at):
            detail = replace(
                detail, run=replace(shown, unread=detail.run.unread, verdict=detail.run.verdict)
            )
        self._show(detail)
        self.look_at_draft()
        was_just_closed = detail.run.status is Status.REJECTED and shown.status != Status.REJECTED
        if shown.best_of and was_just_closed:
            self._follow_the_attempt_taken(detail.run)

    def _follow_the_attempt_taken(self, closed: Run) -> None:
        """Or the next message would follow on from work that was thrown away."""
        best = self.context.engine.ledger.attempts(closed)[0]
        if best.status is not Status.REJECTED:
            self.app.in_background(partial(self.follow, best.id))

    def look_at_draft(self) -> None:
        """The person's own edits can put a draft in conflict, and the ledger would not know."""
        if self.run and self.run.status is Status.HELD and self.display:
            self.app.in_background(partial(self._look, self.run.id), only="look", recurring=True)

    async def _look(self, run_id: str) -> None:
        engine = self.context.engine
        stored = engine.ledger.run(run_id)
        standing = await asyncio.to_thread(engine.reviews.as_it_stands, stored, with_diffs=False)
        if standing.digest != stored.digest:  # a merge or a choice has changed the diffs
            standing = await asyncio.to_thread(engine.reviews.as_it_stands, stored)
        version = stored.id, stored.updated_at
        if self.detail and (self.detail.run.id, self.detail.run.updated_at) == version:
            self._has_looked_at = version
            if standing != self.detail.run:
                self.detail = replace(self.detail, run=standing)
                self._show_what_waits()

    def hear(self, news: "Recorded | Progress") -> None:
        self._activities.take(news)

    def show_activity(self) -> None:
        """While the person types, it is drawn just after each key, so that none waits for it."""
        if monotonic() - self._typed_at > TYPING_PAUSE:
            self._draw_activity()

    @on(TaskBox.Changed)
    def _draw_between_keys(self) -> None:
        self._typed_at = monotonic()
        if self.run and self.run.status in ACTIVE:
            self.call_after_refresh(self._draw_activity)

    def _draw_activity(self) -> None:
        if self.run:
            with self.app.faults_shown(recurring=True):
                self.transcript.show_activity(self._activities.of(self.run.id))

    def _show(self, detail: "RunDetail") -> None:
        ledger, run = self.context.engine.ledger, detail.run
        self._runs[run.id] = run
        self.detail = detail
        earlier = [each for each in self._runs.values() if each is not run]
        spent = [*(e.agent_usage + e.judge_usage for e in earlier), *ledger.usage(run.id).values()]
        self.usage = sum(spent, Usage())
        self.transcript.show_thread(detail, self._runs, ledger.messages_waiting(run.id))
        self._draw_activity()
        self._show_what_waits()

    def _show_what_waits(self) -> None:
        self.task_box.has_thread = self.detail is not None
        self.task_box.starts_a_run = sending.starts_a_run(self.run)
        title, hint = sending.prompt(self.run, self.task_box.workspace, self._attempts)
        if self._prompt != (title, hint):
            self._prompt = title, hint
            self.task_box.border_title, self.task_box.placeholder = Content(title), hint
            self.refresh_bindings()
        is_tall = self.app.size.height >= TALL
        has_room = is_tall or not self._suggestions.display
        if self.detail and self.detail.run.status in NEEDS_A_PERSON and has_room:
            from geode_tui.workbench.conversation.deciding import card_for

            self.card.present(*card_for(self.context, self.detail, is_tall=is_tall))
        else:
            self.card.present(None)

    @on(TaskBox.DetailsToggled)
    def _toggle_details(self) -> None:
        self.transcript.toggle_details()

    # Deciding

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.detail is None:
            return False
        from geode_tui.workbench.conversation.deciding import decision_for

        typed = self.task_box.text
        if parameters[0] == "decline" and typed and not typed.startswith("/"):
            return False  # there its key deletes a letter
        return decision_for(str(parameters[0]), self.detail) is not None

    def action_decide(self, action: str) -> None:
        from geode_tui.workbench.conversation.deciding import decision_for

        if action == "accept":
            if not self.card.display:  # a list has its place, and nothing unseen is accepted
                return
            last, self._accepted_at = self._accepted_at, monotonic()
            if self._accepted_at - last < KEY_REPEAT:
                return
        if self.detail and not self._is_deciding and (name := decision_for(action, self.detail)):
            self._is_deciding = name != "judge_again"  # which is slow, and decides nothing
            self.app.in_background(partial(self._decide, name, self.detail))

    async def _decide(self, name: str, detail: "RunDetail") -> None:
        try:
            await getattr(self._decisions(detail), name)()
        finally:
            self._is_deciding = False
            self.transcript.anchor()

    def _decisions(self, detail: "RunDetail") -> "Decisions":
        from geode_tui.workbench.decisions import Decisions

        async def redraw() -> None:
            self.catch_up()

        return Decisions(self.app, self.context, detail, redraw)

    @on(Card.Chosen)
    async def _choose(self, chosen: Card.Chosen) -> None:
        action = BY_NAME[chosen.action]
        await self.app.run_action(action.call, self if action.scope == "card" else self.app)

    # The task box

    @on(TaskBox.Submitted)
    def _submit(self, submitted: TaskBox.Submitted) -> None:
        self.app.in_background(partial(self._send, submitted.text))

    async def _send(self, typed: str) -> None:
        """What was typed is never lost."""
        was_used = False
        try:
            await self._connected.wait()
            was_used = await self._offer_decision(typed) or await self._queue(typed)
        finally:
            if typed.strip() and not was_used:
                self.post_message(TextReturned(typed))

    async def _offer_decision(self, typed: str) -> bool:
        from geode_tui.workbench.conversation.replies import typed_decision

        decision = typed_decision(typed)
        if not (decision and self.detail and self.detail.run.status in NEEDS_A_PERSON):
            return False
        from geode_tui.workbench.conversation.deciding import offer

        return await offer(self._decisions(self.detail), decision, typed.strip())

    async def _queue(self, typed: str) -> bool:
        attachments = self.task_box.attachments
        text, images = attachments.expanded(typed), attachments.images_in(typed)
        async with self._turn:
            if not (text.strip() or (self.run and self.run.status in STOPPED)):
                return False
            queue = partial(
                sending.queue_message, self.context, self.run, text, images, self._attempts
            )
            fresh_starts = self._fresh_starts
            run = await start_run(self.app, self.context, queue)
            if run and run.best_of:
                self._attempts = 1
            if run and fresh_starts == self._fresh_starts:
                await self._follow(run.id)
            return run is not None

    @on(TaskBox.AttemptsWanted)
    def _offer_attempts(self) -> None:
        self.app.in_background(self._choose_attempts, only="attempts")

    async def _choose_attempts(self) -> None:
        from geode_tui.workbench.dialogs import Pick

        options = [(count(number, "attempt"), "") for number in ATTEMPTS_ON_OFFER]
        note = "Each has its own draft, and one cost cap covers all. You choose among them."
        choice = await self.app.ask(Pick("Attempts at the next task", options, note, start=2))
        if choice is not None:
            self._attempts = ATTEMPTS_ON_OFFER[choice]
            self._show_what_waits()

    def _commands(self) -> list[Suggestion]:
        return [
            Suggestion(each.action.command, each.help) for each in available_actions(self.screen)
        ]

    @on(TaskBox.CommandChosen)
    def _run_command(self, chosen: TaskBox.CommandChosen) -> None:
        for each in available_actions(self.screen):
            if each.action.command == chosen.name:
                self.app.call_later(each.run)
                return

    @on(TaskBox.Scrolled)
    def _scroll(self, scrolled: TaskBox.Scrolled) -> None:
        self.transcript.page(scrolled.direction)

    @on(TaskBox.Suggested)
    def _suggest(self, suggested: TaskBox.Suggested) -> None:
        was_open = self._suggestions.display
        self._suggestions.present(suggested)
        if was_open != self._suggestions.display:
            self._show_what_waits()
        is_stale = monotonic() - self._paths_listed_at > SECONDS_PATHS_LAST
        if suggested.kind == "paths" and is_stale and self._connected.is_set():
            self._paths_listed_at = monotonic()
            self.app.in_background(self._list_paths, only="paths", recurring=True)

    @on(SuggestionList.Clicked)
    def _take_suggestion(self, clicked: SuggestionList.Clicked) -> None:
        self.task_box.choose(clicked.index)

    async def _list_paths(self) -> None:
        def walk() -> list[str]:
            from engine.tools.walk import FileWalk

            folder = self.context.engine.ownership.real_folder(self.task_box.workspace)
            entries = islice(FileWalk(folder, ".", None, ignored=False), MOST_PATHS)
            return [path + "/" * (kind == "folder") for path, kind in entries]

        self.task_box.known_paths = await asyncio.to_thread(walk)
        self.task_box.update_suggestion()
