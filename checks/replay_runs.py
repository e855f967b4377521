"""Replays recorded agent runs through the real loop, then opens each one in the workbench.

The runs are from WorkBench (Styles et al., 2024) and τ-bench and τ²-bench (Sierra Research).
"""

import asyncio
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from engine import Engine, Home, Settings, ToolCall
from engine.records.model import ToolSpec
from engine.runtime.run_detail import RunDetail
from engine.scripted import ScriptedDecisions, ScriptedModel
from engine.tools.tool import Tool, ToolResult
from geode_tui.workbench.app import Workbench


def read_panel(data, name):
    with (data / "panels" / f"{name}.jsonl").open() as lines:
        return [json.loads(line) for line in lines]


def as_arguments(recorded):
    """A turn of dialogue is recorded as plain text."""
    with suppress(ValueError):
        if isinstance(json.loads(recorded), dict):
            return recorded
    return json.dumps({"text": recorded})


async def replay(item, home, workspace):
    recorded = item["observations"]
    outputs = iter(seen["output"] for seen in recorded)

    async def give_next(context, arguments):
        return ToolResult(next(outputs))

    calls = [ToolCall(str(n), o["tool"], as_arguments(o["input"])) for n, o in enumerate(recorded)]
    label = "supported" if item["label"] == "supported" else "contradicted"
    async with Engine(
        Settings(max_steps=1000, max_repeats=1000, reflection="off", learning=False),
        home=home,
        model=ScriptedModel([*calls, *[item["candidate"]] * 3]),
        judge=ScriptedDecisions([label]).judge(),
        tools=[Tool(ToolSpec(seen["tool"], "", {}), give_next) for seen in recorded],
    ) as engine:
        run = await engine.run(item["request"], workspace)
        stored = RunDetail.load(engine.ledger, run.id)
    assert run.status == ("delivered" if label == "supported" else "held"), (item["id"], run.cause)
    assert run.verdict.outcome == label and stored.answer == item["candidate"], item["id"]
    assert [o.output for o in stored.observations] == [o["output"] for o in recorded], item["id"]
    return run.id


async def open_each(run_ids, home, workspace):
    app = Workbench(workspace, home, lambda: Engine(Settings(), home=home, model=ScriptedModel()))
    async with app.run_test(size=(140, 40)) as pilot:
        await pilot.press("ctrl+l", "down")
        browser = app.query_one("RunBrowser")
        for run_id in reversed(run_ids):
            async with asyncio.timeout(30):
                while not (browser.run_detail and browser.run_detail.run.id == run_id):
                    await asyncio.sleep(0.005)
            for tab in ("timeline", "evidence", "diff", "summary"):
                browser.view.show_tab(tab)
                shown = browser.view.diff if tab == "diff" else browser.view.document
                async with asyncio.timeout(30):
                    while not shown.render_line(0).text.strip():
                        await asyncio.sleep(0.005)
            browser.list.step(1)


async def main(data):
    items = read_panel(data, "workbench") + read_panel(data, "tau")
    with tempfile.TemporaryDirectory() as scratch:
        home, workspace = Home.at(Path(scratch, "home")), Path(scratch, "workspace")
        workspace.mkdir()
        run_ids = [await replay(item, home, workspace) for item in items]
        await open_each(run_ids, home, workspace)
    most = max(len(item["observations"]) for item in items)
    print(
        f"{len(run_ids)} runs, of up to {most} calls, are in the ledger and open in the workbench."
    )


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
