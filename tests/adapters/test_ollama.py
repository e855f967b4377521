"""Ollama's own API. GEODE_TEST_OLLAMA, the address of a real one, runs the last test too."""

import json
import os
from contextlib import aclosing

import pytest

from engine import Engine, Settings
from engine.adapters.discovery import list_models
from engine.adapters.ollama import OllamaModel
from engine.base.errors import ContextOverflow, ModelError, TransientError
from engine.config.keys import Keys
from engine.config.providers import find_provider
from engine.doctor import examine
from engine.records.model import AssistantMessage, ToolCall, ToolMessage, UserMessage
from tests.adapters.support import PATH_ONLY, PICTURE, TASK, ask, called, round_of
from tests.server import Raw, call, ollama_lines

ABLE = ["completion", "tools", "vision", "thinking"]


def shown(trained=262_144, **fields):
    about = {"general.architecture": "qwen", "qwen.context_length": trained}
    return {"model_info": about, "capabilities": ABLE} | fields


@pytest.mark.parametrize(
    ("about", "setting", "window"),
    [
        (shown(), None, 32_768),
        ({}, None, 32_768),
        (shown(8192), None, 8192),
        (shown(8192), 64_000, 8192),
        (shown(), 64_000, 64_000),
        (shown(parameters='stop "x"\nnum_ctx                        16384'), None, 16_384),
        (shown(remote_host="https://ollama.com:443"), None, 262_144),
    ],
)
async def test_each_request_states_its_window_and_forbids_cutting(
    server, connect, about, setting, window
):
    server.on("/api/show", about)
    server.chat("Hi")
    model = connect("ollama:qwen", context_window=setting)
    reply = await ask(model)
    assert (reply.text, reply.usage.input_tokens, reply.usage.cost) == ("Hi", 100, 0)
    sent = server.requests[-1]
    assert (sent.path, sent.json["truncate"], sent.json["shift"]) == ("/api/chat", False, False)
    assert sent.json["options"]["num_ctx"] == model.context_window == window
    assert "Authorization" not in sent.headers


async def test_calls_thoughts_and_images_go_there_and_back(server, connect):
    server.on("/api/show", shown())
    first = ollama_lines([call("read_file", path="a"), call("read_file", path="a")])
    first.chunks.insert(0, '{"message": {"thinking": "Look first."}}\n')
    server.chat(first, "Done.")
    model = connect("ollama:qwen", reasoning_effort="xhigh")
    reply = await ask(model)
    assert called(reply) == [("read_file", '{"path": "a"}')] * 2
    assert reply.reasoning_summary == "Look first."
    await ask(model, TASK, *round_of(reply), UserMessage("See.", (PICTURE,)), schema=PATH_ONLY)
    sent = server.requests[-1].json
    _, _, assistant, result, _, user = sent["messages"]
    assert assistant["thinking"] == "Look first."
    assert assistant["tool_calls"][0]["function"] == {
        "name": "read_file",
        "arguments": {"path": "a"},
    }
    assert (result["tool_name"], result["content"]) == ("read_file", "hello")
    assert user == {"role": "user", "content": "See.", "images": ["cG5n"]}
    assert (sent["think"], sent["format"]) == ("high", PATH_ONLY)


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (Raw(400, {"error": "the input length exceeds the context length"}), ContextOverflow),
        (ollama_lines("From a cut prompt.", prompt_eval_count=32_768), ContextOverflow),
        (Raw(chunks=['{"message": {"content": "Half"}}\n']), TransientError),
        (Raw(chunks=['{"error": "the runner crashed"}\n']), TransientError),
    ],
)
async def test_a_cut_request_or_reply_is_never_an_answer(server, connect, reply, error):
    server.on("/api/show", shown())
    server.chat(reply)
    with pytest.raises(error):
        await ask(connect("ollama:qwen"))


async def test_a_model_that_it_lacks_can_be_pulled_and_tried_again(server, connect):
    server.on("/api/show", Raw(404, {"error": "model 'qwen:4b' not found"}), shown(8192))
    model = connect("ollama:qwen:4b")
    with pytest.raises(ModelError, match="ollama pull qwen:4b"):
        await model.prepare()
    await model.prepare()
    assert model.context_window == 8192


def test_compatible_at_ollamas_port_uses_its_own_api(connect):
    model = connect("compatible:qwen", base_url="http://localhost:11434/v1")
    assert isinstance(model, OllamaModel)
    assert model.endpoint.server.url == "http://localhost:11434"


@pytest.mark.parametrize(
    ("about", "words"),
    [(shown(capabilities=["completion"]), "takes no tools"), (shown(4096), "at least 8,192")],
)
async def test_the_doctor_fails_a_model_that_cannot_do_a_task(server, about, words):
    server.on("/api/show", about)
    server.judge("OK")
    async with Engine(Settings(model="ollama:qwen")) as engine, aclosing(examine(engine)) as found:
        finding = await anext(found)
    assert finding.state == "problem" and words in finding.detail


@pytest.mark.skipif("GEODE_TEST_OLLAMA" not in os.environ, reason="needs a real Ollama")
async def test_a_real_ollama_reads_a_request_whole_or_refuses_it(connect, home, monkeypatch):
    """It uses the model that was added last, which must take tools."""
    monkeypatch.setenv("OLLAMA_HOST", os.environ["GEODE_TEST_OLLAMA"])
    newest, *_ = await list_models(find_provider("ollama"), Settings(), Keys(home), home)
    model = connect(f"ollama:{newest.model_id}", context_window=1024)
    looked = AssistantMessage("", (ToolCall("c1", "read_file", '{"path": "a.txt"}'),))
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    reply = await ask(model, TASK, looked, ToolMessage("c1", "word " * 600), schema=schema)
    assert 600 < reply.usage.input_tokens < 1024
    assert "ok" in json.loads(reply.text)
    for too_long in (
        [UserMessage("word " * 1100)],
        [TASK, looked, ToolMessage("c1", "word " * 1100), AssistantMessage("Read."), TASK],
    ):
        with pytest.raises(ContextOverflow):
            await ask(model, *too_long)
