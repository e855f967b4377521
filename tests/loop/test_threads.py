import asyncio

import pytest

from engine.base.errors import Refused
from engine.scripted import call
from tests.rig import Gate, put


async def test_a_follow_up_sees_the_thread_and_the_judge_tells_old_evidence_from_new(
    rig, workspace
):
    put(workspace, {"a.txt": "apples: 3", "b.txt": "pears: 4"})
    agent = rig(call("read_file", path="a.txt"), "3", call("read_file", path="b.txt"), "7")
    first = await agent.run("Apples?")
    second = await agent.work(agent.engine.follow_up(first.id, "With pears?"))
    assert (second.parent_id, second.text) == (first.id, "7")
    assert agent.heard == ["Apples?", "", "1→apples: 3", "3", "With pears?", "", "1→pears: 4"]
    assert agent.judged["request"] == "With pears?"
    assert [seen["output"] for seen in agent.judged["observations"]] == ["1→pears: 4"]
    assert [seen["output"] for seen in agent.judged["earlier_observations"]] == ["1→apples: 3"]


async def test_a_follow_up_on_a_held_run_revises_it_with_its_draft_and_repairs_reset(rig):
    steps = [call("write_file", path="a.txt", content="a"), "1", "2", "3", "4", "5", "6"]
    agent = rig(*steps, verdicts=["contradicted"] * 5 + ["supported"], review="failures")
    held = await agent.run()
    again = await agent.work(agent.engine.follow_up(held.id, "Shorter, please."))
    assert (again.id, again.status, again.pending_text) == (held.id, "held", "6")
    assert again.verdict.passed and "only you" in again.cause
    assert [change.path for change in again.changes] == ["a.txt"]
    assert agent.judged["later_corrections"] == ["Shorter, please."]


async def test_after_a_rejection_the_agent_learns_that_nothing_was_applied(rig):
    agent = rig(call("write_file", path="a.txt", content="a"), "written", "understood")
    run = agent.reviews.reject((await agent.run()).id, "Wrong file.")
    await agent.work(agent.engine.follow_up(run.id, "Try b.txt"))
    assert "rejected" in agent.heard[-2] and "Wrong file." in agent.heard[-2]


async def test_text_typed_during_a_run_reaches_its_next_round_from_any_engine(rig):
    gate = Gate()
    agent = rig(call("wait"), "done", tools=[gate.tool])
    run = agent.begin()
    await gate.reached.wait()
    assert rig().engine.follow_up(run.id, "In French.").id == run.id
    gate.opened.set()
    await agent.engine.rest(run.id)
    assert agent.heard[-2:] == ["waited", "In French."]


async def test_text_typed_while_the_judge_works_is_not_lost(rig):
    agent = rig("in English", "en français")
    agent.decisions.seconds = 0.05
    run = agent.begin()
    while not agent.decisions.requests:
        await asyncio.sleep(0)
    agent.engine.follow_up(run.id, "In French.")
    assert (await agent.engine.rest(run.id)).text == "en français"


async def test_observations_keep_their_numbers_when_an_earlier_run_is_deleted(rig):
    sums = [call("calculate", expression=f"{n}00") for n in (1, 2, 3)]
    agent = rig(sums[0], "a", sums[1], "b", sums[2], call("read_observation", number=2), "c")
    first = await agent.run()
    second = await agent.work(agent.engine.follow_up(first.id, "More."))
    agent.engine.delete([first.id])
    await agent.work(agent.engine.follow_up(second.id, "More."))
    assert "200" in agent.heard[-1] and agent.judged["observations"][0]["number"] == 3


async def test_a_running_run_refuses_settings_that_it_could_not_honour(rig):
    agent = rig("done", review="failures")
    with pytest.raises(Refused, match="not input or settings"):
        agent.engine.follow_up(agent.begin().id, "Hold this.", options={"review": "always"})


@pytest.mark.parametrize(("given", "inherited"), [("failures", "changes"), ("always", "always")])
async def test_a_new_run_inherits_a_stricter_review_but_no_looser_one(rig, given, inherited):
    agent = rig("One.")
    if (first := await agent.run(options={"review": given, "max_steps": 7})).status == "held":
        agent.reviews.approve(first.id)
    for run in (agent.engine.follow_up(first.id, "More."), agent.engine.rerun(first.id)):
        assert (run.review, run.options["max_steps"]) == (inherited, 7)
