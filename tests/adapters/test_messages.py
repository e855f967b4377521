import json
from dataclasses import replace

import pytest

from engine.base.errors import ContextOverflow, ModelError, TransientError
from engine.records.model import AssistantMessage, ToolCall, ToolMessage, UserMessage
from tests.adapters.support import KEY, PATH_ONLY, PICTURE, READ_FILE, TASK, ask, called, round_of
from tests.server import Raw, sse

USAGE = {"input_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300}
THINKING = (
    {"type": "thinking"},
    {"thinking": "Let me "},
    {"thinking": "look."},
    {"signature": "s"},
)
HIDDEN = ({"type": "redacted_thinking", "data": "abc"},)
TEXT = ({"type": "text", "text": ""}, {"text": "Reading."})
USE = {"type": "tool_use", "id": "c", "name": "read_file", "input": {}}
CALL = (USE, {"partial_json": ""}, {"partial_json": '{"path"'}, {"partial_json": ': "a"}'})


@pytest.fixture
def model(connect):
    return connect("anthropic:claude-sonnet-5-6")


def events(*blocks, stop="end_turn"):
    yield {"type": "message_start", "message": {"usage": USAGE | {"output_tokens": 1}}}
    for index, (start, *deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield from ({"type": "ping"}, {"type": "content_block_stop", "index": index})
    usage = {"output_tokens": 100, "input_tokens": None}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


WORKING = sse(*events(THINKING, TEXT, HIDDEN, CALL, stop="tool_use"))


def thought_in(server):
    """For each of the assistant's turns in the last request, whether it has its thinking."""
    turns = server.requests[-1].json["messages"][1::2]
    return [turn["content"][0]["type"] == "thinking" for turn in turns]


async def test_a_call_is_made_and_the_cache_is_priced(server, model):
    server.chat(WORKING)
    reply = await ask(model, seen=(seen := []))
    assert (seen, called(reply)) == (["Reading."], [("read_file", '{"path": "a"}')])
    assert (reply.usage.input_tokens, reply.usage.cached_tokens) == (1000, 600)
    assert reply.usage.cost == pytest.approx((100 * 2 + 600 * 0.1 + 300 * 2.5 + 100 * 10) / 1e6)
    [request] = server.requests
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", KEY)
    assert request.json["tools"][0]["input_schema"] == PATH_ONLY


async def test_thinking_goes_back_unchanged_and_in_order_after_being_stored(server, model):
    server.chat(then=WORKING)
    reply = await ask(model)
    stored = replace(reply, reasoning=json.loads(json.dumps(reply.reasoning, sort_keys=True)))
    await ask(model, TASK, *round_of(stored))
    assert server.requests[-1].json["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "Let me look.", "signature": "s"},
        {"type": "text", "text": "Reading."},
        *HIDDEN,
        USE | {"input": {"path": "a"}},
    ]


async def test_thinking_is_dropped_from_where_the_history_changed(server, model, connect):
    server.chat(then=WORKING)
    history = [TASK]
    for _ in range(2):
        history += round_of(await ask(model, *history))
    await ask(model, *history, UserMessage("Also b."))
    assert thought_in(server) == [True, True]
    await ask(model, *history, system="Another prompt.")
    assert thought_in(server) == [False, False]
    await ask(model, *history, tools=[replace(READ_FILE, description="New.")])
    assert thought_in(server) == [False, False]
    await ask(connect("anthropic:claude-opus-5-6"), *history)
    assert thought_in(server) == [False, False]
    history[2] = replace(history[2], text="[compacted]")
    history += round_of(await ask(model, *history))
    await ask(model, *history)
    assert thought_in(server) == [True, False, True]


async def test_thinking_that_the_server_refuses_is_left_out(server, model):
    stale = Raw(400, {"error": {"message": "Invalid `signature` in `thinking` block."}})
    server.chat(WORKING, stale, WORKING, Raw(400, {"error": {"message": "Bad image"}}), stale)
    history = [TASK, *round_of(await ask(model))]
    assert (await ask(model, *history)).calls
    assert thought_in(server) == [False]
    for messages, cause in ((history, "Bad image"), ([TASK], "signature")):
        with pytest.raises(ModelError, match=cause):
            await ask(model, *messages)


async def test_the_prompt_and_the_last_two_rounds_are_marked_for_the_cache(server, model):
    server.chat(then=WORKING)
    history = [TASK]
    for _ in range(3):
        history += round_of(await ask(model, *history))
    body = server.requests[-1].json
    marked = ["cache_control" in turn["content"][-1] for turn in body["messages"]]
    assert marked == [False, False, True, False, True]
    assert "cache_control" in body["system"][0]


async def test_another_providers_history_is_put_in_a_form_that_is_accepted(server, model):
    server.judge(sse(*events(TEXT)))
    calls = (ToolCall("read:0", "read_file", "{broken"), ToolCall("d", "read_file", "{}"))
    results = [ToolMessage("read:0", "", failed=True), ToolMessage("d", "", True, (PICTURE,))]
    history = [TASK, AssistantMessage(" "), TASK, AssistantMessage("", calls), *results, TASK]
    await ask(model, *history, tools=(), schema=PATH_ONLY)
    body = server.requests[0].json
    _, (use, _), (failure, image, text) = (turn["content"] for turn in body["messages"])
    assert use == USE | {"id": failure["tool_use_id"]} and use["id"].isalnum()
    assert (failure["is_error"], image["is_error"]) == (True, False)  # an error holds only text
    assert failure["content"][0]["text"]
    assert image["content"][0]["source"]["data"] == "cG5n"
    assert text == {"type": "text", "text": TASK.text}
    assert body["output_config"]["format"]["schema"] == PATH_ONLY


@pytest.mark.parametrize(("stop", "ending"), [("max_tokens", "length"), ("refusal", "refusal")])
async def test_a_reply_that_is_not_whole_says_why(server, model, stop, ending):
    server.chat(sse(*events(CALL, stop=stop)))
    reply = await ask(model)
    assert (reply.ending, reply.calls) == (ending, ())


@pytest.mark.parametrize(
    ("stream", "kind"),
    [
        (list(events(TEXT))[:-1], TransientError),
        (list(events(TEXT, stop=None)), TransientError),
        ([{"type": "error", "error": {"type": "overloaded_error"}}], TransientError),
        (list(events(TEXT, stop="model_context_window_exceeded")), ContextOverflow),
    ],
)
async def test_a_stream_that_fails_or_stops_short_is_no_answer(server, model, stream, kind):
    server.chat(sse(*stream))
    with pytest.raises(kind):
        await ask(model)
