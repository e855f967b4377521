from dataclasses import replace

import pytest

from engine.base.errors import ContextOverflow, ModelError, TransientError
from engine.records.model import AssistantMessage, ToolCall, ToolMessage, UserMessage
from tests.adapters.support import KEY, PATH_ONLY, PICTURE, PICTURE_URL, TASK, ask, called, round_of
from tests.server import sse

THOUGHT = {"type": "reasoning", "summary": [], "encrypted_content": "whole"}
CALL = {"type": "function_call", "call_id": "c", "name": "read_file", "arguments": '{"path": "a"}'}
USAGE = {"input_tokens": 1000, "output_tokens": 100, "input_tokens_details": {"cached_tokens": 600}}


@pytest.fixture
def model(connect):
    return connect("openai:gpt-6.3-astra")


def done(item):
    return {"type": "response.output_item.done", "item": item | {"id": "stored_nowhere"}}


def said(text, **fields):
    item = {"type": "message", "content": [{"type": "output_text", "text": text}], **fields}
    return {"type": "response.output_text.delta", "delta": text}, done(item)


def end(status="completed", **fields):
    return {"type": f"response.{status}", "response": {"model": "astra", "usage": USAGE, **fields}}


WORKING = sse(
    {"type": "response.output_item.added", "item": THOUGHT | {"encrypted_content": "partial"}},
    done(THOUGHT),
    *said("Reading.", phase="commentary"),
    {"type": "response.function_call_arguments.delta", "delta": '{"pa'},
    done(CALL),
    end(),
)


async def test_a_call_is_made_priced_and_not_stored_at_the_provider(server, model):
    server.chat(WORKING)
    reply = await ask(model, seen=(seen := []))
    assert (seen, called(reply)) == (["Reading."], [("read_file", '{"path": "a"}')])
    assert (reply.usage.cached_tokens, reply.usage.cost) == (600, pytest.approx(0.00744))
    [request] = server.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/responses", f"Bearer {KEY}")
    assert (request.json["store"], request.json["instructions"]) == (False, "Be brief.")
    assert request.json["tools"][0].items() >= {"name": "read_file", "strict": False}.items()


async def test_finished_reasoning_goes_back_in_its_place(server, model):
    server.chat(then=WORKING)
    await ask(model, TASK, *round_of(await ask(model)), system="Another prompt.")
    assert server.requests[-1].json["input"][1:] == [
        THOUGHT,
        {"role": "assistant", "content": "Reading.", "phase": "commentary"},
        CALL,
        {"type": "function_call_output", "call_id": "c", "output": "hello"},
    ]


async def test_a_redacted_message_goes_back_without_its_old_words(server, model):
    server.chat(then=WORKING)
    message, result = round_of(await ask(model))
    await ask(model, TASK, replace(message, text="[redacted]"), result)
    items = server.requests[-1].json["input"]
    assert items[1:3] == [{"role": "assistant", "content": "[redacted]"}, CALL]


async def test_images_and_a_schema_take_this_protocols_form(server, model):
    server.judge(sse(*said("One."), *said("Two."), end()))
    made = AssistantMessage("", (ToolCall("c", "read_file", "{broken"),))
    history = [UserMessage("See.", (PICTURE,)), made, ToolMessage("c", "a", images=(PICTURE,))]
    assert (await ask(model, *history, tools=(), schema=PATH_ONLY)).text == "One.\n\nTwo."
    body = server.requests[0].json
    asked, call, result = body["input"]
    image = {"type": "input_image", "image_url": PICTURE_URL, "detail": "auto"}
    assert (asked["content"][1], call["arguments"], result["output"][1]) == (image, "{}", image)
    assert body["text"]["format"]["schema"] == PATH_ONLY


@pytest.mark.parametrize(
    ("events", "ending"),
    [
        ([done(CALL), end("incomplete")], "length"),
        ([end("incomplete", incomplete_details={"reason": "content_filter"})], "refusal"),
        ([done({"type": "message", "content": [{"type": "refusal"}]}), end()], "refusal"),
    ],
)
async def test_a_reply_that_is_not_whole_says_why(server, model, events, ending):
    server.chat(sse(*events))
    reply = await ask(model)
    assert (reply.ending, reply.calls) == (ending, ())


@pytest.mark.parametrize(
    ("last", "kind"),
    [
        ("[DONE]", TransientError),
        (end("failed", error={"code": "server_error"}), TransientError),
        (end("failed", error={"code": "context_length_exceeded"}), ContextOverflow),
        ({"type": "error", "code": "rate_limit_exceeded"}, TransientError),
    ],
)
async def test_a_stream_that_fails_or_stops_short_is_no_answer(server, model, last, kind):
    server.chat(sse(*said("All done."), last))
    with pytest.raises(kind):
        await ask(model)


@pytest.mark.parametrize("code", ["bio_policy", "invalid_image", "image_too_large"])
async def test_a_failure_that_the_request_caused_is_not_retried(server, model, code):
    server.chat(sse(end("failed", error={"code": code, "message": "No."})))
    with pytest.raises(ModelError, match="refused the request"):
        await ask(model)


@pytest.mark.parametrize("name", ["gpt-4o", "ft:gpt-4.1:shop", "gpt-5-chat-latest"])
async def test_a_model_that_never_reasons_is_not_asked_for_reasoning(server, connect, name):
    server.chat(WORKING)
    await ask(connect(f"openai:{name}"))
    assert not {"include", "max_output_tokens"} & server.requests[0].json.keys()


async def test_another_providers_long_id_is_shortened_in_call_and_result(server, model):
    server.chat(WORKING)
    made = ToolCall("c" * 65, "read_file", "{}")
    await ask(model, TASK, AssistantMessage("", (made,)), ToolMessage(made.id, "hello"))
    _, call, result = server.requests[0].json["input"]
    assert call["call_id"] == result["call_id"] and len(call["call_id"]) <= 64
