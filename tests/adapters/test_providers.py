import asyncio
import subprocess
import sys

import pytest

from engine.adapters.connections import open_model
from engine.adapters.discovery import available_models
from engine.adapters.pricing import Pricing
from engine.adapters.resources import SharedResources
from engine.adapters.servers import url_of
from engine.base.errors import ModelError, UsageError
from engine.config.keys import Keys
from engine.config.providers import (
    DEFAULT_CHAT_MODEL,
    DEFAULT_DECISION_MODEL,
    PROVIDERS,
    find_provider,
)
from engine.config.settings import Settings
from engine.records.model import ModelRequest
from tests.adapters.support import KEY, ask, open_transport
from tests.server import Raw, streamed

SONNET = "openrouter:anthropic/claude-sonnet-5.6"
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 600},
}
PRICE = {"input": 1, "output": 10, "cached": 0.5}


@pytest.mark.parametrize(
    ("name", "values", "remedy"),
    [
        ("openai:x", {}, "Set OPENAI_API_KEY"),
        ("anthropic:x", {}, "Set ANTHROPIC_API_KEY"),
        ("openrouter:x", {}, "Set OPENROUTER_API_KEY"),
        ("compatible:x", {}, "Set base_url"),
        ("compatible:x", {"base_url": "http://127.0.0.1:99999"}, "bad address"),
        ("compatible:x", {"base_url": "http://"}, "bad address"),
        ("embedded:/no/such.gguf", {}, "no file /no/such.gguf"),
        ("embedded:a/b/c.gguf", {}, "geode-tui download a/b/c.gguf"),
        ("gpt", {}, "PROVIDER:NAME"),
    ],
)
def test_what_is_missing_is_named_with_its_remedy(home, name, values, remedy):
    with pytest.raises(UsageError, match=remedy):
        open_model(name, Settings(**values), Keys(home), home, SharedResources())


@pytest.mark.parametrize("url", ["https://notopenai.com/v1", "http://api.openai.com/v1"])
def test_an_entered_key_does_not_follow_an_address_from_the_environment(home, monkeypatch, url):
    def opened():
        model = open_model("openai:x", Settings(), Keys(home), home, SharedResources())
        return model.endpoint.server.url

    Keys(home).save("openai", KEY)
    assert opened() == "https://api.openai.com/v1"
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    with pytest.raises(UsageError, match="Unset it, or set OPENAI_API_KEY as well"):
        opened()
    Keys(home).save("typesafe", KEY)
    monkeypatch.setenv("TYPESAFE_BASE_URL", url)
    with pytest.raises(UsageError, match="TYPESAFE_BASE_URL leads to"):
        open_transport(home, "typesafe")
    monkeypatch.setenv("OPENAI_API_KEY", "the-gateways-key")
    assert opened() == url


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("anthropic:claude-sonnet-5-6", {"max_tokens": 32_000}),
        ("openai:gpt-6.3-astra", {"max_output_tokens": 32_000}),
        (SONNET, {"max_tokens": 32_000}),
        ("openrouter:~openai/gpt-astra-latest", {"max_tokens": 32_000}),
        ("openrouter:unheard/of", {}),
        ("compatible:gpt-6-luna", {}),
    ],
)
def test_a_reply_is_bounded_wherever_the_bound_is_sure_to_be_taken(connect, name, limit):
    body = connect(name).body(ModelRequest("", []), [])
    assert {field: value for field, value in body.items() if field.startswith("max_")} == limit


def test_importing_the_adapters_loads_no_heavy_library():
    code = "import sys, engine.adapters.discovery, engine.adapters.connections; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx", "genai_prices", "xllamacpp", "huggingface_hub"} & set(loaded)


@pytest.mark.parametrize(
    ("name", "prices", "usage", "cost"),
    [
        (SONNET, {SONNET: PRICE}, USAGE | {"cost": 0.5}, 0.5),
        (SONNET, {SONNET: PRICE}, USAGE, 0.0017),
        (SONNET, {SONNET: {"input": 1, "output": 10}}, USAGE, 0.002),
        (SONNET, {}, USAGE, 0.00186),
        (
            SONNET,
            {},
            {"cost": 1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}},
            3,
        ),
        (SONNET, {SONNET: PRICE}, None, None),
        ("openrouter:unheard/of", {}, USAGE, None),
        ("compatible:gpt-6-luna", {}, USAGE, None),
    ],
)
async def test_cost_is_the_servers_or_set_or_listed_or_unknown(
    server, connect, name, prices, usage, cost
):
    server.chat(streamed("Hi", usage=usage))
    assert (await ask(connect(name, prices=prices))).usage.cost == pytest.approx(cost)


async def test_window_and_vision_follow_the_model_unless_they_are_set(server, connect):
    models = [connect(SONNET), connect(SONNET, context_window=2048, vision=False), connect()]
    await asyncio.gather(*(model.prepare() for model in models))
    found = [(model.context_window, model.vision) for model in models]
    assert found == [(1_000_000, True), (2048, False), (128_000, False)]
    assert server.requests == []


async def test_a_stopped_ollama_is_named_with_the_remedy(server, connect):
    server.close()
    with pytest.raises(ModelError, match="ollama serve"):
        await connect("ollama:qwen").prepare()


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (":99", "http://127.0.0.1:99"),
        ("box", "http://box:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box/ollama/v1/", "https://box/ollama"),
    ],
)
def test_ollama_host_may_leave_parts_out(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert url_of(find_provider("ollama"), Settings()) == url


async def test_offers_come_from_keys_servers_and_downloads(server, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.on("/v1/models", {"data": [{"id": "served"}]})
    server.on("/api/tags", {"models": [{"name": "nomic-embed-text"}, {"name": "qwen:4b"}]})
    for spec in (DEFAULT_CHAT_MODEL, DEFAULT_DECISION_MODEL, ".1.partial/b/c.gguf"):
        (home.models / spec).parent.mkdir(parents=True)
        (home.models / spec).touch()
    offers = await available_models(Settings(base_url=f"{server.url}/v1"), Keys(home), home)
    assert [offer.model for offer in offers] == [
        *(f"openai:{model}" for model, _ in find_provider("openai").chat.suggested),
        "compatible:served",
        "ollama:qwen:4b",
        f"embedded:{DEFAULT_CHAT_MODEL}",
    ]


async def test_a_silent_or_failing_server_offers_nothing(server, home, monkeypatch):
    monkeypatch.setattr("engine.adapters.discovery.LISTING_TIMEOUT", 0.05)
    server.on("/api/tags", Raw(delay=60))
    assert await available_models(Settings(base_url=server.url), Keys(home), home) == []


def test_every_suggested_model_is_in_the_price_list():
    for api in (provider.chat for provider in PROVIDERS if provider.chat):
        for model, _ in api.suggested:
            assert Pricing(listed_under=api.price_list).context_window(model), model
