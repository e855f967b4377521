"""The cases page: what the person's reviews have taught the agent in this workspace."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from engine.base.text import count, shorten
from engine.records.cases import Case
from geode_tui.views.learn_cases import case_row, detail_rows
from geode_tui.views.rows import paragraphs
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Confirm, content
from geode_tui.workbench.messages import RunChosen
from geode_tui.workbench.panes.page import Page
from geode_tui.workbench.widgets.document import Document

PAGE = 200

_EMPTY = (
    "No cases in this folder yet.\n\n"
    "When you approve, edit, reject or send back an answer, that becomes a case, and later tasks "
    "here are told of it. Your reason is passed on word for word, so you need give it only once."
)


class CaseList(Document, can_focus=True, inherit_bindings=False):
    def __init__(self, chosen: Callable[[int], None]) -> None:
        super().__init__(id="case-list")
        self._chosen = chosen

    def row_clicked(self, index: int) -> None:
        self._chosen(index)


class CasesPane(Page):
    BINDINGS: ClassVar[list[BindingType]] = bindings("cases")
    DEFAULT_CSS = """
    CasesPane {
        #case-list { height: auto; max-height: 45%; }
        #case { height: 1fr; }
        &.-empty #case-list { height: 1fr; max-height: 100%; }
        &.-empty #case { display: none; }
    }
    """

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self.cases: list[Case] = []
        self._table = context.engine.ledger.cases
        self._limit = PAGE
        self._list = CaseList(self._go_to).add_class("pane")
        self._detail = Document(id="case").add_class("pane")

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._detail

    @property
    def current(self) -> Case | None:
        return None if self._list.cursor is None else self.cases[self._list.cursor]

    def take_focus(self) -> None:
        self.screen.set_focus(self._list)

    async def reload(self) -> None:
        engine = self.context.engine
        kept = self._table.of(str(self.context.workspace))
        found, total = await asyncio.to_thread(lambda: (kept.latest(self._limit), kept.count()))
        settings = engine.settings
        state = f"learning with {settings.learning_method}" if settings.learning else "LEARNING OFF"
        self._list.border_title = content(f"{count(total, 'case')} · {shorten(state, 50)}")
        self._list.border_subtitle = "★ goes to every task" * any(c.standing for c in found)
        self.set_class(not found, "-empty")
        # The cursor stays with its case or, if that is gone, in its place.
        ids, before, place = [case.id for case in found], self.current, self._list.cursor or 0
        self.cases, self._list.cursor = found, None
        self._list.show([case_row(case) for case in found] or paragraphs(_EMPTY, "dim"))
        self._show(ids.index(before.id) if before and before.id in ids else place, before)

    def _go_to(self, index: int) -> None:
        self._show(index, self.current)
        if index >= self._limit - PAGE // 2 and len(self.cases) == self._limit:
            self._limit += PAGE
            self.app.in_background(self.reload)

    def _show(self, index: int, before: Case | None) -> None:
        self._list.point_at(min(max(index, 0), len(self.cases) - 1) if self.cases else None)
        if (case := self.current) and case != before:
            self._detail.border_title = f"Case {case.id} · run {case.run_id}"
            self._detail.show(detail_rows(case))
            self._detail.scroll_home(animate=False)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "pin_case":
            return bool(self.current and self.current.correction)
        return action == "toggle_learning" or self.current is not None

    def action_next_case(self) -> None:
        self._go_to((self._list.cursor or 0) + 1)

    def action_previous_case(self) -> None:
        self._go_to((self._list.cursor or 0) - 1)

    def action_case_down(self) -> None:
        self._detail.page(1)

    def action_case_up(self) -> None:
        self._detail.page(-1)

    def action_forget_case(self) -> None:
        if case := self.current:
            self.app.in_background(partial(self._forget, case))

    def action_pin_case(self) -> None:
        if case := self.current:
            self.app.in_background(partial(self._pin, case))

    def action_open_case_run(self) -> None:
        if case := self.current:
            self.post_message(RunChosen(case.run_id))

    def action_toggle_learning(self) -> None:
        self.app.in_background(self._toggle_learning)

    async def _forget(self, case: Case) -> None:
        note = f"{case.title}\n\nLater tasks will not be told of it. Its run stays in the ledger."
        if await self.app.ask(Confirm(f"Forget case {case.id}?", note)):
            await self.context.write(self._table.forget, [case.id])
            await self.reload()

    async def _pin(self, case: Case) -> None:
        await self.context.write(self._table.set_standing, case.id, standing=not case.standing)
        await self.reload()

    async def _toggle_learning(self) -> None:
        self.context.change_settings(learning=not self.context.engine.settings.learning)
        if not self.context.engine.settings.learning:
            self.app.tell("Learning is off: no case is made or given. Those here are kept.")
