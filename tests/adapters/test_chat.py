import pytest

from engine.base.errors import ContextOverflow, ModelError
from engine.records.model import AssistantMessage, ToolCall, ToolMessage, UserMessage
from tests.adapters.support import KEY, PATH_ONLY, PICTURE, PICTURE_URL, TASK, ask, round_of
from tests.server import Raw, delta, sse

CALL = delta(tool_calls=[{"index": 0, "id": "c", "function": {"name": "read_file"}}])
STOP = delta("stop")


def sent(server):
    return server.requests[-1].json["messages"]


async def test_a_request_has_the_key_the_tools_and_a_wish_for_usage(server, connect):
    server.chat("Hi")
    await ask(connect("compatible:org/model:8b"))
    [request] = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    function = {"name": "read_file", "description": "Read a file.", "parameters": PATH_ONLY}
    assert request.json == {
        "model": "org/model:8b",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Read a.txt."},
        ],
        "tools": [{"type": "function", "function": function}],
        "stream": True,
        "stream_options": {"include_usage": True},
    }


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_goes_back_to_its_own_model_only(server, connect, field):
    server.chat(sse(delta(**{field: "Let me "}), delta(**{field: "look."}), CALL, STOP), then="Hi")
    history = [TASK, *round_of(await ask(connect(), seen=(seen := [])))]
    await ask(connect(), *history, system="Another prompt.")
    assert (sent(server)[2][field], seen) == ("Let me look.", [])
    await ask(connect("compatible:other"), *history)
    assert field not in sent(server)[2]


async def test_a_thought_signature_goes_back_on_its_own_call(server, model):
    extra = {"google": {"thought_signature": "c2ln"}}
    second = delta(tool_calls=[{"id": "d", "function": {"name": "read_file"}}])
    server.chat(sse(CALL, delta(tool_calls=[{"extra_content": extra}]), second, STOP), "Hi")
    await ask(model, TASK, *round_of(await ask(model)))
    assert [call.get("extra_content") for call in sent(server)[2]["tool_calls"]] == [extra, None]


async def test_reasoning_details_go_back_whole_while_claudes_history_stands(server, connect):
    model = connect("openrouter:anthropic/claude-sonnet-5.6")
    text = {"type": "reasoning.text", "index": 0}
    secret = {"type": "reasoning.encrypted", "data": "abc", "index": 1}
    pieces = [text | {"text": "Let me "}, text | {"text": "look."}, text | {"signature": "s"}]
    chunks = [delta(reasoning="x", reasoning_details=[piece]) for piece in [*pieces, secret]]
    server.chat(sse(*chunks, CALL, STOP), then="Hi")
    history = [TASK, *round_of(await ask(model))]
    await ask(model, *history)
    whole = text | {"text": "Let me look.", "signature": "s"}
    assert sent(server)[2]["reasoning_details"] == [whole, secret]
    assert server.requests[-1].json["cache_control"] == {"type": "ephemeral"}
    await ask(model, *history, system="Another prompt.")
    assert "reasoning_details" not in sent(server)[2]


@pytest.mark.parametrize("broken", ['{"pa', "[1]", '{"a": NaN}', '{"a": "\\ud800"}', "[" * 5000])
async def test_broken_arguments_in_the_history_are_sent_as_an_empty_object(server, model, broken):
    server.chat("Hi")
    made = AssistantMessage("", (ToolCall("c", "read_file", broken),))
    await ask(model, TASK, made, ToolMessage("c", "Bad JSON", failed=True))
    assert sent(server)[2]["tool_calls"][0]["function"]["arguments"] == "{}"


async def test_consecutive_user_messages_become_one(server, model):
    server.chat("Hi")
    await ask(
        model, UserMessage("a"), AssistantMessage(""), UserMessage("b"), UserMessage("\udce9")
    )
    assert sent(server)[1:] == [{"role": "user", "content": "a\n\nb\n\n?"}]


async def test_a_tools_image_follows_all_the_results_if_the_model_can_see(server, connect):
    server.chat(then="Hi")
    made = AssistantMessage(
        "", (ToolCall("c", "read_file", "{}"), ToolCall("d", "read_file", "{}"))
    )
    history = [TASK, made, ToolMessage("c", "a.png", images=(PICTURE,)), ToolMessage("d", "text")]
    await ask(connect(vision=True), *history)
    assert [message["role"] for message in sent(server)[3:]] == ["tool", "tool", "user"]
    assert sent(server)[-1]["content"][1] == {
        "type": "image_url",
        "image_url": {"url": PICTURE_URL},
    }
    await ask(connect(), *history)
    assert "image is left out" in sent(server)[3]["content"]
    assert PICTURE_URL.encode() not in server.requests[-1].body


@pytest.mark.parametrize(
    ("name", "thought", "roles"),
    [
        ("test", None, ["tool", "user"]),
        ("deepseek-flash", "", ["tool", "user"]),
        ("Devstral-2", None, ["tool", "assistant", "user"]),
    ],
)
async def test_a_familys_demands_are_met_for_it_alone(server, connect, name, thought, roles):
    server.chat("Hi")
    made = AssistantMessage("", (ToolCall("c", "read_file", "{}"),))
    history = [TASK, made, ToolMessage("c", "hello"), UserMessage("Next check: look again.")]
    await ask(connect(f"compatible:{name}"), *history)
    assert sent(server)[2].get("reasoning_content") == thought
    assert [message["role"] for message in sent(server)[3:]] == roles


def had_schema(server):
    return ["response_format" in request.json for request in server.requests]


@pytest.mark.parametrize(
    "refusal", [Raw(400, {"error": "Bad request"}), Raw(500, {"error": "Cannot build a grammar"})]
)
async def test_a_schema_is_dropped_for_good_once_it_is_refused(server, model, refusal):
    server.judge("{}", refusal, then="{}")
    for _ in range(3):
        assert (await ask(model, tools=(), schema=PATH_ONLY)).text == "{}"
    assert server.requests[0].json["response_format"]["json_schema"]["schema"] == PATH_ONLY
    assert had_schema(server) == [True, True, False, False]


async def test_a_schema_stays_when_the_trouble_was_something_else(server, model):
    bad = Raw(400, {"error": "Bad image"})
    server.judge(Raw(400, {"error": "prompt is too long"}), bad, bad, "{}")
    with pytest.raises(ContextOverflow):
        await ask(model, tools=(), schema=PATH_ONLY)
    with pytest.raises(ModelError, match="Bad image"):
        await ask(model, tools=(), schema=PATH_ONLY)
    await ask(model, tools=(), schema=PATH_ONLY)
    assert had_schema(server) == [True, True, False, True]
