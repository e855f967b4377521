import os

import pytest

from engine import Engine, Model, Reply, Settings, ToolCall, tool
from engine.base.errors import ModelError, Refused, TransientError, UsageError
from engine.records import events
from engine.records.verdicts import REPAIR_CHECKS
from engine.scripted import call
from tests.rig import Gate, put


async def test_a_supported_answer_that_changes_nothing_is_delivered(rig, workspace):
    put(workspace, {"a.txt": "total: 42\n"})
    agent = rig(call("read_file", path="a.txt"), "The total is 42.")
    run = await agent.run("What is the total?")
    assert (run.status, run.text, run.pending_text) == ("delivered", "The total is 42.", None)
    assert run.verdict.passed and run.approved_at is None and run.delivered_at
    assert agent.heard[-1] == "1→total: 42\n"
    assert agent.judged["observations"][0]["output"] == "1→total: 42\n"


async def test_the_caller_can_bring_their_own_model_and_tools(home, workspace):
    @tool
    def stock(item: str) -> int:
        """How many are in stock."""
        return {"bolt": 7}[item]

    class Own(Model):
        async def complete(self, request, on_text):
            if not request.tools:
                weights = '{"supported": 9, "contradicted": 1, "insufficient_evidence": 0}'
                return Reply(f'{{"verdict": {{"reason": "ok", "weights": {weights}}}}}')
            if len(request.messages) == 1:
                return Reply(calls=(call("stock", item="bolt"),))
            return Reply(f"{request.messages[-1].text} bolts")

    async with Engine(Settings(), model=Own(), tools=[stock]) as engine:
        run = await engine.run("How many bolts?", workspace)
    assert (run.text, run.verdict.probabilities["supported"]) == ("7 bolts", 0.9)
    assert run.as_json()["usage"]["cost"] is None


@pytest.mark.parametrize("outcome", REPAIR_CHECKS)
async def test_a_failed_answer_is_repaired_with_its_outcomes_fixed_check(rig, outcome):
    agent = rig("first", "second", verdicts=[outcome, "supported"])
    run = await agent.run()
    assert (run.status, run.text) == ("delivered", "second")
    assert REPAIR_CHECKS[outcome] in agent.heard[-1]


async def test_after_two_repairs_the_answer_is_held(rig):
    agent = rig("one", "two", "three", "never asked for", verdicts=["contradicted"])
    run = await agent.run()
    assert (run.status, run.text, run.pending_text) == ("held", "", "three")
    assert [verdict.attempt for verdict in agent.ledger.verdicts(run.id)] == [1, 2, 3]


async def test_a_judge_error_holds_at_once_and_is_never_retried(rig):
    agent = rig("answer", verdicts=[TransientError("The service is overloaded."), "supported"])
    run = await agent.run()
    assert (run.status, run.verdict.outcome) == ("held", "verification_error")
    assert run.verdict.probabilities is None and "overloaded" in run.cause
    assert len(agent.decisions.requests) == len(agent.model.requests) == 1


async def test_an_empty_answer_never_passes(rig):
    run = await rig("", " \n", "").run()
    assert (run.status, run.verdict.passed) == ("held", False)
    assert "empty" in run.cause


@pytest.mark.parametrize("ending", ["length", "leaked_call"])
async def test_an_unfinished_reply_is_never_an_answer_and_runs_nothing(rig, ending):
    broken = Reply("Half of", (call("write_file", path="a", content="b"),), ending)
    agent = rig(broken, "whole", *[broken] * 3)
    assert (await agent.run()).text == "whole"
    failed = await agent.run()
    assert (failed.status, failed.text, failed.changes) == ("failed", "", ())


async def test_a_passing_fault_is_retried_after_the_servers_wait(rig):
    agent = rig(TransientError("Busy.", wait=0.01), "done")
    run = await agent.run()
    assert run.text == "done"
    assert agent.events(run, events.CallRetried) == [events.CallRetried("Busy.", 0.01)]


@pytest.mark.parametrize("fault", [ModelError("The key is wrong."), KeyError("wrong")])
async def test_a_failed_run_keeps_its_draft_and_can_be_resumed(rig, fault):
    agent = rig(call("write_file", path="a.txt", content="a"), fault, "done")
    run = await agent.run()
    assert (run.status, [c.path for c in run.changes]) == ("failed", ["a.txt"])
    assert "wrong" in run.cause
    run = await agent.work(agent.engine.resume(run.id))
    assert (run.pending_text, [c.path for c in run.changes]) == ("done", ["a.txt"])


@pytest.mark.parametrize(
    ("made", "told"),
    [
        (ToolCall("1", "read_file", '{"path": '), "not valid JSON"),
        (ToolCall("1", "read_file", "[1]"), "must be a JSON object"),
        (ToolCall("1", "read_file", ""), "path: Field required"),
        (ToolCall("1", "teleport", "{}"), "There is no tool teleport"),
    ],
)
async def test_a_bad_call_is_reported_to_the_model(rig, made, told):
    agent = rig(made, "sorry")
    await agent.run()
    assert told in agent.heard[-1]
    assert agent.judged["observations"][0]["note"] == "FAILED"


async def test_starting_a_run_looks_at_only_the_top_of_the_workspace(rig, workspace, monkeypatch):
    put(workspace, {"deep/a.txt": "a"})
    monkeypatch.setattr("engine.workspace.secret_files.MOST_NAMES_SEEN", 1)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    run = await rig(call("edit_file", path="deep/a.txt", old="a", new="b"), "done").run()
    assert run.status == "held"
    assert not [path for path in listed if str(workspace / "deep") in str(path)]


async def test_piped_input_is_an_observation(rig):
    agent = rig("Seven failed.")
    await agent.run(piped="7 failed")
    assert "7 failed" in agent.heard[-1]
    assert agent.judged["observations"][0]["output"] == "7 failed"


@pytest.mark.parametrize("task", ["", " \n", "x" * 200_001], ids=["empty", "blank", "huge"])
async def test_a_task_that_is_empty_or_too_long_is_refused_and_leaves_no_run(rig, task):
    agent = rig()
    with pytest.raises(UsageError):
        await agent.run(task)
    assert agent.ledger.summaries() == []


async def test_cancelling_keeps_the_draft_and_records_the_call_as_unknown(rig):
    gate = Gate()
    agent = rig(call("wait"), "done", tools=[gate.tool])
    run = agent.begin()
    await gate.reached.wait()
    agent.engine.cancel(run.id)
    run = await agent.engine.rest(run.id)
    assert run.status == "cancelled"
    assert (await agent.work(agent.engine.resume(run.id))).text == "done"
    assert "outcome is unknown" in agent.heard[-1]


async def test_a_run_cancelled_before_it_begins_is_cancelled(rig):
    agent = rig("never")
    run = agent.begin()
    agent.engine.cancel(run.id)
    assert (await agent.engine.rest(run.id)).status == "cancelled"


async def test_only_one_engine_owns_a_run_and_closing_it_interrupts_the_run(rig):
    gate = Gate()
    owner = rig(call("wait"), tools=[gate.tool])
    run = owner.begin()
    await gate.reached.wait()
    other = rig("done")
    assert other.ledger.run(run.id).status == "running"
    with pytest.raises(Refused, match="still being worked on"):
        other.engine.resume(run.id)
    await owner.engine.aclose()
    assert other.ledger.run(run.id).status == "interrupted"
    assert (await other.work(other.engine.resume(run.id))).text == "done"
