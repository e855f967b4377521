"""Against real llama.cpp with a real, weak model. These prove the wire, not the answers."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from engine.adapters.embedded import EmbeddedSystemOne, LlamaServer
from engine.base.errors import ContextOverflow, ModelError
from engine.base.home import Home
from engine.records.model import AssistantMessage, ToolCall, ToolMessage, UserMessage
from tests.adapters.support import KEY, ask, round_of

PROTOCOLS = ["compatible", "openai", "anthropic"]
QUESTION = UserMessage("What is the capital of France? Answer in one word.")
SHOWN = [
    message
    for name in ("a.txt", "b.txt")
    for message in (
        UserMessage(f"Read {name}."),
        AssistantMessage("", (ToolCall(name[0], "read_file", json.dumps({"path": name})),)),
        ToolMessage(name[0], "hello"),
    )
]


@pytest.fixture(scope="module")
def llama(gguf, tmp_path_factory):
    server = LlamaServer(str(gguf), Home.at(tmp_path_factory.mktemp("home")), n_ctx=1024)
    loop = asyncio.new_event_loop()
    loop.run_until_complete(server.start())
    yield server.server
    loop.run_until_complete(server.aclose())
    loop.close()


def greedy(model, limit=60):
    """Makes the replies repeatable and short."""
    usual = model.body
    fields = {"temperature": 0, "max_tokens": limit, "max_output_tokens": limit}
    model.body = lambda *arguments: usual(*arguments) | fields
    return model


@pytest.fixture(params=PROTOCOLS)
def model(request, llama, connect, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llama.url}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", llama.url)
    monkeypatch.setenv(f"{request.param.upper()}_API_KEY", llama.key)
    return connect(f"{request.param}:small", base_url=f"{llama.url}/v1", api_key=llama.key)


async def test_an_answer_streams_in(model):
    reply = await ask(greedy(model), QUESTION, tools=(), seen=(seen := []))
    assert "Paris" in reply.text == "".join(seen)
    assert reply.ending == "complete"
    assert reply.usage.input_tokens > reply.usage.output_tokens > 0


async def test_the_model_calls_a_tool_and_takes_the_result(model):
    history = [*SHOWN, UserMessage("Read c.txt.")]
    reply = await ask(greedy(model), *history)
    call = reply.calls[0]
    assert (call.name, json.loads(call.arguments)) == ("read_file", {"path": "c.txt"})
    after = await ask(model, *history, *round_of(reply))
    assert after.usage.input_tokens > reply.usage.input_tokens


async def test_broken_arguments_and_two_user_messages_are_accepted(model):
    broken = AssistantMessage("", (ToolCall("a", "read_file", '{"pa'),))
    history = [SHOWN[0], broken, ToolMessage("a", "Bad JSON", failed=True), QUESTION, QUESTION]
    assert (await ask(greedy(model, 4), *history)).usage.input_tokens > 0


# llama.cpp's Responses route calls even such a reply completed.
@pytest.mark.parametrize("model", ["compatible", "anthropic"], indirect=True)
async def test_a_reply_that_hits_the_limit_is_not_complete(model):
    reply = await ask(greedy(model, 3), UserMessage("Tell a long story."), tools=())
    assert reply.ending == "length"


async def test_too_long_a_request_is_an_overflow(model):
    with pytest.raises(ContextOverflow):
        await ask(model, UserMessage("word " * 2000))


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] in ("", "Z")


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


async def test_the_embedded_model_starts_once_keeps_to_a_schema_and_stops(gguf, connect, capfd):
    model = greedy(connect(f"embedded:{gguf}"))
    assert model.llama.child is None
    await asyncio.gather(model.prepare(), model.prepare())
    pid = model.llama.child.pid
    assert model.context_window == 8192
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris"]}}, "required": ["city"]}
    reply = await ask(model, QUESTION, tools=(), schema=schema | {"additionalProperties": False})
    assert (json.loads(reply.text), reply.usage.cost) == ({"city": "Paris"}, 0)
    assert model.llama.child.pid == pid
    await model.aclose()
    assert is_gone(pid)
    assert capfd.readouterr() == ("", "")


async def test_the_server_is_closed_to_others_and_holds_no_provider_key(gguf, connect):
    model = connect(f"embedded:{gguf}", context_window=1024)
    await model.prepare()
    address, pid = model.llama.server, model.llama.child.pid
    assert address.url.startswith("http://127.0.0.1:")
    async with httpx.AsyncClient(base_url=address.url, trust_env=False) as stranger:
        assert (await stranger.post("/v1/chat/completions", json={})).status_code == 401
        assert (await stranger.get("/")).status_code == 404
    listed = subprocess.check_output(["ps", "eww", "-p", str(pid)], text=True)
    assert "PATH=" in listed
    assert address.key not in listed and KEY not in listed


async def test_the_embedded_model_comes_back_after_a_crash(gguf, connect):
    model = greedy(connect(f"embedded:{gguf}", context_window=1024))
    await model.prepare()
    os.kill(model.llama.child.pid, signal.SIGKILL)
    await until(lambda: not model.llama.child.running)
    assert "Paris" in (await ask(model, QUESTION, tools=())).text


async def test_modules_in_the_current_folder_are_not_imported(
    gguf, connect, workspace, monkeypatch
):
    for name in ("engine", "xllamacpp", "json"):
        (workspace / name).mkdir()
        (workspace / name / "__init__.py").write_text("raise SystemExit(9)")
    monkeypatch.chdir(workspace)
    monkeypatch.setenv("PYTHONPATH", ".")
    model = connect(f"embedded:{gguf}", context_window=1024)
    await model.prepare()
    assert model.llama.child.running


PARENT = """
import asyncio, sys
from engine.adapters.embedded import LlamaServer
from engine.base.home import Home

async def main():
    server = LlamaServer(sys.argv[1], Home.default(), n_ctx=512)
    await server.start()
    print(server.child.pid, flush=True)
    await asyncio.sleep(60)

asyncio.run(main())
"""


async def test_the_server_dies_with_a_parent_that_is_killed(gguf):
    with subprocess.Popen([sys.executable, "-c", PARENT, gguf], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        assert not is_gone(pid)
        parent.kill()
    await until(lambda: is_gone(pid))


async def test_a_cancelled_start_leaves_no_process(gguf, connect):
    model = connect(f"embedded:{gguf}")
    task = asyncio.create_task(model.prepare())
    while not (child := model.llama.child):
        await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert is_gone(child.pid)


async def test_a_file_that_is_no_model_is_named(connect):
    with pytest.raises(ModelError, match=r"cannot load .*invalid magic.*whole GGUF file"):
        await connect(f"embedded:{Path(__file__)}").prepare()


async def test_a_chat_model_cannot_serve_decisions(gguf, home):
    judge = EmbeddedSystemOne(str(gguf), home, 512)
    question = {"type": "noul", "instructions": "Is it so?"}
    with pytest.raises(ModelError, match="not a decision model"):
        await judge.post(json.dumps({"state": "x", "questions": {"q": question}}))
    pid = judge.llama.child.pid
    await judge.aclose()
    assert is_gone(pid)
