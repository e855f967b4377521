"""Reasoning effort, readable reasoning, and what some providers demand or report."""

import pytest

from engine import Engine, Settings
from engine.base.errors import TransientError
from engine.records.events import ModelReplied
from engine.records.model import AssistantMessage, ModelRequest, ToolCall, ToolMessage
from tests.adapters.support import KEY, PATH_ONLY, TASK, ask
from tests.rig import weights
from tests.server import Raw, delta, sse

CLAUDE = "anthropic:claude-sonnet-5-6"
FORMAT = {"format": {"type": "json_schema", "schema": PATH_ONLY}}
ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("name", "effort", "summaries", "fields"),
    [
        ("openai:gpt-6-luna", None, False, {}),
        ("openai:gpt-6-luna", "max", True, {"reasoning": {"effort": "max", "summary": "auto"}}),
        ("openai:gpt-4o", "low", True, {}),
        ("deepseek:deepseek-flash", "high", True, {"reasoning_effort": "high"}),
        (CLAUDE, None, False, {"output_config": FORMAT}),
        (CLAUDE, "none", True, {"output_config": FORMAT, "thinking": {"type": "disabled"}}),
        (
            CLAUDE,
            "minimal",
            True,
            {"output_config": FORMAT | {"effort": "low"}, "thinking": ADAPTIVE},
        ),
    ],
)
def test_each_protocol_is_asked_in_its_own_words(connect, name, effort, summaries, fields):
    model = connect(name, reasoning_effort=effort, reasoning_summaries=summaries)
    body = model.body(ModelRequest("", [], schema=PATH_ONLY), [])
    asked = ("reasoning", "reasoning_effort", "thinking", "output_config")
    assert {field: body[field] for field in asked if field in body} == fields


@pytest.mark.parametrize(
    ("values", "judges_effort"),
    [
        ({}, "high"),
        ({"judge_model": "compatible:j"}, None),
        ({"judge_reasoning_effort": "low"}, "low"),
    ],
)
async def test_a_run_keeps_its_summary_redacted_and_the_judge_has_its_own_effort(
    server, workspace, values, judges_effort
):
    server.chat(sse(delta(reasoning_content=f"Try {KEY}."), delta("stop", content="Hi"), "[DONE]"))
    server.judge(weights("supported"))
    own = {"model": "compatible:m", "base_url": server.url, "api_key": KEY}
    async with Engine(Settings(**own, reasoning_effort="high", **values)) as engine:
        run = await engine.run("A task.", workspace)
        events = [item.event for item in engine.ledger.timeline(run.id)]
    [replied] = [event for event in events if isinstance(event, ModelReplied)]
    assert replied.reasoning_summary == "Try [REDACTED:secret]."
    assert [r.json.get("reasoning_effort") for r in server.requests] == ["high", judges_effort]
    assert b"Try " not in server.requests[1].body


def claude_says(block, **ending):
    return sse(
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"} | ending},
        {"type": "message_stop"},
    )


SUMMARY = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Think."}]}
DETAILS = [{"type": "reasoning.summary", "summary": "Think."}, {"type": "reasoning.encrypted"}]


@pytest.mark.parametrize(
    ("name", "stream"),
    [
        (CLAUDE, claude_says({"type": "thinking", "thinking": "Think.", "signature": "s"})),
        (
            "openai:gpt-6-luna",
            sse({"type": "response.completed", "response": {"output": [SUMMARY]}}),
        ),
        ("openrouter:a/b", sse(delta("stop", reasoning_details=DETAILS))),
        ("compatible:m", sse(delta("stop", reasoning="Think.", reasoning_content="Think."))),
    ],
)
async def test_readable_reasoning_is_kept_apart_from_the_text(server, connect, name, stream):
    server.chat(stream)
    reply = await ask(connect(name))
    assert (reply.reasoning_summary, reply.text) == ("Think.", "")


async def test_claudes_refusal_gives_its_cause(server, connect):
    details = {"type": "refusal", "category": "bio", "explanation": "It was flagged."}
    text = {"type": "text", "text": "First,"}
    server.chat(claude_says(text, stop_reason="refusal", stop_details=details))
    reply = await ask(connect(CLAUDE))
    assert (reply.ending, reply.text) == ("refusal", "bio: It was flagged.")


@pytest.mark.parametrize(
    ("name", "is_marked"),
    [
        ("gemini:gemini-3.8-flash", True),
        ("compatible:google/gemini-4-neon", True),
        ("gemini:gemini-2.5-pro", False),
        ("compatible:m", False),
    ],
)
async def test_gemini_is_told_that_another_models_call_is_unsigned(
    server, connect, name, is_marked
):
    server.chat("Hi")
    called = AssistantMessage("", (ToolCall("c1", "read_file", "{}"),))
    await ask(connect(name), TASK, called, ToolMessage("c1", "hello"))
    assert (b"skip_thought_signature_validator" in server.requests[0].body) == is_marked


INVALID_CALL = {
    "message": "Tool call validation failed: parameters for tool read_file did not match schema",
    "type": "invalid_request_error",
    "code": "tool_use_failed",
}


@pytest.mark.parametrize("reply", [Raw(400, {"error": INVALID_CALL}), sse({"error": INVALID_CALL})])
async def test_a_tool_call_that_the_server_found_invalid_is_worth_another_try(server, model, reply):
    server.chat(reply)
    with pytest.raises(TransientError, match="wrote a tool call"):
        await ask(model)
