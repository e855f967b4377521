"""The questions that add a schedule, or change one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.base.errors import UsageError
from engine.base.files import typed_path
from engine.base.text import shorten
from engine.ledger import ledger
from engine.records.schedules import Schedule
from engine.records.timing import Timing
from geode_tui.views import labels
from geode_tui.views.settings import MEANINGS
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Ask, Confirm, Note, Pick
from geode_tui.workbench.resilient import ResilientApp

WHEN = (
    "Such as: every weekday at 8am · every 2 hours · the last day of each month at 6pm · "
    "tomorrow at 9am · 0 8 * * mon-fri"
)


@dataclass
class ScheduleForm:
    """Asks for one thing at a time. An answer that is refused is asked for again, as typed."""

    app: ResilientApp
    context: Context

    async def add(self) -> Schedule | None:
        context = self.context
        context.engine.queue.check_start(context.workspace, context.options)
        task = await self.app.ask(Note("Schedule a task", "What should the agent do?"))
        if not task:
            return None

        async def save(typed: str) -> Schedule:
            timing = Timing.guess(typed, None, ledger.now())
            add = context.engine.schedules.add
            return await context.write(
                add, task, context.workspace, timing, options=context.options
            )

        return await self._ask_until_saved("When?", WHEN, "", save)

    async def edit(self, schedule: Schedule) -> None:
        options = schedule.options
        parts = [
            ("Task", schedule.task, self._task),
            ("When", schedule.timing.description, self._timing),
            ("Daily cap", f"${schedule.daily_cost:g}", self._cap),
            ("What waits for you", MEANINGS["review"][options["review"]], self._review),
            ("Model and judge", labels.model(options["model"]), self._models),
            ("Add results to a file", labels.folder(schedule.append_to or "none"), self._file),
        ]
        choices = [(f"{title:<21}", shorten(now, 46)) for title, now, _ in parts]
        choice = await self.app.ask(Pick(f"Edit schedule {schedule.id}", choices))
        if choice is not None:
            _, _, change = parts[choice]
            await change(schedule)

    async def _task(self, schedule: Schedule) -> None:
        if task := await self.app.ask(Note("Task", "What should the agent do?", schedule.task)):
            await self._save(schedule, task=task)

    async def _timing(self, schedule: Schedule) -> None:
        async def save(typed: str) -> Schedule:
            timing = Timing.guess(typed, schedule.timing.zone, ledger.now())
            return await self._save(schedule, timing=timing)

        note = f"Now: {schedule.timing.description} ({schedule.timing.zone}).\n\n{WHEN}"
        await self._ask_until_saved("When?", note, "", save)

    async def _cap(self, schedule: Schedule) -> None:
        async def save(typed: str) -> Schedule:
            try:
                dollars = float(typed.strip().removeprefix("$"))
            except ValueError:
                raise UsageError("Write a number of dollars, such as 2.50.") from None
            return await self._save(schedule, daily_cost=dollars)

        note = "Dollars a day, the judge included. Once they are spent, runs are skipped that day."
        await self._ask_until_saved("Daily cap", note, f"{schedule.daily_cost:g}", save)

    async def _review(self, schedule: Schedule) -> None:
        names = list(MEANINGS["review"])
        choices = [(f"{name:<8}", meaning) for name, meaning in MEANINGS["review"].items()]
        start = names.index(schedule.options["review"])
        choice = await self.app.ask(Pick("What waits for you", choices, start=start))
        if choice is not None:
            await self._save(schedule, options={"review": names[choice]})

    async def _models(self, schedule: Schedule) -> None:
        engine = self.context.engine
        kept = engine.schedules.kept_settings(engine.settings)
        del kept["review"]
        model = engine.services.model_name(engine.settings)
        judge = engine.services.route(engine.settings)
        note = f"That is {model}, judged by {judge.name}."
        if await self.app.ask(Confirm("Use the model and judge that you use now?", note)):
            await self._save(schedule, options=kept)

    async def _file(self, schedule: Schedule) -> None:
        async def save(typed: str) -> Schedule:
            path = typed.strip() and typed_path(typed.strip(), self.context.workspace)
            return await self._save(schedule, append_to=path)

        note = "Each delivered answer is added to it, under the date. Leave it empty for none."
        await self._ask_until_saved("Add results to a file", note, schedule.append_to or "", save)

    async def _save(self, schedule: Schedule, **changes: Any) -> Schedule:
        edit = partial(self.context.engine.schedules.edit, schedule.id, **changes)
        return await self.context.write(edit)

    async def _ask_until_saved(
        self, title: str, note: str, typed: str, save: Callable[[str], Awaitable[Schedule]]
    ) -> Schedule | None:
        shown = note
        while (answer := await self.app.ask(Ask(title, shown, typed))) is not None:
            try:
                return await save(answer)
            except UsageError as error:
                shown, typed = f"{error}\n\n{note}", answer
        return None
