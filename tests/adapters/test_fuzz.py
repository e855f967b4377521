"""Whatever a server sends, the result is a `Reply` that can be sent back, or a `ModelError`."""

import json
import random
import threading
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.adapters.discovery import available_models
from engine.adapters.markup import VisibleText, is_leaked_call
from engine.adapters.sse import EventSplitter
from engine.base.errors import ModelError, TransientError
from engine.base.text import well_formed
from engine.config.keys import Keys
from engine.config.settings import Settings
from tests.adapters import test_messages, test_responses
from tests.adapters.support import TASK, ask, called, round_of
from tests.server import Raw, call, delta, event, streamed

JUNK = [None, True, -1, 1e308, 10**30, float("nan"), "", "\ud800", "error", [], [[]], {}, [{}]]
BYTES = [b"\xff", b"\r", b"\n\n", b"\0", b"data:", b"event: error\n", b"[" * 2000, b"<html>"]
THOUGHT = delta(reasoning="a", reasoning_details=[{"type": "reasoning.text", "text": "a"}] * 2)
STREAMS = {
    "openrouter:openai/gpt-6-luna": [event(THOUGHT), *streamed(["Hi", call("f", a=1)]).chunks],
    "openai:gpt-6-luna": test_responses.WORKING.chunks,
    "anthropic:claude-haiku-5-5": test_messages.WORKING.chunks,
}
ERROR = {"error": {"message": "x", "code": 1, "metadata": {"raw": "y"}}, "detail": [{"loc": [1]}]}


def damaged(value, dice, rate):
    if dice.random() < rate:
        return dice.choice(JUNK)
    if isinstance(value, dict):
        return {name: damaged(item, dice, rate) for name, item in value.items()}
    return [damaged(item, dice, rate) for item in value] if isinstance(value, list) else value


def damaged_response(chunks, dice):
    if dice.random() < 0.15:
        return Raw(dice.choice([200, 400, 422, 500]), json.dumps(damaged(ERROR, dice, 0.3)))
    rate = dice.choice([0.01, 0.05, 0.15])
    events = [
        chunk if "[DONE]" in chunk else event(damaged(json.loads(chunk[6:]), dice, rate))
        for chunk in chunks
        for _ in range(dice.choice([0, 2, *[1] * 10]))
    ]
    data = "".join(events).encode(errors="surrogatepass")
    if dice.random() < 0.3:
        cut = dice.randrange(len(data))
        data = data[:cut] + dice.choice(BYTES) + data[cut:]
    return Raw(chunks=[data])


@pytest.mark.parametrize("name", STREAMS)
async def test_a_damaged_stream_gives_a_reply_or_a_model_error(server, connect, name):
    dice, model = random.Random(name), connect(name)
    server.chat(then=lambda request: damaged_response(STREAMS[name], dice))
    history, replies, faults = [TASK], 0, 0
    for _ in range(400):
        try:
            reply = await ask(model, *history)
        except ModelError as fault:
            faults += bool(f"{fault}{fault.body}".encode())
            continue
        replies += 1
        texts = [reply.text, *(text for call in reply.calls for text in vars(call).values())]
        assert all(text == well_formed(text) for text in texts)
        assert json.dumps([reply.reasoning, reply.usage.as_json()], allow_nan=False)
        history = [TASK, *round_of(reply)]
    assert min(replies, faults) > 40


@pytest.mark.parametrize("name", STREAMS)
async def test_a_stream_that_ends_anywhere_gives_the_whole_reply_or_none(server, connect, name):
    model, data = connect(name), "".join(STREAMS[name])
    server.chat(Raw(chunks=[data]))
    whole = await ask(model)
    line_ends = [at + 1 for at, character in enumerate(data) if character == "\n"]
    for cut in [*line_ends, *random.Random(name).sample(range(len(data)), 40)]:
        server.chat(Raw(chunks=[data[:cut]]))
        with suppress(TransientError):
            reply = await ask(model)
            assert (reply.text, called(reply)) == (whole.text, called(whole))


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ({"chunks": [threading.Event()]}, "sent nothing for 0.2 s"),
        ({"chunks": [b"data: ", *[b" ", 0.02] * 5000]}, "sent nothing for 0.2 s"),
        ({"chunks": [b"data: \xff\0<html>\n\n"]}, "sent a garbled reply"),
        ({"chunks": [], "drop": True}, "broke before the reply was whole"),
    ],
    ids=["stall", "drip", "junk", "drop"],
)
async def test_a_server_that_fails_partway_is_named(server, connect, name, rest, words):
    server.chat(Raw(**rest | {"chunks": [*STREAMS[name][:-3], *rest["chunks"]]}))
    with pytest.raises(TransientError, match=words):
        await ask(connect(name, model_timeout=0.2 if "nothing" in words else 30))


async def test_a_damaged_listing_gives_a_window_and_names(server, connect, home):
    dice, entry = random.Random(0), {"name": "qwen:4b", "id": "qwen", "context_length": 8192}

    def listing(request):
        return Raw(body=json.dumps(damaged({"models": [entry], "data": [entry]}, dice, 0.2)))

    shown = {"model_info": {"general.architecture": "q", "q.context_length": 8192}}
    server.on("/api/show", then=lambda _: Raw(body=json.dumps(damaged(shown, dice, 0.2))))
    for path in ("/api/tags", "/models"):
        server.on(path, then=listing)
    windows = set()
    for _ in range(30):
        await (model := connect("ollama:qwen:4b")).prepare()
        windows.add(model.context_window)
        offers = await available_models(Settings(base_url=server.url), Keys(home), home)
        assert all(offer.model.encode().partition(b":")[2] for offer in offers)
    assert windows == {32_768, 8192}


MARKUP = ["<think>", "</think>", "<", "think>", "</", "\n", "`", " ", "x", "<tool_call>", "{", "}"]


@given(st.lists(st.sampled_from(MARKUP)))
def test_visible_text_does_not_depend_on_where_the_pieces_are_cut(pieces):
    whole, in_pieces = VisibleText(lambda text: None), VisibleText(lambda text: None)
    whole.add(written := "".join(pieces))
    for piece in pieces:
        in_pieces.add(piece)
    shown = whole.finish()
    assert shown == in_pieces.finish()
    assert "think>" in written or shown == written.lstrip("\n")
    assert "<tool_call>" in shown or not is_leaked_call(shown, ["read_file"])


@given(
    st.lists(st.sampled_from([b"data: ", b"event:", b"\r", b"\n", b":", b"\xc3", b"\xa9", b"x"]))
)
def test_events_do_not_depend_on_where_the_chunks_are_cut(chunks):
    whole, pieces = EventSplitter(), EventSplitter()
    found = [event for chunk in chunks for event in pieces.feed(chunk)] + pieces.finish()
    assert found == whole.feed(b"".join(chunks)) + whole.finish()
