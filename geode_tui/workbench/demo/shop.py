"""Sets the demo's shop up in a scratch folder, with a ledger of its own."""

import asyncio
from pathlib import Path

from engine.base.home import Home
from engine.config.settings import Settings
from engine.core import Engine
from engine.judging.llm_judge import LlmJudge
from engine.ledger import ledger
from engine.records.timing import Timing
from geode_tui.workbench.demo import script

BANNER = "DEMO: scripted model and judge"


class Shop:
    """A made-up folder, and an engine whose model and judges follow the script."""

    def __init__(self, scratch: Path) -> None:
        self.workspace, self.home = scratch / "shop", Home.at(scratch / "home")
        self.model = script.DemoModel()
        for name, text in script.FILES.items():
            (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / name).write_text(text)

    def open_engine(self) -> Engine:
        return Engine(
            Settings(judgment_engine="jev", reflection="wait"),
            home=self.home,
            model=self.model,
            judge=[script.DemoDecisions([]).judge(), LlmJudge(script.DemoJudgeModel())],
            tools=script.TOOLS,
        )

    def open_with_history(self) -> Engine:
        """With earlier work and reviews, so that no page is empty. Call it on its own thread."""

        async def work() -> None:
            async with self.open_engine() as earlier:
                await self._add_history(earlier)

        asyncio.run(work())
        return self.open_engine()

    async def _add_history(self, engine: Engine) -> None:
        held = {"review": "always"}
        letter = await engine.run(script.LETTER, self.workspace, options=held)
        engine.reviews.reject(letter.id, "Too curt for a customer of ten years.", "wrong")
        [case] = engine.ledger.cases.of(str(self.workspace)).latest(1)
        engine.ledger.cases.offer(case.id, "Open a reminder with thanks, and give the amount owed.")

        reminders = await engine.run(script.REMINDERS, self.workspace)
        engine.reviews.reject(reminders.id, "Never change shop.toml without asking.", "right")

        mornings = Timing.guess("every weekday at 8am", "UTC", ledger.now())
        schedule = engine.schedules.add(script.BEST, self.workspace, mornings)
        await engine.work(engine.schedules.run_now(schedule.id).id)
        await engine.run(script.RECONCILE, self.workspace)
