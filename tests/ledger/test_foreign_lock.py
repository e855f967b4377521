"""While another program holds the ledger's write lock, the event loop keeps turning.

The lock is released by a task on that same loop, so a blocking write would never get it.
"""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from engine import Recorded
from engine.records.timing import Timing
from engine.scripted import call
from engine.worker import Worker
from tests.rig import Gate


@pytest.fixture
def lock(home, monkeypatch):
    """Takes the lock, for a few turns of the loop."""
    monkeypatch.setattr("engine.ledger.connection.PATIENCE", 5)
    home.data_dir.mkdir(exist_ok=True)

    def take():
        other = sqlite3.connect(home.ledger, timeout=0)
        other.execute("BEGIN IMMEDIATE")
        asyncio.get_running_loop().call_later(0.03, other.close)

    return take


async def test_a_run_waits_for_the_lock_before_each_of_its_writes(rig, lock):
    agent = rig(
        call("write_file", path="a", content="1"),
        "No.",
        "Done.",
        verdicts=["contradicted", "supported"],
    )
    heard = []

    def lock_again(news):
        if isinstance(news, Recorded) and not agent.ledger.is_locked():
            heard.append(news)
            lock()

    agent.engine.listen(lock_again)
    lock()
    run = await agent.run()
    assert run.status == "held", run.cause
    assert len(heard) > 10


async def test_runs_are_cancelled_under_the_lock(rig, lock):
    gate = Gate()
    agent = rig(call("wait"), tools=[gate.tool], max_parallel=1)
    runs = [agent.begin(), agent.begin()]
    await gate.reached.wait()
    lock()
    for run in reversed(runs):
        agent.engine.cancel(run.id)
    assert [(await agent.engine.rest(run.id)).status for run in runs] == ["cancelled"] * 2


async def test_a_worker_leaves_what_is_due_until_the_lock_is_free(rig, lock, workspace):
    agent = rig("Done.")
    schedule = agent.engine.schedules.add("Go.", workspace, Timing("every", "1h", "UTC"))
    worker = Worker(agent.engine)
    lock()
    worker.tick(schedule.next_at)
    assert not agent.engine.working
    await agent.ledger.unlocked()
    worker.tick(schedule.next_at)
    assert len(agent.engine.working) == 1


async def test_a_lock_that_is_never_released_is_named(rig, home, monkeypatch):
    agent = rig("Done.")
    monkeypatch.setattr("engine.ledger.connection.PATIENCE", 0.05)
    with closing(sqlite3.connect(home.ledger)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Exception, match="Close the program that is writing"):
            await agent.run()
