import asyncio
import gzip
import ssl
import threading
import time
from email.utils import formatdate
from itertools import cycle, repeat

import pytest

from engine.base.errors import ContextOverflow, ModelError, TransientError
from tests.adapters.support import KEY, ask
from tests.server import Raw, ScriptedServer, delta, event, sse

PAGE = "<!DOCTYPE html><html><title>Attention Required!</title></html>"


def error(**fields):
    return {"error": fields}


async def fault_of(server, model, reply):
    server.chat(reply)
    with pytest.raises(ModelError) as caught:
        await ask(model)
    assert len(server.requests) == 1
    return caught.value


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (
            401,
            error(message="Incorrect API key: sk-te**ef"),
            "refused the key with HTTP 401. Check",
        ),
        (400, [error(message="API key not valid.", code=400)], "Check api_key"),
        (402, error(message="Insufficient credits", code=402), "has no credit"),
        (429, error(message="Check your plan", code="insufficient_quota"), "has no credit"),
        (429, error(code="project_spend_limit_exceeded"), "has no credit"),
        (429, error(code="organization_usage_limit_exceeded"), "has no credit"),
        (400, error(message="gemma does not support tools"), "Choose a model"),
        (400, error(message="Your credit balance is too low"), "has no credit"),
        (200, error(message="Out of credits", code=402), "has no credit"),
        (403, PAGE, "firewall"),
        (200, PAGE, "web page. Check the base URL"),
        (404, error(message="The model `x` does not exist"), "Check the model's name"),
        (404, "404 page not found", "Check the base URL"),
        (400, {"error": "No tools here"}, "(No tools here)"),
        (400, error(message="Provider error", metadata={"raw": "Bad image"}), "Bad image"),
    ],
)
async def test_a_lasting_fault_is_named_and_not_retried(server, model, status, body, words):
    fault = await fault_of(server, model, Raw(status, body))
    assert not isinstance(fault, TransientError | ContextOverflow)
    assert words in str(fault)
    assert "<" not in str(fault)
    assert fault.body


@pytest.mark.parametrize(
    "body",
    [
        error(code="context_length_exceeded"),
        error(type="exceed_context_size_error"),
        error(message="This model's maximum context length is 8192 tokens"),
        error(message="Please reduce the length of the messages"),
        error(message="prompt is too long: 9 tokens > 8 maximum"),
        [error(message="The input token count (9) exceeds the maximum")],
        error(message="An image's dimensions exceed max allowed size for many-image requests"),
        {"error": "Request exceeded max context length"},
    ],
)
async def test_each_way_to_say_too_long_is_an_overflow(server, model, body):
    assert isinstance(await fault_of(server, model, Raw(400, body)), ContextOverflow)


async def test_a_request_larger_than_a_minutes_allowance_is_an_overflow(server, model):
    body = error(message="Request too large for gpt-6-luna on tokens per min (TPM): Limit 30000")
    assert isinstance(await fault_of(server, model, Raw(429, body)), ContextOverflow)


@pytest.mark.parametrize("status", [408, 409, 429, 500, 502, 503, 529])
async def test_a_busy_or_failing_server_is_a_passing_fault(server, model, status):
    fault = await fault_of(server, model, Raw(status, PAGE))
    assert isinstance(fault, TransientError) and (fault.wait, fault.body) == (None, PAGE)
    assert "<" not in str(fault)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        ({"retry-after": formatdate(time.time() + 1e6, usegmt=True)}, pytest.approx(1e6, rel=0.1)),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "-1"}, None),
    ],
)
async def test_the_servers_wait_hint_is_passed_on(server, model, headers, wait):
    assert (await fault_of(server, model, Raw(429, headers=headers))).wait == wait


@pytest.mark.parametrize(("status", "advice"), [(500, "false"), (400, "true")])
async def test_the_servers_word_on_retrying_is_obeyed(server, model, status, advice):
    fault = await fault_of(server, model, Raw(status, headers={"x-should-retry": advice}))
    assert isinstance(fault, TransientError) == (advice == "true")


@pytest.mark.parametrize("status", [200, 400, 401, 500])
async def test_an_echoed_key_is_in_neither_message_nor_record(server, model, status):
    fault = await fault_of(server, model, Raw(status, error(message=f"{'x' * 285} {KEY}")))
    assert KEY[:8] not in f"{fault}{fault.body}"


async def test_a_refused_connection_names_the_address_and_is_not_retried(server, connect):
    address = server.url.removeprefix("http://")
    server.close()
    with pytest.raises(ModelError, match=f"Cannot reach .* at {address}.* Start it") as caught:
        await ask(connect(base_url=server.url))
    assert not isinstance(caught.value, TransientError)


async def test_a_server_that_has_answered_and_is_gone_may_come_back(server, model):
    server.chat(sse(delta(content="Hi"), "[DONE]", headers={"Connection": "close"}))
    await ask(model)
    server.close()
    with pytest.raises(TransientError, match="Cannot reach"):
        await ask(model)


async def test_a_connection_dropped_before_the_reply_is_a_passing_fault(server, model):
    assert isinstance(await fault_of(server, model, Raw(drop=True)), TransientError)


async def test_a_redirect_is_not_followed(server, model):
    with ScriptedServer() as other:
        fault = await fault_of(server, model, Raw(307, headers={"Location": other.url}))
    assert "redirects" in str(fault)
    assert other.requests == []


async def test_loopback_needs_neither_the_proxy_nor_certificates(server, model, monkeypatch):
    monkeypatch.setattr(ssl, "create_default_context", None)
    server.chat("Hi")
    with ScriptedServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert (await ask(model)).text == "Hi"


async def test_other_hosts_are_reached_through_the_proxy(server, connect, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    server.chat("Hi")
    await ask(connect(base_url="http://models.invalid/v1", api_key=None))
    assert server.requests[-1].path == "http://models.invalid/v1/chat/completions"


async def test_a_proxy_never_gets_a_key_in_the_clear(server, connect, monkeypatch):
    monkeypatch.setattr("engine.adapters.clients.is_this_machine", lambda host: False)
    server.chat("Hi")
    with ScriptedServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert (await ask(connect())).text == "Hi"
    assert proxy.requests == []


async def test_a_bad_certificate_setting_is_named(server, connect, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "/no/such/file")
    with pytest.raises(ModelError, match="SSL_CERT_FILE"):
        await ask(connect(base_url=server.url.replace("http", "https")))


async def test_one_connection_serves_call_after_call(server, model):
    server.chat(then="Hi")
    for _ in range(3):
        await ask(model)
    assert len({request.port for request in server.requests}) == 1


async def test_a_connection_that_llama_cpp_is_about_to_close_is_not_reused(server, model):
    server.chat(then=sse(delta(content="Hi"), "[DONE]", headers={"Server": "llama.cpp"}))
    for _ in range(3):
        await ask(model)
    assert len({request.port for request in server.requests}) == 3


async def test_no_pool_holds_back_many_calls_at_once(server, model):
    everyone = threading.Barrier(120, timeout=30)
    server.chat(then=lambda request: str(everyone.wait()))
    replies = await asyncio.gather(*(ask(model) for _ in range(everyone.parties)))
    assert len({reply.text for reply in replies}) == everyone.parties


@pytest.mark.parametrize(
    "reply",
    [Raw(delay=60), Raw(chunks=[event(delta(content="Hi")), 60]), Raw(chunks=cycle([":\n", 0.01]))],
    ids=["before the reply", "partway", "behind comments"],
)
async def test_silence_ends_a_call(server, connect, reply):
    server.chat(reply)
    with pytest.raises(TransientError, match="model_timeout"):
        await ask(connect(model_timeout=0.1))


async def test_a_slow_reply_that_keeps_coming_is_not_silence(server, connect):
    server.chat(Raw(chunks=[event(delta(content="x")), 0.05] * 25 + [event("[DONE]")]))
    assert (await ask(connect(model_timeout=1))).text == "x" * 25


async def test_a_server_that_stays_open_after_the_end_is_not_waited_for(server, model):
    server.chat(Raw(chunks=[*sse(delta(content="Hi"), "[DONE]").chunks, threading.Event()]))
    assert (await ask(model)).text == "Hi"


@pytest.mark.parametrize("status", [200, 500])
async def test_endless_junk_is_refused(server, model, status):
    fault = await fault_of(server, model, Raw(status, chunks=repeat(b"x" * 65536)))
    assert "over 8 MB" in str(fault)


async def test_a_packed_reply_is_neither_asked_for_nor_unpacked(server, model):
    packed = Raw(body=gzip.compress(b" " * 9_000_000), headers={"Content-Encoding": "gzip"})
    assert "compressed its reply" in str(await fault_of(server, model, packed))
    assert server.requests[0].headers["Accept-Encoding"] == "identity"


async def test_a_cancelled_call_leaves_the_model_usable(server, model):
    server.chat(Raw(chunks=[event(delta(content="Hi")), threading.Event()]), "Again")
    task = asyncio.create_task(ask(model, seen=(seen := [])))
    while not seen:
        await asyncio.sleep(0.005)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert (await ask(model)).text == "Again"
