import pytest

from engine import tool
from engine.base.errors import Refused
from engine.records.permissions import Permission
from engine.scripted import call
from engine.tools.tool import ToolContext, ToolResult


@pytest.fixture
def sent():
    return []


@pytest.fixture
def mailer(rig, sent):
    @tool
    def send(context: ToolContext, to: str, copy: str = "", token: str = "") -> ToolResult:
        for address in filter(None, [to, copy]):
            context.require(Permission("mail", address, f"Write to {address}?"))
        sent.append(to + token)
        return ToolResult("sent", source="effect")

    return lambda *steps: rig(*steps, tools=[send])


async def test_a_run_parks_until_any_engine_answers(mailer, sent):
    run = await mailer(call("send", to="ann")).run()
    assert (run.status, run.permission.question, sent) == ("waiting", "Write to ann?", [])
    later = mailer("done")
    run = await later.work(later.engine.answer(run.id, "once"))
    assert (run.status, run.permission, sent) == ("delivered", None, ["ann"])
    assert "cannot be undone" in later.judged["observations"][0]["note"]


async def test_once_covers_one_call_with_all_that_it_asked(mailer, sent):
    agent = mailer(call("send", to="ann", copy="bob"), call("send", to="ann"))
    run = await agent.run()
    for _ in range(2):
        run = await agent.work(agent.engine.answer(run.id, "once"))
    assert (run.status, run.permission.subject, sent) == ("waiting", "ann", ["ann"])


async def test_always_holds_in_later_runs_until_it_is_revoked(mailer, sent, tmp_path):
    agent = mailer(*[call("send", to="ann"), "done"] * 2, *[call("send", to="ann")] * 2)
    await agent.work(agent.engine.answer((await agent.run()).id, "always"))
    assert (await agent.run()).status == "delivered"
    assert (await agent.engine.run("Elsewhere.", tmp_path)).status == "waiting"
    [rule] = agent.ledger.rules()
    agent.ledger.revoke_rule(rule.id)
    assert ((await agent.run()).status, sent) == ("waiting", ["ann", "ann"])


async def test_a_denial_reaches_the_model_and_the_same_call_does_not_ask_again(mailer, sent):
    agent = mailer(*[call("send", to="ann") for _ in range(20)])
    run = await agent.work(agent.engine.answer((await agent.run()).id, "deny", "She has left."))
    assert (run.status, sent) == ("failed", [])
    assert "She has left." in agent.heard[-1] and "max_repeats" in run.cause


async def test_variations_on_a_denied_call_stop_asking_after_a_few(mailer):
    agent = mailer(*[call("send", to=f"ann{n}") for n in range(8)], "gave up")
    run, questions = await agent.run(), 0
    while run.status == "waiting":
        run, questions = await agent.work(agent.engine.answer(run.id, "deny")), questions + 1
    assert (questions, run.text) == (3, "gave up")


async def test_never_refuses_in_later_runs_without_asking(mailer, sent):
    agent = mailer(*[call("send", to="ann"), "could not"] * 2)
    await agent.work(agent.engine.answer((await agent.run()).id, "never"))
    assert ((await agent.run()).text, sent) == ("could not", [])


async def test_an_answer_is_tied_to_the_question_that_was_shown(mailer):
    agent = mailer(call("send", to="ann"))
    run = await agent.run()
    with pytest.raises(Refused, match="something else"):
        agent.engine.answer(run.id, "once", shown="Write to bob?")
    assert agent.ledger.run(run.id).status == "waiting"


async def test_an_argument_that_looks_like_a_secret_reaches_the_tool_whole(mailer, sent):
    agent = mailer(call("send", to="ann", token="a1B2c3D4e5F6"), "done")
    await agent.work(agent.engine.answer((await agent.run()).id, "once"))
    assert sent == ["anna1B2c3D4e5F6"]
    assert "a1B2c3D4e5F6" not in str(agent.judged)
