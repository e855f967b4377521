"""The demo: the real workbench on a scripted shop, with a guide above it."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from geode_tui.workbench.app import Workbench
from geode_tui.workbench.context import Context
from geode_tui.workbench.demo import script
from geode_tui.workbench.demo.shop import BANNER, Shop
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.starting import start_run


@dataclass(frozen=True)
class Stop:
    """One thing that the tour shows, and what it says of it."""

    title: str
    text: str
    task: str = ""
    """The task whose thread is in view. It is started the first time."""
    page: str = "loop"
    then: str = ""
    """An action to run on the page."""


STOPS = (
    Stop(
        "Every answer is checked",
        "An agent works in a made-up shop. A judge then compares its answer with what its tools "
        "really showed. This one holds up, so you get it at once.",
        script.TERMS,
    ),
    Stop(
        "Who is Jev?",
        "The judge is a chat model, or Jev: a fast, cheap model that writes no text and gives only "
        "probabilities (the bars). Here a script, “Local”, stands in for it.",
        script.TERMS,
    ),
    Stop(
        "A false claim, caught",
        "The agent says that every test passed, but the log that it read has 7 failures. It will "
        "not take that back, so the answer is held for you.",
        script.TESTS,
    ),
    Stop(
        "A repair",
        "This time the agent misquotes a fee. It is told which claim is wrong, and mends it. Its "
        "edits are still only a draft: your files have not changed.",
        script.LATE_FEE,
    ),
    Stop(
        "Review the change",
        "Here is that draft. Press 2 to go into it, leave a part out or comment on a line. Or "
        "press a to approve it, and then u to undo that.",
        script.LATE_FEE,
        "review",
        "open_diff",
    ),
    Stop(
        "Everything is on record",
        "The ledger has each task with its evidence and verdict. Type “harbour” to search it.",
        page="ledger",
    ),
    Stop(
        "Work while you are away",
        "A scheduled task is judged like any other. Press e to edit this one, or r to run it now.",
        page="schedules",
    ),
    Stop(
        "Check the judge",
        "Your reviews show how far a judge can be trusted. Press s to check an answer yourself.",
        page="lab",
    ),
    Stop(
        "Say it only once",
        "Your corrections become lessons for later tasks. Press a to accept the proposed one.",
        page="cases",
    ),
    Stop(
        "Your turn",
        "Look around: nothing here is kept. Then quit with ctrl+q, and run geode-tui in a folder "
        "of your own. F1 is help, and F8 the settings.",
    ),
)


class Guide(Static):
    """Says what is on the screen. A click goes on, as the key does."""

    DEFAULT_CSS = "Guide { height: auto; padding: 0 1; background: $panel; }"

    def describe(self, number: int) -> None:
        stop, is_last = STOPS[number], number == len(STOPS) - 1
        self.update(
            Content.assemble(
                (f"Tour {number + 1} of {len(STOPS)} · {stop.title}", "bold $primary"),
                ("   ctrl+k", "bold $accent"),
                " ends the tour\n" if is_last else " goes on\n",
                stop.text,
            )
        )

    async def on_click(self) -> None:
        await self.app.run_action("next_stop_of_tour")


class GuidedTour(Workbench):
    """Every key works as usual, and one more goes to the tour's next stop."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+k", "next_stop_of_tour", "Next", show=False, priority=True)
    ]

    def __init__(self, scratch: Path, seconds_a_word: float = 0.03) -> None:
        self._shop = shop = Shop(scratch)
        super().__init__(
            shop.workspace, shop.home, shop.open_with_history, banner=BANNER, opening=self._begin
        )
        self._seconds_a_word = seconds_a_word
        self._guide = Guide()
        self._number = 0
        self._run_ids: dict[str, str] = {}
        self._moving = asyncio.Lock()

    async def _begin(self, context: Context, app: ResilientApp) -> None:
        async with self._moving:
            self._guide.describe(0)
            await self.frame.mount(self._guide, before="#body")
            self._shop.model.seconds_a_word = self._seconds_a_word
            await self._go_to(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "next_stop_of_tour":
            return self._guide.is_mounted and self._guide.display and self.screen is self.frame
        return super().check_action(action, parameters)

    def action_next_stop_of_tour(self) -> None:
        self.in_background(self._go_on)

    async def _go_on(self) -> None:
        async with self._moving:
            if self._number + 1 < len(STOPS):
                await self._go_to(self._number + 1)
            else:
                self._guide.display = False

    async def _go_to(self, number: int) -> None:
        stop, engine = STOPS[number], self.engine
        self._number = number
        self._guide.describe(number)
        if stop.task and stop.task not in self._run_ids:
            submit = partial(engine.submit, stop.task, self.workspace)
            if run := await start_run(self, self.context, submit):
                self._run_ids[stop.task] = run.id
        if run_id := self._run_ids.get(stop.task):
            await self.watch_run(run_id)
            if stop.page != "loop":
                await engine.rest(run_id)
        if stop.page == "loop" and not stop.task:
            await self.action_new_thread()
        await self.frame.show_page(stop.page)
        if stop.then:
            await self.frame.pages[stop.page].enter()
            await self.run_action(stop.then, self.focused)
