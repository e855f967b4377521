import asyncio

import pytest

from engine import Reply, tool
from engine.base.errors import ContextOverflow
from engine.base.text import estimate_tokens
from engine.records import events
from engine.records.model import AssistantMessage, ToolMessage
from engine.records.usage import Usage
from engine.scripted import ScriptedModel, call
from tests.rig import llm_judge


@tool
def dump(name: str, lines: int = 6000) -> str:
    return "".join(f"{name} row {n} holds nothing of any interest\n" for n in range(lines))


def size(request):
    return sum(estimate_tokens(message.text) for message in request.messages)


def assert_every_call_has_its_result(request):
    calls = [c.id for m in request.messages if isinstance(m, AssistantMessage) for c in m.calls]
    assert calls == [m.call_id for m in request.messages if isinstance(m, ToolMessage)]


async def test_huge_output_is_clipped_for_the_model_and_stays_retrievable(rig):
    agent = rig(
        [call("dump", name=name) for name in "abc"],
        call("read_observation", number=2, line=3001),
        "done",
        tools=[dump],
    )
    run = await agent.run()
    assert all(len(text) < 25_000 for text in agent.heard)
    assert "read_observation(number=2, line=" in agent.heard[3]
    assert agent.heard[-1].startswith("b row 3000 ")
    assert len(agent.events(run, events.Observed)[1].observation.output) > 220_000


async def test_context_is_compacted_before_it_overflows_and_the_judge_sees_the_full_record(rig):
    steps = [call("dump", name=f"part{chr(97 + n % 26)}{n}", lines=60) for n in range(120)]
    agent = rig(*steps, "partc2 row 30 is of no interest.", tools=[dump], max_steps=200)
    agent.model.context_window = 4096
    run = await agent.run("Keep this request.")
    assert run.status == "delivered" and agent.events(run, events.ContextCompacted)
    for request in agent.model.requests:
        assert size(request) < 4096 and request.messages[0].text == "Keep this request."
        assert_every_call_has_its_result(request)
    assert "partc2 row 30 " not in "".join(agent.heard)
    assert "partc2 row 30 " in agent.judged["observations"][2]["output"]


async def test_a_servers_overflow_error_leads_to_compaction_within_the_turn(rig):
    class Small(ScriptedModel):
        async def complete(self, request, on_text):
            if size(request) > 3000:
                raise ContextOverflow("Too long.")
            return await super().complete(request, on_text)

    agent = rig([call("dump", name=name) for name in "abc"], "done", tools=[dump])
    agent.model.__class__ = Small
    assert (await agent.run()).text == "done"
    assert_every_call_has_its_result(agent.model.requests[-1])


async def test_a_request_that_can_never_fit_fails_instead_of_looping(rig):
    run = await rig(*[ContextOverflow("Too long for the model.")] * 3).run()
    assert (run.status, run.cause) == ("failed", "Too long for the model.")


async def test_the_step_cap_fails_a_run_and_resuming_gives_it_more(rig):
    agent = rig(*[call("calculate", expression=f"{n}+1") for n in range(3)], "done", max_steps=2)
    run = await agent.run()
    assert (run.status, len(agent.model.requests)) == ("failed", 2)
    assert "max_steps" in run.cause
    assert (await agent.work(agent.engine.resume(run.id))).text == "done"


async def test_the_cost_cap_is_checked_before_the_judge_is_called(rig):
    agent = rig(Reply("dear", usage=Usage.of_call(cost=0.6)), max_cost=0.5)
    run = await agent.run()
    assert (run.status, agent.decisions.requests) == ("failed", [])
    assert "max_cost" in run.cause
    resumed = await agent.work(agent.engine.resume(run.id))
    assert (resumed.text, len(agent.model.requests)) == ("dear", 1)
    assert (resumed.agent_usage.cost, resumed.judge_usage.cost) == (0.6, 0)


async def test_the_time_cap_stops_a_model_that_never_finishes(rig):
    agent = rig("late", max_time=0.05)
    agent.model.seconds = 60
    assert "max_time" in (await agent.run()).cause


async def test_one_call_repeated_is_stopped_even_with_others_between(rig):
    steps = [
        [call("search_files", query="x"), call("calculate", expression=f"{n}")] for n in range(30)
    ]
    agent = rig(*steps)
    run = await agent.run()
    assert (run.status, len(agent.model.requests)) == ("failed", 5)
    assert "repeated one search_files call" in run.cause


async def test_repeating_a_check_after_each_edit_is_not_a_loop(rig):
    steps = [
        [call("write_file", path="a", content=f"{n}"), call("read_file", path="a")]
        for n in range(8)
    ]
    assert (await rig(*steps, "done").run()).status == "held"


class TestReflection:
    STEPS = (call("calculate", expression="1"), call("read_file", path="none"), "done")

    def findings(self, agent, run):
        verdicts = agent.ledger.verdicts(run.id)
        return [(v.attempt, v.outcome) for v in verdicts if v.purpose == "reflection"]

    async def test_wait_reflects_between_rounds_and_code_picks_the_sentence(self, rig):
        agent = rig(
            *self.STEPS,
            verdicts=["insufficient_evidence", "contradicted", "supported"],
            reflection="wait",
        )
        run = await agent.run()
        assert self.findings(agent, run) == [(1, "insufficient_evidence"), (2, "contradicted")]
        assert agent.heard[-1] == f"Next check: {agent.ledger.verdicts(run.id)[1].next_check}"
        assert run.status == "delivered"

    async def test_a_failed_reflection_changes_nothing(self, rig):
        bad_sum = {"supported": 0.5, "contradicted": 0.2, "insufficient_evidence": 0.2}
        steps = [call("calculate", expression=f"{n}") for n in range(3)]
        agent = rig(
            *steps, "done", verdicts=["contradicted", bad_sum, "supported"], reflection="wait"
        )
        await agent.run()
        previous = [
            request["state"].get("previous_finding") for request in agent.decisions.requests
        ]
        assert previous == [None, "contradicted", "contradicted", None]
        assert sum(text.startswith("Next check") for text in agent.heard) == 2

    async def test_background_never_holds_the_agent_up_and_runs_one_at_a_time(self, rig):
        agent = rig(*self.STEPS, reflection="auto")
        answer = agent.decisions.post

        async def post(body):
            if '"answer":' not in body:
                asked.append(body)
                await asyncio.Event().wait()
            return await answer(body)

        asked, agent.decisions.post, agent.model.seconds = [], post, 0.05
        assert (await agent.run()).status == "delivered"
        assert len(asked) == 1

    async def test_a_background_finding_is_added_at_the_next_round(self, rig):
        agent = rig(
            *self.STEPS, verdicts=["insufficient_evidence", "supported"], reflection="background"
        )
        agent.model.seconds = 0.2
        await agent.run()
        assert not agent.model.requests[1].messages[-1].text.startswith("Next check")
        assert agent.heard[-1].startswith("Next check: Find which fact")

    @pytest.mark.parametrize(
        ("mode", "sums", "rounds"),
        [("auto", "xx1xxx1", [6]), ("auto", "xx1xx", []), ("off", "xxx", [])],
    )
    async def test_an_llm_judge_reflects_only_after_three_failed_rounds(
        self, rig, mode, sums, rounds
    ):
        steps = [call("calculate", expression=f"{sum} + {n}") for n, sum in enumerate(sums)]
        agent = rig(*steps, "Done.", judge=llm_judge(*["supported"] * 2), reflection=mode)
        agent.model.seconds = 0.05
        assert [number for number, _ in self.findings(agent, await agent.run())] == rounds


@pytest.mark.parametrize(("depth", "is_kept"), [(20, True), (250, False), (5000, False)])
async def test_reasoning_of_any_depth_leaves_the_run_readable(rig, depth, is_kept):
    reasoning = {}
    for _ in range(depth):
        reasoning = {"data": reasoning}
    agent = rig(Reply("Done.", reasoning=reasoning))
    [reply] = agent.events(await agent.run(), events.ModelReplied)
    assert (reply.text, reply.reasoning is not None) == ("Done.", is_kept)
