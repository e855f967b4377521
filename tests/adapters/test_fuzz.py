"""Whatever a server sends, the result is a `Reply` that can be sent back, or a `ModelError`."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.adapters.sse import EventSplitter
from engine.errors import ModelError
from engine.text import well_formed
from tests.adapters import test_messages, test_responses
from tests.adapters.support import TASK, ask, round_of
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


@given(
    st.lists(st.sampled_from([b"data: ", b"event:", b"\r", b"\n", b":", b"\xc3", b"\xa9", b"x"]))
)
def test_events_do_not_depend_on_where_the_chunks_are_cut(chunks):
    whole, pieces = EventSplitter(), EventSplitter()
    found = [event for chunk in chunks for event in pieces.feed(chunk)] + pieces.finish()
    assert found == whole.feed(b"".join(chunks)) + whole.finish()
