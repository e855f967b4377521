"""What becomes of a run when nobody is watching it."""

import time

from engine.ledger import ledger
from engine.records.timing import Timing
from engine.scripted import call
from engine.worker import Worker
from tests.rig import put


async def test_a_misreported_test_count_is_held_with_the_real_one_before_the_judge(rig, workspace):
    put(workspace, {"log": "4985 of 4992 passing\n"})
    agent = rig(
        call("read_file", path="log"), *["All 4966 passed."] * 3, verdicts=["contradicted"] * 3
    )
    run = await agent.run()
    assert (run.status, run.text, run.pending_text) == ("held", "", "All 4966 passed.")
    assert "4985 of 4992 passing" in str(agent.judged["observations"])


async def test_a_scheduled_request_parks_and_notifies_and_no_burst_follows(
    rig, workspace, tmp_path, monkeypatch
):
    start, notices = time.time(), tmp_path / "notices"
    monkeypatch.setattr(ledger, "now", lambda: start)
    agent = rig(call("run_shell", command="true", network=True), "Nothing to do.")
    timing = Timing("every", "15m", "UTC")
    agent.engine.schedules.add("Check.", workspace, timing, notify=f"cat >> {notices}")
    for hours in (0.3, 73, 73):
        monkeypatch.setattr(ledger, "now", lambda hours=hours: start + hours * 3600)
        await Worker(agent.engine).work(once=True)
    later, parked = agent.ledger.summaries()
    assert (parked.status, later.status) == ("waiting", "delivered")
    assert parked.id in notices.read_text()
