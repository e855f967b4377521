"""The lessons page: what the person's reviews have taught the agent in this workspace."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType

from engine.records.cases import Case
from geode_tui.views.learn_cases import detail_rows, grouped_rows
from geode_tui.views.rows import paragraphs
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Confirm, Note
from geode_tui.workbench.messages import RunChosen
from geode_tui.workbench.panes.page import Page
from geode_tui.workbench.widgets.document import Document
from geode_tui.workbench.widgets.item_list import ItemList

PAGE = 200

_EMPTY = (
    "No lessons in this folder yet.\n\n"
    "When you send back or reject an answer, your note is told to closely similar tasks, and the "
    "model may propose a lesson from it here. To have every task told, pin the note, or write "
    "“always” or “never” in it."
)


class CasesPane(Page):
    """Proposals first, then what every task is told, then the rest."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("cases")
    DEFAULT_CSS = """
    CasesPane {
        ItemList { height: auto; max-height: 55%; }
        #case { height: 1fr; }
        &.-empty ItemList { height: 1fr; max-height: 100%; }
        &.-empty #case { display: none; }
    }
    """

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._table, self._lessons = context.engine.ledger.cases, context.engine.lessons
        self._limit = PAGE
        self._has_more = False
        self._shown: Case | None = None
        self._list = ItemList[Case](lambda case: case.id)
        self._detail = Document(id="case").add_class("pane")

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._detail

    def take_focus(self) -> None:
        self.screen.set_focus(self._list)

    async def enter(self) -> None:
        """Start at the top, where any proposals are."""
        await self.reload()
        self._list.step(-len(self._list.rows))

    async def reload(self) -> None:
        cases, self._has_more = await asyncio.to_thread(self._read)
        is_on = self.context.engine.settings.learning
        self._list.border_title = "Lessons" if is_on else "Lessons · LEARNING OFF"
        self.set_class(not cases, "-empty")
        empty = [(line, None) for line in paragraphs(_EMPTY, "dim")]
        self._list.show_items(grouped_rows(cases) or empty)

    def _read(self) -> tuple[list[Case], bool]:
        kept = self._table.of(str(self.context.workspace))
        latest = kept.latest(self._limit)
        by_id = {case.id: case for case in [*kept.proposals(), *kept.standing(-1), *latest]}
        return list(by_id.values()), len(latest) == self._limit

    @on(ItemList.Moved)
    def _show_current(self) -> None:
        if (case := self._list.current) and case != self._shown:
            self._detail.border_title = f"{'Lesson' if case.correction else 'Review'} {case.id}"
            self._detail.show(detail_rows(case))
            self._detail.scroll_home(animate=False)
        self._shown = case
        self.refresh_bindings()
        if self._has_more and len(self._list.rows) - (self._list.cursor or 0) <= PAGE // 2:
            self._has_more, self._limit = False, self._limit + PAGE
            self.app.in_background(self.reload)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        case = self._list.current
        if case is None:
            return action == "toggle_learning"
        if action in ("accept_lesson", "ignore_lesson"):
            return bool(case.proposal)
        return action not in ("pin_case", "edit_lesson") or bool(case.correction)

    def action_next_case(self) -> None:
        self._list.step(1)

    def action_previous_case(self) -> None:
        self._list.step(-1)

    def action_case_down(self) -> None:
        self._detail.page(1)

    def action_case_up(self) -> None:
        self._detail.page(-1)

    def action_accept_lesson(self) -> None:
        self._act(lambda case: self.context.write(self._lessons.accept, case.id))

    def action_ignore_lesson(self) -> None:
        self._act(lambda case: self.context.write(self._lessons.ignore, case.id))

    def action_edit_lesson(self) -> None:
        self._act(self._edit)

    def action_forget_case(self) -> None:
        self._act(self._forget)

    def action_pin_case(self) -> None:
        pin = self._table.set_standing
        self._act(lambda case: self.context.write(pin, case.id, standing=not case.standing))

    def action_open_case_run(self) -> None:
        if case := self._list.current:
            self.post_message(RunChosen(case.run_id))

    def action_toggle_learning(self) -> None:
        self.context.change_settings(learning=not self.context.engine.settings.learning)
        if not self.context.engine.settings.learning:
            self.app.tell("Learning is off: nothing new is kept, and no task is told of these.")

    def _act(self, action: Callable[[Case], Awaitable[object]]) -> None:
        if case := self._list.current:
            self.app.in_background(partial(action, case))

    async def _edit(self, case: Case) -> None:
        note = "Saving accepts it, and every task here is then told." if case.proposal else ""
        dialog = Note("Edit the lesson", note, case.proposal or case.correction)
        if text := await self.app.ask(dialog):
            await self.context.write(self._lessons.edit, case.id, text)

    async def _forget(self, case: Case) -> None:
        note = f"{case.title}\n\nLater tasks will not be told of it. Its run stays in the ledger."
        if await self.app.ask(Confirm("Forget this?", note)):
            await self.context.write(self._table.forget, [case.id])
