"""A provider caches the start of a request, so each must begin with the whole of the one before."""

import json
from itertools import pairwise

import pytest

from engine import Engine, Settings
from engine.scripted import ScriptedDecisions
from tests.adapters import test_messages as messages
from tests.adapters import test_responses as responses
from tests.rig import put
from tests.server import Call, call, sse

HALF_OF_OPENCODE = 15_500
FILES = {"AGENTS.md": "Be brief.", "4/AGENTS.md": "Use euros."} | {
    f"{number}/notes.txt": f"total = {number}\n" * 20 for number in range(9)
}


def thirty_steps():
    """Searches, reads and edits, a failed call, a folder's rules, and an answer to repair."""
    for number in range(9):
        path = f"{number}/notes.txt"
        yield [call("search_files", query=f"= {number}"), call("list_files", path=str(number))]
        yield [call("read_file", path=path)]
        yield [call("edit_file", path=path, old="total", new="sum", replace_all=True)]
    yield ["All but one are done."]
    yield [call("read_file", path="missing.txt")]
    yield ["All are done."]


def as_messages(step, parts):
    blocks = [
        (messages.USE | {"id": f"c{step}_{n}", "name": part.name}, {"partial_json": part.arguments})
        if isinstance(part, Call)
        else ({"type": "text", "text": ""}, {"text": part})
        for n, part in enumerate(parts)
    ]
    stop = "tool_use" if isinstance(parts[0], Call) else "end_turn"
    return sse(*messages.events(messages.THINKING, *blocks, stop=stop))


def as_responses(step, parts):
    events = [responses.done(responses.THOUGHT)]
    for n, part in enumerate(parts):
        if isinstance(part, Call):
            events.append(responses.done(responses.CALL | vars(part) | {"call_id": f"c{step}_{n}"}))
        else:
            events += responses.said(part)
    return sse(*events, responses.end())


PROTOCOLS = {
    "compatible:test": lambda step, parts: parts,
    "openai:gpt-6.3-astra": as_responses,
    "anthropic:claude-sonnet-5-6": as_messages,
}


def start_and_turns(request):
    """Cache marks move to the newest turns, and are no part of what is cached."""
    body = json.loads(
        request.body, object_hook=lambda fields: fields.pop("cache_control", 1) and fields
    )
    turns = body.pop("messages", None) or body.pop("input")
    return json.dumps(body), [json.dumps(turn) for turn in turns]


@pytest.mark.parametrize("name", PROTOCOLS)
async def test_each_request_starts_with_the_one_before(server, connect, home, workspace, name):
    put(workspace, FILES)
    server.chat(*(PROTOCOLS[name](step, parts) for step, parts in enumerate(thirty_steps())))
    judge = ScriptedDecisions(["contradicted", "supported"]).judge()
    settings = Settings(reflection="off", judgment_engine="jev")
    async with Engine(settings, home=home, model=connect(name), judge=judge) as engine:
        run = await engine.run("Rename total to sum.", workspace)
    requests = [request for request in server.requests if request.body]
    assert (run.pending_text, len(requests)) == ("All are done.", 30)
    assert len(requests[0].body) < HALF_OF_OPENCODE and b"Use euros." in requests[-1].body
    for (start, turns), (next_start, next_turns) in pairwise(map(start_and_turns, requests)):
        assert (next_start, next_turns[: len(turns)]) == (start, turns)
