import asyncio

import pytest

from engine import Engine, Settings
from engine.base.errors import ModelError, Refused, UsageError
from engine.records.model import Reply
from engine.records.usage import Usage
from engine.worker import Worker
from tests.rig import everything_in, weights

LESSON = "Write dates as 2027-01-31."


async def proposed(desk, reply=LESSON, task="List the renewals", reason="Not 1/31, 2027-01-31"):
    await desk.reject(task, reason)
    desk.model.steps.append(reply)
    await desk.engine.lessons.propose()
    return desk.cases.latest(1)[0]


async def test_a_proposal_reaches_nobody_until_it_is_accepted(desk):
    case = await proposed(desk)
    assert desk.cases.proposals() == [case] and case.proposal == LESSON
    for method in ("lessons", "rag"):
        await desk.briefing("List the renewals", options={"learning_method": method})
        assert LESSON not in str(desk.model.requests[-1]) + str(desk.judged)
    assert desk.engine.lessons.accept(case.id).standing
    await desk.briefing("Bake bread")
    assert LESSON in desk.model.requests[-1].system and LESSON in desk.judged["task_rules"]
    assert "Not 1/31" not in desk.model.requests[-1].system


async def test_pinning_a_correction_does_not_accept_its_proposal(desk):
    desk.ledger.cases.set_standing((await proposed(desk)).id, standing=True)
    given = (await desk.briefing("Bake bread")).past_cases
    assert "Not 1/31" in given and LESSON not in given


async def test_the_model_sees_the_pattern_and_what_was_declined(desk):
    desk.engine.lessons.ignore((await proposed(desk)).id)
    assert desk.cases.proposals() == [] and not (await desk.briefing("Bake bread")).past_cases
    desk.reviews.approve((await desk.held("When is it due?", "On 2/3")).id, text="On 2027-02-03")
    desk.model.steps.append("NONE")
    assert await desk.engine.lessons.propose() == desk.engine.lessons.due() == []
    [shown] = desk.heard
    assert f"Declined: {LESSON}" in shown
    assert shown.index("Not 1/31") < shown.index("changed “2/3” to “2027-02-03”")


async def test_only_a_correction_that_is_not_yet_standing_is_due(desk):
    desk.reviews.approve((await desk.held("One")).id)
    await desk.reject("Two", "")
    await desk.reject("Three", "Never use tables.")
    await desk.reject("Four", "Shorter", remember=True)
    await desk.reject("Five", "Too long")
    assert [case.task for case in desk.engine.lessons.due()] == ["Five"]
    desk.engine.settings = desk.engine.settings.changed(learning=False)
    assert desk.engine.lessons.due() == []


@pytest.mark.parametrize(
    "reply", ["None.", "NONE: it is a one-off", "", "One.\nTwo.", Reply("Write", ending="length")]
)
async def test_a_reply_that_is_no_whole_line_proposes_nothing(desk, reply):
    assert (await proposed(desk, reply)).lesson_state == "none"


async def test_the_call_counts_in_the_runs_cost_and_keeps_its_cap(desk):
    run = await desk.reject("List the renewals", "Too long")
    desk.model.steps.append(Reply(LESSON, usage=Usage.of_call(500, 10, cost=7)))
    await desk.engine.lessons.propose()
    after = desk.ledger.run(run.id)
    assert after.agent_usage.known_cost == run.agent_usage.known_cost + 7
    assert after.updated_at == run.updated_at
    calls = len(desk.model.requests)
    desk.reviews.mark(run.id, "wrong", "And it missed one")
    assert await desk.engine.lessons.propose() == [] and len(desk.model.requests) == calls


async def test_a_fault_leaves_its_correction_due_and_the_others_done(desk):
    await desk.reject("One", "Too long")
    await desk.reject("Two", "Too short")
    desk.model.steps += [ModelError("Bad key."), LESSON]
    with pytest.raises(ModelError, match="Bad key"):
        await desk.engine.lessons.propose()
    assert [case.task for case in desk.engine.lessons.due()] == ["One"]
    assert [case.task for case in desk.cases.proposals()] == ["Two"]


@pytest.mark.parametrize("meanwhile", ["edit", "delete", "close"])
async def test_nothing_waits_for_a_slow_model_and_the_person_wins(desk, monkeypatch, meanwhile):
    run, lessons = await desk.reject("One", "Too long"), desk.engine.lessons
    asked, answered = asyncio.Event(), asyncio.Event()

    async def slow(request, on_text):
        asked.set()
        await answered.wait()
        return Reply(LESSON)

    monkeypatch.setattr(desk.model, "complete", slow)
    lessons.propose_in_background()
    await asked.wait()
    with pytest.raises(Refused, match="already"):
        await lessons.propose()
    if meanwhile == "edit":
        lessons.edit(1, "Be brief.")
    elif meanwhile == "delete":
        desk.engine.delete([run.id])
    else:
        await lessons.aclose()
    answered.set()
    await asyncio.wait([lessons._background])
    left = {"edit": [("Be brief.", "accepted")], "delete": [], "close": [("", "due")]}
    assert [(case.lesson, case.lesson_state) for case in desk.cases.latest(9)] == left[meanwhile]


async def test_a_worker_proposes_with_the_configured_model_only(desk, server, home):
    await desk.reject("One", "Too long")
    Worker(desk.engine).tick()
    assert desk.engine.lessons._background is None
    server.judge(LESSON, then=weights("supported"))
    settings = Settings(model="compatible:tiny", base_url=f"{server.url}/v1")
    async with Engine(settings, home=home) as engine:
        await Worker(engine).work(once=True)
        assert server.requests == []
        Worker(engine).tick()
        await engine.lessons._background
    assert [case.proposal for case in desk.cases.proposals()] == [LESSON]


async def test_any_correction_can_be_edited_and_keeps_the_persons_words(desk, home):
    await desk.reject("Describe the logo", "Too long")
    lessons, key = desk.engine.lessons, "sk-ant-api03-" + "aB3dE9fG" * 8
    case = lessons.edit(1, "Two sentences at most.")
    assert (case.note, case.correction, case.standing) == ("Too long", case.lesson, False)
    assert "Two sentences" in (await desk.briefing("Describe the logo")).lessons
    assert lessons.edit(1, f"Never print {key}").standing
    assert key.encode() not in everything_in(home.data_dir)
    assert lessons.edit((await proposed(desk)).id, "ISO dates.").standing


async def test_a_mistaken_call_says_what_is_wrong(desk):
    desk.reviews.approve((await desk.held("One")).id)
    await desk.reject("Two", "Too long")
    lessons = desk.engine.lessons
    for attempt, cause in [
        (lambda: lessons.edit(1, "Text"), "no correction"),
        (lambda: lessons.edit(2, " "), "is empty"),
        (lambda: lessons.accept(2), "no proposed lesson"),
        (lambda: lessons.ignore(2), "no proposal waiting"),
        (lambda: lessons.accept(10**30), "no case"),
    ]:
        with pytest.raises((Refused, UsageError), match=cause):
            attempt()
