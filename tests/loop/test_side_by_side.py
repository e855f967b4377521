"""Reads in one reply run at the same time, and nothing else about a run changes."""

import asyncio
from collections import defaultdict

import pytest

from engine import tool
from engine.records.events import Observed
from engine.records.permissions import Permission
from engine.scripted import call
from engine.tools.builtin import FILE_TOOLS
from engine.tools.tool import ToolContext
from engine.tools.traits import Traits
from tests.rig import put


class Pages:
    """A tool, `get`, whose calls each wait to be let go. A name with `!` asks first."""

    def __init__(self):
        self.started, self.released = defaultdict(asyncio.Event), defaultdict(asyncio.Event)

        async def get(context: ToolContext, name: str) -> str:
            if name.startswith("!"):
                context.require(Permission("fetch", "site", "May I?"))
                return name
            self.started[name].set()
            await self.released[name].wait()
            return name

        self.tools = [tool(get, traits=Traits(reads="web", writes="nothing")), *FILE_TOOLS]

    async def reach(self, *names):
        async with asyncio.timeout(10):
            for name in names:
                await self.started[name].wait()

    async def release(self, *names):
        for name in names:
            self.released[name].set()
            await asyncio.sleep(0)


@pytest.fixture
def pages():
    return Pages()


def gets(*names):
    return [call("get", name=name) for name in names]


def results(agent, run):
    seen = [event.observation for event in agent.events(run, Observed)]
    return [each.output if each.result == "ok" else each.result for each in seen]


async def test_reads_overlap_and_their_results_stay_in_order(rig, pages):
    agent = rig(gets(*"abc"), "done", tools=pages.tools)
    working = asyncio.create_task(agent.run())
    await pages.reach(*"abc")
    await pages.release(*"cba")
    assert results(agent, await working) == agent.heard[-3:] == list("abc")


async def test_a_write_waits_for_the_reads_before_it_and_holds_up_those_after(rig, workspace):
    put(workspace, {"a": "old"})
    read, search = call("read_file", path="a"), call("search_files", query="old")
    agent = rig([search, read, call("write_file", path="a", content="new"), read], "done")
    found, before, _, after = results(agent, await agent.run())
    assert (found[:8], before, after) == ("a:1: old", "1→old", "1→new")


async def test_a_permission_given_once_serves_one_call(rig, pages):
    await pages.release(*"ab")
    agent = rig(gets("a", "!1", "!2", "b"), "done", tools=pages.tools)
    run = await agent.run()
    for so_far in (["a"], ["a", "!1"]):
        assert (run.status, results(agent, run)) == ("waiting", so_far)
        run = await agent.work(agent.engine.answer(run.id, "once"))
    assert results(agent, run) == ["a", "!1", "!2", "b"]


async def test_cancelling_keeps_what_had_come_and_ends_the_rest(rig, pages):
    agent = rig(gets(*"abc"), "done", tools=pages.tools)
    run = agent.engine.submit("Go.", agent.workspace)
    working = asyncio.create_task(agent.work(run))
    await pages.reach(*"abc")
    await pages.release("b")
    working.cancel()
    await asyncio.wait([working])
    assert results(agent, run) == ["unknown", "b", "unknown"]
    assert (await agent.work(agent.engine.resume(run.id))).status == "delivered"


async def test_the_repeat_guard_counts_calls_in_one_reply(rig, pages):
    await pages.release("a")
    agent = rig(gets(*"aaaa"), tools=pages.tools, max_repeats=2)
    run = await agent.run()
    assert "max_repeats" in run.cause and results(agent, run) == ["a", "a", "failed"]


async def test_after_a_crash_no_file_counts_as_read_that_was_never_shown(rig, workspace):
    put(workspace, {"a": "a", "b": "b", "c": "c"})
    agent = rig([call("read_file", path=name) for name in "abc"], "done")
    record = agent.ledger.record

    def die_at_the_second_result(run_id, event):
        if isinstance(event, Observed) and event.observation.number == 2:
            raise OSError("The power went.")
        record(run_id, event)

    agent.ledger.record = die_at_the_second_result
    run = await agent.run()
    agent.ledger.record = record
    run = await agent.work(agent.engine.resume(run.id))
    assert results(agent, run) == ["1→a", "unknown", "unknown"]
    assert [path for event in agent.events(run, Observed) for path in event.versions_read] == ["a"]
