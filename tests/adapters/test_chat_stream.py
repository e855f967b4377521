import json

import pytest

from engine.base.errors import ContextOverflow, TransientError
from tests.adapters.support import TASK, ask, called, round_of
from tests.server import Raw, call, delta, event, sse, streamed

A, B = '{"path": "a"}', '{"path": "b"}'
STOP = delta("stop")


def piece(name=None, arguments=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


async def test_text_is_passed_on_as_it_arrives(server, model):
    server.chat("Hello there.")
    reply = await ask(model, seen=(seen := []))
    assert seen == ["Hello ", "there."]
    assert (reply.text, reply.ending, reply.served_model) == (
        "Hello there.",
        "complete",
        "scripted",
    )


async def test_comment_lines_are_skipped(server, model):
    chunks = [": OPENROUTER PROCESSING\n\n", ":\n", event(delta("stop", content="Hi"))]
    server.chat(Raw(chunks=chunks))
    assert (await ask(model)).text == "Hi"


@pytest.mark.parametrize(
    "failure",
    [
        [event(STOP), event({"error": {"message": "Upstream died", "code": 502}})],
        [event(delta("error"))],
        ['event: error\ndata: {"message": "Upstream died"}\n\n'],
        ["event: error\ndata: Upstream died\n\n"],
        ['error: {"code": 500, "message": "Out of memory"}\n\n'],
        ['data: {"choices": [{"delta": {"cont\n\n', event(STOP)],
    ],
    ids=[
        "after the finish",
        "as the finish",
        "error frame",
        "plain error frame",
        "error field",
        "garbled",
    ],
)
async def test_a_failure_under_http_200_is_never_an_answer(server, model, failure):
    server.chat(Raw(chunks=[event(delta(content="All done.")), *failure, event("[DONE]")]))
    with pytest.raises(TransientError):
        await ask(model)


async def test_an_overflow_under_http_200_is_an_overflow(server, model):
    server.chat(sse({"error": {"message": "The request exceeds the available context size"}}))
    with pytest.raises(ContextOverflow):
        await ask(model)


async def test_empty_and_null_choices_and_deltas_are_harmless(server, model):
    empty = [{"choices": []}, {"choices": None, "error": None}, {"choices": [{"delta": None}]}]
    server.chat(sse(*empty, delta("stop", content="Hi"), *empty, "[DONE]"))
    assert (await ask(model)).text == "Hi"


async def test_usage_is_read_from_a_chunk_that_has_a_choice(server, model):
    server.chat(sse(STOP | {"usage": {"prompt_tokens": 7, "completion_tokens": 2}}, "[DONE]"))
    usage = (await ask(model)).usage
    assert (usage.input_tokens, usage.output_tokens) == (7, 2)


async def test_running_usage_is_not_added_up_and_hidden_thinking_counts(server, model):
    def running(written):
        counts = {"prompt_tokens": 7, "completion_tokens": written, "total_tokens": 57 + written}
        return delta(content="x") | {"usage": counts}

    server.chat(sse(running(1), running(2), STOP | {"usage": None}, "[DONE]"))
    usage = (await ask(model)).usage
    assert (usage.input_tokens, usage.output_tokens) == (7, 52)


TWO_CALLS = {
    "interleaved": [
        piece("read_file", A[:4], index=0, id="x"),
        piece("read_file", B[:4], index=1, id="y"),
        piece(None, A[4:], index=0),
        piece(None, B[4:], index=1),
    ],
    "no index": [
        piece("read_file", A[:4], id="x"),
        piece(None, A[4:]),
        piece("read_file", B[:4], id="y"),
        piece(None, B[4:]),
    ],
    "all index 0": [piece("read_file", A, index=0, id="x"), piece("read_file", B, index=0, id="y")],
    "empty ids": [piece("read_file", A, id=""), piece("read_file", B, id="")],
    "one id for both": [
        piece("read_file", A, index=0, id="x"),
        piece("read_file", B, index=1, id="x"),
    ],
    "name and id in every piece": [
        piece("read_file", A[:4], index=0, id="x"),
        piece("read_file", A[4:], index=0, id="x"),
        piece("read_file", B, index=1, id="y"),
    ],
    "objects": [piece("read_file", json.loads(text), id=text) for text in (A, B)],
}


@pytest.mark.parametrize("shape", TWO_CALLS)
async def test_calls_are_told_apart_and_count_even_after_the_reason_stop(server, model, shape):
    server.chat(sse(*TWO_CALLS[shape], STOP, "[DONE]"))
    reply = await ask(model)
    assert called(reply) == [("read_file", A), ("read_file", B)]
    assert len({call.id for call in reply.calls} - {""}) == 2


async def test_an_id_from_an_earlier_round_is_replaced(server, model):
    server.chat(then=sse(piece("read_file", A, index=0, id="call_0"), STOP))
    first = await ask(model)
    second = await ask(model, TASK, *round_of(first))
    assert first.calls[0].id == "call_0" != second.calls[0].id


@pytest.mark.parametrize(("sent", "kept"), [("", "{}"), (None, "{}"), ('{"pa', '{"pa')])
async def test_empty_arguments_are_an_object_and_broken_ones_are_kept(server, model, sent, kept):
    server.chat(sse(piece("read_file", sent, index=0, id="x"), STOP))
    assert called(await ask(model)) == [("read_file", kept)]


async def test_no_call_survives_a_reply_that_ran_out_of_length(server, model):
    server.chat(streamed(call("read_file", path="a"), finish="length"))
    reply = await ask(model)
    assert (reply.ending, reply.calls, reply.usage.input_tokens) == ("length", (), 100)


@pytest.mark.parametrize("end", ["data: [DONE]\n\n", "data:[DONE]", event(STOP)])
async def test_either_a_finish_reason_or_done_ends_a_reply(server, model, end):
    server.chat(Raw(chunks=[event(delta(content="Hi")), end]))
    assert (await ask(model)).ending == "complete"


@pytest.mark.parametrize(
    "reply",
    [sse(delta(content="Hi")), sse(delta("stop", content="Hi"), drop=True), sse(), sse("[DONE]")],
    ids=["no end", "dropped", "empty", "only done"],
)
async def test_a_stream_that_is_cut_off_is_a_passing_fault(server, model, reply):
    server.chat(reply)
    with pytest.raises(TransientError):
        await ask(model)


async def test_content_may_be_a_list_of_parts(server, model):
    parts = [{"type": "thinking", "text": "hmm"}, {"type": "text", "text": "Hi"}]
    server.chat(sse(delta("stop", content=parts)))
    assert (await ask(model)).text == "Hi"


@pytest.mark.parametrize(
    "chunk", [delta("stop", refusal="No."), delta("content_filter", content="No.")]
)
async def test_a_refusal_is_marked(server, model, chunk):
    server.chat(sse(chunk, "[DONE]"))
    reply = await ask(model)
    assert (reply.ending, reply.text) == ("refusal", "No.")


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        ("content_filter: RECITATION", "refusal"),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", "leaked_call"),
        ("model_context_window_exceeded", "length"),
    ],
)
async def test_other_words_for_an_early_end_are_no_answer(server, model, reason, ending):
    server.chat(streamed("The total is", finish=reason))
    assert (await ask(model)).ending == ending


async def test_a_made_up_tools_name_can_be_sent_back_and_runs_nothing(server, model):
    server.chat([call("read.file"), call("read_file<|channel|>" + "x" * 200)])
    (first, _), (second, _) = called(await ask(model))
    assert (first, second) == ("read-file", "read_file--channel--" + "x" * 44)


async def test_a_leaked_call_is_no_answer_when_tools_were_offered(server, model):
    leak = f'<tool_call>{{"name": "read_file", "arguments": {A}}}</tool_call>'
    server.chat(leak)
    server.judge(leak)
    assert (await ask(model)).ending == "leaked_call"
    assert (await ask(model, tools=())).ending == "complete"


async def test_thoughts_reach_neither_the_screen_nor_the_reply(server, model):
    server.chat("<think>Perhaps 5?</think>\n\nIt is 4.", "<think>Perhaps 5? Or")
    reply = await ask(model, seen=(seen := []))
    assert "".join(seen) == reply.text == "It is 4."
    unfinished = await ask(model)
    assert (unfinished.ending, unfinished.text) == ("length", "")


async def test_unicode_line_breaks_and_split_characters_arrive_whole(server, model):
    text = "a\u2028b\u2029c\x85d 日本"
    data = f"data: {json.dumps(delta('stop', content=text), ensure_ascii=False)}\r\n\r\n".encode()
    server.chat(Raw(chunks=[bytes([byte]) for byte in data]))
    assert (await ask(model)).text == text


async def test_a_server_may_ignore_the_wish_for_a_stream(server, model):
    calls = [{"id": text, "function": {"name": "read_file", "arguments": text}} for text in (A, B)]
    server.chat({"choices": [{"message": {"content": "Reading.", "tool_calls": calls}}]})
    reply = await ask(model)
    assert (reply.text, called(reply)) == ("Reading.", [("read_file", A), ("read_file", B)])
