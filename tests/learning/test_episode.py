from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from engine.base.errors import ContextOverflow, GeodeError, ModelError, TransientError
from engine.lab.serve_learn.drift import generate
from engine.lab.serve_learn.episode import play
from engine.records.model import Reply, ToolCall
from engine.records.usage import Usage
from engine.scripted import ScriptedModel, call

SCENARIO = generate(0, 2, 2)
PROBLEM = SCENARIO.problems[0]
[ANSWER] = PROBLEM.evaluator.actions
RIGHT, FINISH = call(ANSWER.name, **ANSWER.kwargs), call("finish")
LOOK = call("get_case_details", case_id=ANSWER.kwargs["case_id"])


async def played(*steps, context=""):
    model = ScriptedModel(steps)
    with TemporaryDirectory() as scratch:
        return await play(SCENARIO, PROBLEM, model, context, Path(scratch)), model.requests


async def test_the_model_sees_the_scenarios_prompt_and_tools_alone(home):
    episode, requests = await played(LOOK, RIGHT, FINISH, context="A hint.")
    assert episode.reward == 1 and episode.usage.calls == 3
    assert requests[0].system == f"{SCENARIO.system_prompt}\n\nA hint."
    assert [message.text for message in requests[0].messages] == [PROBLEM.instruction]
    assert list(requests[0].tools) == SCENARIO.specs
    assert [step.kind for step in episode.steps] == ["tool", "tool", "finish"]
    assert episode.steps[1].input == f"Observation: {episode.steps[0].obs}"
    assert episode.steps[2].obs == "" and not home.data_dir.exists()


async def test_a_wrong_decision_or_none_earns_nothing():
    wrong = call("escalate_case", case_id=ANSWER.kwargs["case_id"], reason="account_standing")
    assert (await played(wrong, FINISH))[0].reward == (await played(FINISH))[0].reward == 0


@pytest.mark.parametrize(
    ("turn", "name", "reason"),
    [
        (Reply("Let me", ending="length"), "(no_action)", "length"),
        (Reply(calls=(RIGHT,), ending="length"), "(no_action)", "length"),
        ("I approve.", "(no_action)", "no_action"),
        ([LOOK, RIGHT], "(multi_action)", "multi_action"),
        ([RIGHT, FINISH], "(finish_with_tool)", "finish_with_tool"),
        (ToolCall("x", RIGHT.name, "[1]"), "(schema_invalid)", "schema_invalid"),
        (call("read_observation", number=1), "(unknown_tool)", "unknown_tool"),
    ],
)
async def test_a_faulty_turn_executes_nothing_and_each_call_is_answered(turn, name, reason):
    episode, requests = await played(turn, RIGHT, FINISH)
    first, (_, said, *answers) = episode.steps[0].as_json(), requests[1].messages
    assert (first["kind"], first["name"], first["invalid_reason"]) == ("invalid", name, reason)
    assert len(answers) == max(len(said.calls), 1)
    assert all(answer.text.startswith("not executed:") for answer in answers)
    assert episode.reward == 1 and not episode.steps[1].obs.startswith("Error")


async def test_unparsable_arguments_return_to_the_history_wrapped():
    _, requests = await played(ToolCall("x", "finish", "{oops"), ToolCall("y", "finish", " "))
    assert requests[1].messages[1].calls[0].arguments == '{"_invalid_arguments": "{oops"}'


async def test_a_refused_finish_may_be_tried_again():
    episode, _ = await played(RIGHT, call("finish", answer="yes"), FINISH)
    assert episode.steps[1].as_json()["rejected"] is True and episode.reward == 1


async def test_after_fifty_calls_only_finish_works():
    episode, _ = await played(*[LOOK] * 50, RIGHT, FINISH)
    assert episode.steps[50].obs.startswith("Error") and episode.finished and episode.reward == 0


@pytest.mark.parametrize(
    ("rest", "kind", "name"),
    [
        ([LOOK] * 99, "capped", "(step_cap)"),
        ([Reply("…", usage=Usage.of_call(1, 256_000))], "capped", "(token_cap)"),
        ([ContextOverflow("Too long.")], "error", "(context_overflow)"),
    ],
)
async def test_an_episode_that_ends_without_finish_earns_nothing(rest, kind, name):
    episode, _ = await played(RIGHT, *rest)
    assert (episode.steps[-1].kind, episode.steps[-1].name, episode.reward) == (kind, name, 0)


async def test_a_retried_call_does_not_repeat_the_history():
    episode, requests = await played(RIGHT, TransientError("Busy.", wait=0), FINISH)
    assert requests[1].messages == requests[2].messages and episode.reward == 1


async def test_a_models_fault_is_raised_and_never_scored():
    with pytest.raises(GeodeError, match="Bad key"):
        await played(ModelError("Bad key."))


async def test_reasoning_is_recorded_and_goes_back_to_the_model():
    reasoning = {"origin": "x", "data": {"fields": {"reasoning_content": "Hm."}}}
    episode, requests = await played(Reply(calls=(RIGHT,), reasoning=reasoning), FINISH)
    assert episode.steps[0].reasoning == "Hm." and requests[1].messages[1].reasoning == reasoning
