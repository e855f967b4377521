import asyncio
import threading

import pytest

from engine.records import events
from tests.decide.support import TEAMS, TICKETS, states, team
from tests.lab.support import jev
from tests.rig import put
from tests.server import Raw, call

JEV_CALL = 1000 * 0.042 / 1e6


def decide(**arguments):
    usual = {"path": "tickets.csv", "question": "Which team?", "output": "out.csv"}
    return call("decide", **usual | {"options": TEAMS} | arguments)


def output(engine, run):
    seen = (item.event for item in engine.ledger.timeline(run.id))
    return [e.observation.output for e in seen if isinstance(e, events.Observed)][-1]


async def test_rows_go_to_the_draft_and_counts_to_the_agent_and_the_judge(desk, engine, workspace):
    heard = []
    engine.listen(heard.append)
    desk.chat(decide(), "One each.")
    run = await engine.run("Sort the tickets.", workspace)
    shown = output(engine, run)
    assert "billing: 1 (33.3%)" in shown and "line 4 [other 0.50, billing 0.25] 3 | Hello" in shown
    assert "charged" not in shown
    assert "billing: 1 (33.3%)" in str(desk.requests[-1].json["state"]["observations"])
    assert any("has answered 1 of 3" in str(getattr(news, "lines", "")) for news in heard)
    assert run.judge_usage.known_cost == pytest.approx(4 * JEV_CALL)
    assert not (workspace / "out.csv").exists()
    engine.reviews.approve(run.id)
    assert "1,I was charged twice,billing,0.9," in (workspace / "out.csv").read_text()


@pytest.mark.parametrize(("answer", "calls"), [("once", 3), ("deny", 0)])
async def test_a_large_cost_is_asked_about_first(desk, engine, workspace, answer, calls):
    desk.chat(decide(), "Done.")
    dear = {"prices": {"compatible:scripted": {"input": 500, "output": 500}}}
    run = await engine.run("Sort.", workspace, options={"judgment_engine": "llm"} | dear)
    assert run.status == "waiting" and len(desk.requests) == 1
    assert "3 rows of tickets.csv" in run.permission.question
    assert "about $1." in run.permission.question
    run = await engine.work(engine.answer(run.id, answer).id)
    assert run.judge_usage.calls == calls + 1


async def test_the_runs_cap_stops_it_and_resuming_pays_only_for_the_rest(desk, engine, workspace):
    put(workspace, {"tickets.csv": "text\n" + "".join(f"ticket {n}\n" for n in range(30))})
    desk.chat(decide(), decide(), "Done.")
    free_agent = {"prices": {"compatible:scripted": {"input": 0, "output": 0}}}
    run = await engine.run("Sort.", workspace, options={"max_cost": 20 * JEV_CALL} | free_agent)
    assert run.status == "failed" and "max_cost" in run.cause and not run.changes
    assert 20 <= len(states(desk)) < 30 and run.judge_usage.calls == len(states(desk))
    run = await engine.work(engine.resume(run.id).id)
    assert run.status == "held" and len(states(desk)) == 30


async def test_a_cancelled_call_keeps_its_cost(desk, engine, workspace):
    desk.chat(decide())
    desk.systemone(jev(team), then=Raw(delay=threading.Event()))
    progressed = asyncio.Event()
    engine.listen(lambda news: getattr(news, "activity", "") == "running" and progressed.set())
    run = engine.submit("Sort.", workspace)
    engine.begin(run.id)
    await progressed.wait()
    engine.cancel(run.id)
    run = await engine.rest(run.id)
    assert run.judge_usage.calls == 1 and "answered 1 of 3" in output(engine, run)


async def test_a_glob_sees_the_draft(desk, engine, workspace):
    put(workspace, {"mail/a.txt": "charged", "mail/old/b.txt": "x", "c.txt": "x"})
    write = call("write_file", path="mail/new.txt", content="crash")
    desk.chat(write, decide(path="mail/*.txt", output="out.jsonl"), "Done.")
    await engine.run("Sort.", workspace)
    assert sorted(state["file"] for state in states(desk)) == ["mail/a.txt", "mail/new.txt"]


async def test_it_replaces_no_file_of_the_users(desk, engine, workspace):
    desk.chat(decide(output="tickets.csv"), "It exists.")
    run = await engine.run("Sort.", workspace)
    assert "exists already" in output(engine, run) and states(desk) == []
    assert (workspace / "tickets.csv").read_text() == TICKETS


async def test_a_second_question_adds_to_its_own_output_and_a_changed_input_shows(
    desk, engine, workspace
):
    desk.chat(decide(name="team"), decide(path="out.csv", options=[], name="money"), "Done.")
    run = await engine.run("Sort.", workspace)
    assert "billing: true 1" in output(engine, run) and run.cautions == ()
    put(workspace, {"tickets.csv": f"{TICKETS}4,Late\n"})
    assert [caution.kind for caution in engine.reviews.changed_inputs(run)] == ["changed_input"]
