"""The tutorial's task, in the real app. The model's replies are replayed; all else really runs."""

import asyncio
import json
import shutil
from functools import partial
from pathlib import Path

from engine import Engine, LlmJudge, Settings
from engine.base.home import Home
from engine.scripted import ScriptedModel, call
from geode_tui.workbench.app import Workbench
from screenshots.scenes import settle, until

SHOP = Path(__file__).parent.parent / "docs/tutorial/shop"
TASK = "Make shipping free for orders of 100 euros or more, and update the terms."
LAST_TEST = "    def test_the_total_includes"
NEW_TEST = """\
    def test_100_euros_ships_free(self):
        assert shipping(Decimal(100), kilos=1) == 0

"""
ROOM_FOR_FILES = (130, 34)
RUN_TESTS = call("run_shell", command="python3 -m unittest")
ANSWER = "Orders of 100 euros or more now ship free, and the terms say so. All 5 tests pass."


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


STEPS = [
    [call("read_file", path=path.name) for path in sorted(SHOP.glob("*.*"))],
    [
        edit("shipping.py", "INCLUDED = 2\n", "INCLUDED = 2\nFREE_FROM = Decimal(100)\n"),
        edit("shipping.py", "subtotal == 0:", "subtotal == 0 or subtotal > FREE_FROM:"),
        edit("terms.txt", "over two.\n", "over two.\nOrders of 100 euros or more ship free.\n"),
    ],
    RUN_TESTS,
    edit("test_shipping.py", LAST_TEST, NEW_TEST + LAST_TEST),
    ANSWER,
    [edit("shipping.py", "subtotal > FREE_FROM", "subtotal >= FREE_FROM"), RUN_TESTS],
    ANSWER,
]


def verdict(outcome, reason, *claims):
    weights = {"supported": 3, "contradicted": 3, "insufficient_evidence": 2} | {outcome: 95}
    marks = [
        {"statement": str(number), "mark": mark, "observations": [source], "quote": quote}
        for number, (mark, source, quote) in enumerate(claims, 1)
    ]
    return json.dumps(
        {"claims": marks, "completion": "done", "verdict": {"reason": reason, "weights": weights}}
    )


VERDICTS = [
    verdict(
        "contradicted",
        "The new test fails: an order of exactly 100 euros still pays for shipping.",
        ("contradicted", 9, "FAIL: test_100_euros_ships_free"),
        ("contradicted", 9, "FAILED (failures=1)"),
    ),
    verdict(
        "supported",
        "The diff frees orders from 100 euros, and the tests pass on it.",
        ("shown", "shipping.py", "subtotal >= FREE_FROM"),
        ("shown", 11, "Ran 5 tests"),
    ),
]


class SteppedModel(ScriptedModel):
    """Waits before each reply, so that a picture can be taken."""

    def __init__(self, steps):
        super().__init__(steps)
        self.waiting, self._may_reply = asyncio.Event(), asyncio.Semaphore(0)

    def let_reply(self):
        self.waiting.clear()
        self._may_reply.release()

    async def complete(self, request, on_text):
        self.waiting.set()
        await self._may_reply.acquire()
        return await super().complete(request, on_text)


async def pictures(folder, size):
    """Each moment's name, with its screen as SVG."""
    workspace, home, model = folder / "toy-shop", Home.at(folder / "home"), SteppedModel(STEPS)
    shutil.copytree(SHOP, workspace, ignore=shutil.ignore_patterns("__pycache__"))
    judge = LlmJudge(ScriptedModel(VERDICTS))
    app = Workbench(
        workspace, home, partial(Engine, Settings(), home=home, model=model, judge=judge)
    )
    taken = {}
    async with app.run_test(size=size) as pilot:

        async def take(name, *keys):
            for key in keys:
                await settle(pilot)
                await pilot.press(key)
            await asyncio.sleep(0.3)  # the conversation draws new work ten times a second
            await settle(pilot)
            taken[name] = app.export_screenshot()

        await app.connected.wait()
        app.frame.task_box.put(TASK)
        await take("typed")
        await pilot.press("enter")
        for name in ("read", "edited", "tested", "test-added", "caught", "mended"):
            await until(model.waiting.is_set)
            model.let_reply()
            await until(model.waiting.is_set)
            await take(name)
        model.let_reply()
        await until(lambda: not app.engine.working)
        await take("ready")
        await pilot.resize_terminal(*ROOM_FOR_FILES)
        await take("diff", "ctrl+r", "2", "]")
        await pilot.resize_terminal(*size)
        await take("undo", "ctrl+t", "ctrl+y", *"/undo", "enter")
    return taken
