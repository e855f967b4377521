"""Nothing is written that cannot be read back, and a row that cannot be read spoils only itself."""

import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest

from engine import GeodeError, Reply
from engine.ledger.export import export
from engine.ledger.reader import Filter
from engine.records import events
from engine.records.model import AssistantMessage, ToolMessage
from engine.records.observations import Observation
from engine.records.timing import Timing
from engine.records.usage import Usage
from engine.scripted import call


def damage(home, sql):
    with closing(sqlite3.connect(home.ledger)) as db:
        db.executescript(f"DROP TRIGGER IF EXISTS events_are_never_changed; {sql}")


def exported(agent, file_format):
    export(agent.ledger, Filter(), file_format, out := io.StringIO())
    return out.getvalue()


async def test_an_answer_that_is_not_one_of_the_four_leaves_the_run_waiting(rig):
    agent = rig(call("run_shell", command="true"), sandbox="ask")
    run = await agent.run()
    with pytest.raises(GeodeError, match="once, always, deny, never"):
        agent.engine.answer(run.id, "yes")
    assert agent.ledger.run(run.id) == run


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (events.Observed(Observation(1, "t", "", "", source="web")), "source is 'web'"),
        (events.Reviewed("liked"), "decision is 'liked'"),
        (events.Noted(None), "text is None"),
        (events.ReplyDiscarded("", Usage(known_cost=float("nan"))), "Out of range"),
    ],
)
async def test_an_event_that_could_not_be_read_back_is_refused(rig, event, cause):
    agent = rig("Done.")
    run = await agent.run()
    before = agent.ledger.timeline(run.id)
    with pytest.raises(GeodeError, match=cause):
        agent.ledger.record(run.id, event)
    assert agent.ledger.timeline(run.id) == before


async def test_a_mark_that_is_neither_right_nor_wrong_is_refused(rig):
    agent = rig("Done.", "Done.", review="always")
    held, delivered = await agent.run(), agent.reviews.approve((await agent.run()).id)
    with pytest.raises(GeodeError, match="'right' or 'wrong'"):
        agent.reviews.reject(held.id, mark="bad")
    with pytest.raises(GeodeError, match="'right' or 'wrong'"):
        agent.reviews.mark(delivered.id, "bad")
    assert list(agent.ledger.runs()) == [delivered, held]


async def test_a_models_malformed_reply_fails_the_run_and_leaves_it_readable(rig):
    agent = rig(Reply("Done.", usage=Usage(calls=0.5)))
    run = await agent.run()
    assert run.status == "failed" and "usage.calls is 0.5" in run.cause
    assert not agent.events(run, events.Unreadable)


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE observations SET source = 'web' WHERE number = 1",
        "UPDATE events SET data = '{' WHERE id = (SELECT min(id) FROM events WHERE kind = 'ModelReplied')",  # noqa: E501
        "UPDATE events SET data = '[1]' WHERE kind = 'ToolStarted'",
        "UPDATE events SET kind = 'Novel' WHERE kind = 'Briefed'",
    ],
)
async def test_a_thread_with_an_unreadable_event_is_exported_and_goes_on(rig, home, sql):
    sums = [call("calculate", expression="6 * 7"), call("calculate", expression="1 + 1")]
    agent = rig(sums, "It is 42.", "Still 42.")
    run = await agent.run()
    length = len(agent.ledger.timeline(run.id))
    damage(home, sql)

    [timeline] = (entry["timeline"] for entry in json.loads(exported(agent, "json")))
    assert len(timeline) == length and "Unreadable" in {event["kind"] for event in timeline}
    assert "6 * 7" in json.dumps(timeline)

    assert (await agent.work(agent.engine.follow_up(run.id, "Sure?"))).text == "Still 42."
    sent = agent.model.requests[-1].messages
    calls = [c.id for m in sent if isinstance(m, AssistantMessage) for c in m.calls]
    assert calls == [m.call_id for m in sent if isinstance(m, ToolMessage)]


async def test_a_damaged_run_is_marked_in_an_export_and_the_others_are_whole(rig, home):
    agent = rig("First.", "Second.")
    first, second = await agent.run(), await agent.run()
    damage(home, f"UPDATE runs SET changes = '{{' WHERE id = '{second.id}'")
    wanted = [(second.id, "damaged"), (first.id, "delivered")]
    for rows in (
        json.loads(exported(agent, "json")),
        csv.DictReader(io.StringIO(exported(agent, "csv"))),
    ):
        assert [(row["id"], row["status"]) for row in rows] == wanted
    assert f"{second.id}: damaged" in exported(agent, "md")
    assert list(agent.ledger.runs()) == [first]


async def test_a_damaged_schedule_does_not_hold_up_the_others(rig, home, workspace):
    agent = rig()
    timing = Timing("every", "1h", "UTC")
    broken, sound = (agent.engine.schedules.add(task, workspace, timing) for task in "ab")
    damage(home, f"UPDATE schedules SET options = '{{' WHERE id = {broken.id}")
    assert agent.ledger.schedules.due(sound.next_at, 1) == [sound]
