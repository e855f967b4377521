import asyncio
import time

import pytest

from engine import Engine, Reply, Settings
from engine.base.errors import ModelError, Refused, UsageError
from engine.ledger import ledger
from engine.records.timing import Timing
from engine.records.usage import Usage
from engine.schedule import handoffs
from engine.scripted import call
from engine.worker import Worker
from tests.rig import Gate, weights
from tests.server import Raw

HOUR = 3600


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    class Clock:
        now = time.time() // 86_400 * 86_400 + 60

    monkeypatch.setattr(ledger, "now", lambda: Clock.now)
    return Clock


def hourly(agent, **options):
    return agent.engine.schedules.add(
        "Report.", agent.workspace, Timing("every", "1h", "UTC"), **options
    )


async def later(agent, clock, hours=1):
    """Let time pass, do what is due, and give every run's status, oldest first."""
    clock.now += hours * HOUR
    await Worker(agent.engine).work(once=True)
    return [run.status for run in agent.ledger.summaries()][::-1]


async def test_a_due_time_runs_once_and_missed_times_merge(rig, clock):
    agent, start = rig(*["done"] * 9), clock.now
    schedule = hourly(agent)
    assert await later(agent, clock, 0.5) == []
    assert await later(agent, clock, 0.5) == await later(agent, clock, 0) == ["delivered"]
    assert await later(agent, clock, 72.5) == ["delivered"] * 2
    assert agent.engine.schedules.get(schedule.id).next_at == start + 74 * HOUR
    assert (
        agent.ledger.unread() == 2
        and "its last delivered run was on" in agent.model.requests[-1].system
    )


async def test_a_clock_set_back_does_not_repeat_a_due_time(rig, clock):
    agent = rig(*["done"] * 9)
    schedules = agent.engine.schedules
    schedule = schedules.add("Report.", agent.workspace, Timing("cron", "0 * * * *", "UTC"))
    await later(agent, clock)
    await later(agent, clock, -1)
    schedules.resume(schedules.pause(schedule.id).id)
    assert await later(agent, clock) == ["delivered"]


async def test_racing_workers_share_the_work_and_repeat_none(rig, clock):
    agents = [rig(*["done"] * 30, max_parallel=2) for _ in range(4)]
    for _ in range(30):
        hourly(agents[0])
    clock.now += HOUR
    await asyncio.gather(*(Worker(agent.engine).work(once=True) for agent in agents))
    assert sorted(run.schedule_id for run in agents[0].ledger.runs()) == list(range(1, 31))
    assert sum(len(agent.model.requests) for agent in agents) == 30


async def test_a_run_queued_by_a_worker_that_died_is_taken_by_the_next(rig, clock):
    dead = rig()
    hourly(dead)
    dead.engine.schedules.queue_due(clock.now + HOUR, 1)
    assert await later(rig("done"), clock) == ["delivered"]


async def test_a_schedule_never_overlaps_itself_but_a_held_run_blocks_nothing(rig, clock):
    gate = Gate()
    agent = rig("one", call("wait"), "two", "three", tools=[gate.tool], review="always")
    schedule, worker = hourly(agent), Worker(agent.engine)
    assert await later(agent, clock) == ["held"]
    for _ in range(3):
        clock.now += HOUR
        worker.tick()
        await gate.reached.wait()
    running, held = agent.ledger.summaries()
    with pytest.raises(Refused, match="running already"):
        agent.engine.schedules.run_now(schedule.id)
    with pytest.raises(Refused, match="is running"):
        agent.engine.revise(held.id, "Again.")
    gate.opened.set()
    await agent.engine.rest(running.id)
    assert await later(agent, clock, 0) == ["held"] * 3


async def test_repeated_failures_pause_it_with_the_reason(rig, clock):
    agent = rig(*[ModelError("The key is wrong.")] * 4, "done")
    schedules, schedule = agent.engine.schedules, hourly(agent)
    for _ in range(5):
        statuses = await later(agent, clock)
    paused = schedules.get(schedule.id)
    assert (statuses, paused.state, paused.next_at) == (["failed"] * 3, "paused", None)
    assert "The key is wrong." in paused.note
    schedules.resume(schedule.id)
    await later(agent, clock)
    assert (await later(agent, clock))[3:] == ["failed", "delivered"]


async def test_a_judge_that_stays_broken_pauses_it_too(rig, clock):
    agent = rig(*["done"] * 9, verdicts=[ModelError("The judge's key is wrong.")])
    schedule = hourly(agent)
    for _ in range(5):
        statuses = await later(agent, clock)
    assert (statuses, agent.engine.schedules.get(schedule.id).state) == (["held"] * 3, "paused")


@pytest.mark.parametrize("usage", [Usage.of_call(cost=0.6), Usage.of_call(300_000)])
async def test_the_daily_cap_limits_each_run_and_skips_the_rest_of_the_day(rig, clock, usage):
    agent = rig(*[Reply("dear", usage=usage)] * 9)
    schedule = hourly(agent, daily_cost=1)
    for _ in range(4):
        statuses = await later(agent, clock)
    assert statuses == ["delivered", "failed"]
    assert "Skipped" in agent.engine.schedules.get(schedule.id).note
    assert (await later(agent, clock, 24))[2:] == ["delivered"]


async def test_a_single_time_runs_once_and_a_removed_schedule_keeps_its_runs(rig, clock):
    agent = rig("done", "never")
    schedules = agent.engine.schedules
    once = schedules.add("Report.", agent.workspace, Timing.parse("at", "00:30", "UTC", clock.now))
    await later(agent, clock)
    assert schedules.get(once.id).state == "finished"
    schedules.remove(once.id)
    assert await later(agent, clock, 48) == ["delivered"]


async def test_a_schedule_keeps_its_model_and_policy_but_gets_no_other_servers_key(
    server, workspace, clock
):
    server.chat("done")
    server.judge(weights("supported"))
    first = Settings(model="compatible:kept", base_url=f"{server.url}/v1", review="always")
    async with Engine(first) as engine:
        engine.schedules.add("Report.", workspace, Timing("every", "1h", "UTC"))
    clock.now += HOUR
    changed = Settings(
        model="ollama:new", base_url="http://127.0.0.1:1/v1", api_key="other-key", review="failures"
    )
    async with Engine(changed) as engine:
        await Worker(engine).work(once=True)
        assert [run.status for run in engine.ledger.runs()] == ["held"]
    assert {(r.json["model"], r.headers["Authorization"]) for r in server.requests} == {
        ("kept", None)
    }


class TestHandingOn:
    async def test_answers_are_appended_and_piped_but_a_held_one_only_once_approved(
        self, rig, clock, tmp_path
    ):
        agent = rig("first $(id)", *["secret plan"] * 3, verdicts=["supported", "contradicted"])
        digest, piped, notices = (tmp_path / name for name in ("digest.md", "piped", "notices"))
        hourly(agent, append_to=digest, command=f"cat >> {piped}", notify=f"cat >> {notices}")
        await later(agent, clock)
        assert await later(agent, clock) == ["delivered", "held"]
        held = agent.ledger.summaries()[0]
        assert piped.read_text() == "first $(id)\n" and "secret" not in digest.read_text()
        assert (
            notices.read_text()
            == f"Run {held.id} of schedule 1 is held. See: geode-tui review show {held.id}\n"
        )
        agent.reviews.approve(held.id)
        await later(agent, clock, 0)
        assert [line for line in digest.read_text().split("\n") if line and line[0] != "#"] == [
            "first $(id)",
            "secret plan",
        ]

    @pytest.mark.parametrize(
        ("failing", "cause"),
        [("echo down; exit 7", "exit code 7. down"), ("sleep 30", "did not finish")],
    )
    async def test_a_failed_delivery_is_visible_and_only_it_is_repeated(
        self, rig, clock, tmp_path, monkeypatch, failing, cause
    ):
        monkeypatch.setattr(handoffs, "COMMAND_SECONDS", 0.5)
        agent, digest, up = rig("done"), tmp_path / "digest.md", tmp_path / "up"
        hourly(
            agent, append_to=digest, command=f"if test -e {up}; then cat > {up}; else {failing}; fi"
        )
        await later(agent, clock)
        [failure] = agent.engine.handoffs.failed(1)
        assert cause in failure.problem
        up.touch()
        await agent.engine.handoffs.repeat(failure.run_id)
        assert (
            up.read_text(),
            digest.read_text().count("done"),
            agent.engine.handoffs.failed(),
        ) == ("done\n", 1, [])

    async def test_a_delivery_cut_short_by_a_crash_is_not_sent_again_on_its_own(
        self, rig, clock, tmp_path
    ):
        agent = rig("done")
        run = await agent.work(
            agent.engine.schedules.run_now(hourly(agent, append_to=tmp_path / "digest").id)
        )
        agent.ledger._db.execute("UPDATE handoffs SET state = 'sending'")
        await later(agent, clock, 0)
        [failure] = agent.engine.handoffs.failed()
        assert (failure.run_id, (tmp_path / "digest").exists()) == (run.id, False)

    async def test_a_redone_run_still_belongs_to_its_schedule(self, rig, clock, tmp_path):
        agent = rig("first", "second", review="always")
        hourly(agent, append_to=tmp_path / "digest")
        await later(agent, clock)
        agent.reviews.approve(
            (await agent.work(agent.engine.redo(agent.ledger.summaries()[0].id))).id
        )
        await later(agent, clock, 0)
        assert (tmp_path / "digest").read_text().endswith("second\n")

    async def test_a_command_with_a_secret_in_it_is_not_stored(self, rig):
        with pytest.raises(UsageError, match="contains a secret"):
            hourly(rig(), command="curl -H 'Authorization: Bearer abcDEF123456abcDEF123' x")


@pytest.mark.parametrize(("answer", "made"), [("once", 1), ("deny", 0)])
async def test_a_schedule_that_the_agent_proposes_starts_only_on_approval(rig, answer, made):
    agent = rig(call("propose_schedule", task="Sum up.", when="0 8 * * 1-5"), "ok")
    run = await agent.run()
    assert (run.status, agent.engine.schedules.all()) == ("waiting", [])
    assert "At 08:00 on Monday through Friday" in run.cause and "wait for review" in run.cause
    await agent.work(agent.engine.answer(run.id, answer))
    assert len(agent.engine.schedules.all()) == made


async def test_runs_past_the_limit_queue_and_any_engine_can_cancel_one(rig):
    gate = Gate()
    agent = rig(call("wait"), "second", tools=[gate.tool], max_parallel=1)
    first, second = agent.begin(), agent.begin()
    await gate.reached.wait()
    assert agent.ledger.run(second.id).status == "queued"
    rig().engine.cancel(first.id)
    assert (await agent.engine.rest(first.id)).status == "cancelled"
    assert (await agent.engine.rest(second.id)).text == "second"


async def test_what_was_still_queued_at_closing_is_left_for_a_worker(server, workspace):
    server.chat(Raw(delay=30), "done")
    server.judge(weights("supported"))
    settings = Settings(model="compatible:m", base_url=f"{server.url}/v1", max_parallel=1)
    async with Engine(settings) as engine:
        for task in ("first", "second"):
            engine.begin(engine.submit(task, workspace).id)
        while not server.requests:
            await asyncio.sleep(0.01)
    async with Engine(settings) as engine:
        await Worker(engine).work(once=True)
        assert [run.status for run in engine.ledger.runs()] == ["delivered", "interrupted"]


async def test_an_edit_changes_only_what_is_given_and_holds_from_the_next_run(rig, clock, tmp_path):
    agent = rig(*["done"] * 3)
    schedules = agent.engine.schedules
    added = hourly(agent, append_to=tmp_path / "digest.md", notify="true")
    edited = schedules.edit(
        added.id, task="Sum up.", daily_cost=2, append_to="", options={"review": "always"}
    )
    assert (edited.next_at, edited.notify, edited.append_to) == (added.next_at, "true", None)
    assert (edited.task, edited.daily_cost) == ("Sum up.", 2)
    assert await later(agent, clock) == ["held"]

    slower = Timing("every", "6h", "UTC")
    assert schedules.edit(added.id, timing=slower).next_at == clock.now + 6 * HOUR
    schedules.pause(added.id)
    paused = schedules.edit(added.id, timing=added.timing)
    assert (paused.state, paused.next_at, paused.timing) == ("paused", None, added.timing)

    for refused in ({"daily_cost": 0}, {"task": " "}, {"options": {"review": "never"}}, {}):
        with pytest.raises(UsageError):
            schedules.edit(added.id, **refused)
    assert schedules.get(added.id) == paused
