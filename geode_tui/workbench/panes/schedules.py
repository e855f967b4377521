"""Schedules, each with its next and last run."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from engine.records.runs import RunSummary
from engine.records.schedules import Handoff, Schedule
from geode_tui.views.listing import summary_row
from geode_tui.views.rows import heading, row
from geode_tui.views.schedules import schedule_details, schedule_row
from geode_tui.workbench.actions import bindings
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Confirm
from geode_tui.workbench.messages import RunChosen
from geode_tui.workbench.panes.page import Page
from geode_tui.workbench.panes.schedule_form import ScheduleForm
from geode_tui.workbench.starting import start_run
from geode_tui.workbench.widgets.document import Document

RUNS_SHOWN = 10

Entry = tuple[Schedule, RunSummary | None, list[Handoff]]


class ScheduleList(Document, can_focus=True, inherit_bindings=False):
    """The schedules, one to a line."""

    def row_clicked(self, index: int) -> None:
        self.query_ancestor(SchedulesPane).choose(index)


class SchedulesPane(Page):
    """The page that lists, adds and edits schedules."""

    BINDINGS: ClassVar[list[BindingType]] = bindings("schedules")
    DEFAULT_CSS = """
    SchedulesPane ScheduleList { height: auto; max-height: 40%; }
    SchedulesPane #schedule { height: 1fr; }
    """

    def __init__(self, name: str, context: Context) -> None:
        super().__init__(name, context)
        self._schedules, self._handoffs = context.engine.schedules, context.engine.handoffs
        self._list, self._details = ScheduleList().add_class("pane"), Document(id="schedule")
        self._list.border_title = "Schedules"
        self._entries: list[Entry] = []
        self._current: Entry | None = None

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._details.add_class("pane")

    def take_focus(self) -> None:
        self.screen.set_focus(self._list)

    async def reload(self, show: Schedule | None = None) -> None:
        self._entries = await asyncio.to_thread(self._read)
        add, ids = self.context.key_for("add_schedule"), [entry[0].id for entry in self._entries]
        empty = (
            f"No schedules yet. Press {add} to add one, for “every weekday at 8am”, say. They run "
            "while geode-tui or its worker is open. Each result is judged, then delivered or held."
        )
        self._list.show([schedule_row(*entry) for entry in self._entries] or [row((empty, "dim"))])
        wanted = show or (self._current and self._current[0])
        # If the chosen schedule has gone, no other takes its place under the keys.
        self.choose(0 if not wanted else ids.index(wanted.id) if wanted.id in ids else -1)

    def choose(self, index: int) -> None:
        self._current = self._entries[index] if 0 <= index < len(self._entries) else None
        self._list.point_at(index if self._current else None)
        self._details.display = self._current is not None
        if self._current:
            schedule, _, failures = self._current
            latest = self._schedules.runs(schedule, RUNS_SHOWN)
            runs = [summary_row(run, self.context.workspace, with_id=False) for run in latest]
            details = schedule_details(schedule, None, failures)  # the last run is listed below
            self._details.border_title = f"Schedule {schedule.id}"
            self._details.show([*details, *(runs and heading("Runs")), *runs])
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._current is None:
            return action in ("add_schedule", "next_schedule")
        schedule, last, failures = self._current
        needs = {"open_last_run": last, "repeat_delivery": failures}
        return bool(needs.get(action, action != "pause_schedule" or schedule.state != "finished"))

    def action_next_schedule(self) -> None:
        self.choose(
            0 if self._list.cursor is None else min(self._list.cursor + 1, len(self._entries) - 1)
        )

    def action_previous_schedule(self) -> None:
        self.choose(max((self._list.cursor or 0) - 1, 0))

    def action_add_schedule(self) -> None:
        self.app.in_background(self._add)

    def action_edit_schedule(self) -> None:
        self._act(ScheduleForm(self.app, self.context).edit)

    def action_pause_schedule(self) -> None:
        async def switch(schedule: Schedule) -> None:
            paused = schedule.state == "paused"
            change = self._schedules.resume if paused else self._schedules.pause
            await self.context.write(change, schedule.id)

        self._act(switch)

    def action_run_schedule(self) -> None:
        self._act(
            lambda schedule: start_run(
                self.app, self.context, partial(self._schedules.run_now, schedule.id)
            )
        )

    def action_repeat_delivery(self) -> None:
        async def repeat(schedule: Schedule) -> None:
            for run_id in dict.fromkeys(f.run_id for f in self._handoffs.failed(schedule.id)):
                await self._handoffs.repeat(run_id)

        self._act(repeat)

    def action_open_last_run(self) -> None:
        if self._current and (last := self._current[1]):
            self.post_message(RunChosen(last.id))

    def action_remove_schedule(self) -> None:
        async def remove(schedule: Schedule) -> None:
            if await self.app.ask(Confirm(f"Remove schedule {schedule.id}?", schedule.task[:400])):
                await self.context.write(self._schedules.remove, schedule.id)

        self._act(remove)

    def _act(self, action: Callable[[Schedule], Awaitable[object]]) -> None:
        async def act_and_reload(schedule: Schedule) -> None:
            await action(schedule)
            await self.reload()

        if self._current:
            self.app.in_background(partial(act_and_reload, self._current[0]))

    async def _add(self) -> None:
        if added := await ScheduleForm(self.app, self.context).add():
            await self.reload(added)

    def _read(self) -> list[Entry]:
        return [
            (s, self._schedules.last_run(s), self._handoffs.failed(s.id))
            for s in self._schedules.all()
        ]
