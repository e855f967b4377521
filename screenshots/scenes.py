"""Each pane and state of the real app, reached by keys in the demo, on a clock that stands still.

The screenshots and the snapshot tests are both made from these.
"""

import asyncio
import os
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from unittest import mock

from engine import tool
from engine.base.errors import ModelError
from engine.records.permissions import Permission
from engine.records.timing import Timing
from engine.scripted import call
from engine.tools.tool import ToolContext
from geode_tui.workbench.app import Workbench
from geode_tui.workbench.demo import script
from geode_tui.workbench.demo.shop import BANNER, Shop
from geode_tui.workbench.messages import RunChosen
from geode_tui.workbench.starting import start_run

NOON = 1_798_891_200.0
SIZES = {"80x24": (80, 24), "140x40": (140, 40)}

KEYS = {
    "loop": [],
    "empty": ["ctrl+n"],
    "review": ["ctrl+r", "tab", "tab", "tab"],
    "review-contradicted": ["ctrl+r", "j"],
    "review-diff": ["ctrl+r", "j", "j", "2", "]", "j"],
    "both-judges": ["ctrl+r", "j", "o"],
    "override": ["ctrl+r", "j", "a"],
    "reject": ["ctrl+r", "r"],
    "edit": ["ctrl+r", "e"],
    "files": ["ctrl+r", "x"],
    "delivered": ["ctrl+r", "a", "ctrl+t"],
    "ledger": ["ctrl+l", *"shop"],
    "timeline": ["ctrl+l", "down", "t", "shift+tab", "shift+tab", "shift+tab"],
    "judge-input": ["ctrl+l", "down", "t", "tab", "shift+tab", "shift+tab", "enter"],
    "help": ["f1"],
    "light": ["ctrl+r", "j"],
    "contrast": ["ctrl+r", "j"],
    "running": [],
    "waiting": ["ctrl+r"],
    "judge-error": ["ctrl+r"],
    "failed": [],
    "schedules": ["f5"],
    "queue-empty": ["ctrl+r", "r", "enter", "j", "r", "enter", "j", "r", "enter", "ctrl+r"],
}
SCHEDULES = {script.TERMS: "0 8 * * mon-fri", script.RECONCILE: "0 18 1 * *"}
TASK = "Check the supplier's price list"


@tool
async def fetch_url(context: ToolContext, url: str) -> str:
    if "slow" in url:
        await asyncio.Event().wait()
    context.require(Permission("fetch", url, f"Fetch {url}? Neither you nor a page supplied it."))
    return ""


SCRIPTS = {
    "running": [call("read_file", path="shop.toml"), call("fetch_url", url="https://slow.example")],
    "waiting": [call("fetch_url", url="https://supplier.example/prices")],
    "judge-error": ["The list has not changed."],
    "failed": [ModelError("OpenRouter refused the key. Check OPENROUTER_API_KEY.")],
}


@contextmanager
def standing_still(folder):
    """The same clock, ids and home folder each time."""
    ids = (f"kpd7xwm{number}" for number in count(2))
    with ExitStack() as patches:
        patches.callback(time.tzset)
        for patch in [
            mock.patch.dict(os.environ, {"TZ": "UTC", "HOME": str(folder)}),
            mock.patch("engine.ledger.ledger.now", lambda: NOON),
            mock.patch("engine.loop.prompts.today", lambda: "Saturday 2027-01-02"),
            mock.patch("engine.runtime.run_queue.new_run_id", lambda: next(ids)),
            mock.patch("engine.ledger.ledger.new_run_id", lambda: next(ids)),
            mock.patch("geode_tui.workbench.intent.GRACE", 0),
            mock.patch("geode_tui.views.labels.duration", lambda seconds: "0.0 s"),
        ]:
            patches.enter_context(patch)
        time.tzset()
        yield


@contextmanager
def scene(name, folder):
    """The app, and a function that takes its pilot to the scene."""
    with (
        standing_still(folder),
        mock.patch.dict(script.SCRIPTS, {TASK: SCRIPTS.get(name, [])}),
        mock.patch.object(script, "TOOLS", [*script.TOOLS, fetch_url]),
    ):
        yield _workbench(Shop(folder)), lambda pilot: _play(name, pilot)


def _workbench(shop):
    async def opening(context, app):
        for task in (script.TERMS, script.REMINDERS, script.TESTS):
            await context.engine.run(task, shop.workspace)
        submit = partial(context.engine.submit, script.RECONCILE, shop.workspace)
        run = await start_run(app, context, submit)
        app.post_message(RunChosen(run.id))

    return Workbench(shop.workspace, shop.home, shop.open_engine, banner=BANNER, opening=opening)


async def _play(name, pilot):
    app = pilot.app
    await app.connected.wait()
    await until(lambda: app.frame.loop.run and app.frame.loop.run.status == "held")
    if name in ("light", "contrast"):
        app.theme = f"geode-{name}"
    if name == "judge-error":
        table = {"supported": 0.93, "contradicted": 0.02, "insufficient_evidence": 0.04}
        app.engine.services.judge(app.engine.settings).transport.choose = lambda state: table
    if name == "schedules":
        for task, cron in SCHEDULES.items():
            added = app.engine.schedules.add(task, app.workspace, Timing("cron", cron, "UTC"))
        app.engine.schedules.pause(added.id)
        await app.engine.work(app.engine.schedules.run_now(1).id)
    if name in SCRIPTS:
        run = await start_run(app, app.context, lambda: app.engine.submit(TASK, app.workspace))
        await app.watch_run(run.id)
        busy = name == "running"
        await until(
            lambda: (
                "slow" in app.frame.loop.transcript.rows[-1].text
                if busy
                else not app.engine.working
            )
        )
    for key in KEYS[name]:
        await settle(pilot)
        await pilot.press(key)
    await settle(pilot)


async def settle(pilot):
    """Until no background work is left, other than waiting on a dialog."""
    app = pilot.app
    for _ in range(3):
        await pilot.pause()
        await until(lambda: sum(w.is_running for w in app.workers) < len(app.screen_stack))
    app.clear_notifications()
    await pilot.wait_for_scheduled_animations()


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)
