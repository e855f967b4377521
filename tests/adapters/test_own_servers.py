"""Named servers, extra headers and lists of models."""

import json

import pytest

from engine import Engine, Settings
from engine.adapters.pricing import TokenCounts, pricing_of
from engine.base.errors import ModelError, UsageError
from geode_tui.cli.commands import dispatch
from tests.adapters.support import KEY, ask
from tests.rig import weights
from tests.server import Raw, ScriptedServer

SECRET = "plain words of a gateway"
HEADERS = {"Ocp-Apim-Subscription-Key": SECRET, "X-Team": "research"}


async def test_two_named_servers_each_get_only_their_own_secrets(
    server, home, workspace, monkeypatch
):
    monkeypatch.setenv("WORK_CREDENTIAL", KEY)
    with ScriptedServer() as other:
        work = {"base_url": server.url, "key_variable": "WORK_CREDENTIAL", "headers": HEADERS}
        servers = {"work": work, "box": {"base_url": other.url, "context_window": 9000}}
        settings = Settings(model="Work:big", judge_model="box:small", servers=servers)
        server.chat(f"I saw {SECRET} and {KEY}.")
        other.judge(weights("supported"))
        async with Engine(settings) as engine:
            run = await engine.run("A task.", workspace)
            assert engine.services.judge(settings).model.context_window == 9000
    assert (run.status, run.verdict.judge) == ("delivered", "box:small")
    [asked], [judged] = server.requests, other.requests
    assert asked.headers["Authorization"] == f"Bearer {KEY}"
    assert {name: asked.headers[name] for name in HEADERS} == HEADERS
    stored = b"".join(path.read_bytes() for path in home.data_dir.rglob("*") if path.is_file())
    for secret in (SECRET, KEY):
        assert secret not in f"{judged.headers}{judged.body}" and secret.encode() not in stored


@pytest.mark.parametrize(
    ("protocol", "path", "header"),
    [("responses", "/responses", "Authorization"), ("messages", "/v1/messages", "x-api-key")],
)
async def test_a_named_server_speaks_its_protocol_and_names_its_key(
    server, connect, protocol, path, header
):
    servers = {"azure": {"base_url": server.url, "api_key": KEY, "protocol": protocol}}
    server.chat(Raw(401))
    with pytest.raises(ModelError, match=r"Check api_key in \[servers.azure\]"):
        await ask(connect("azure:mine", servers=servers))
    assert server.requests[0].path == path and KEY in server.requests[0].headers[header]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"model": "azure:m"}, "PROVIDER is one of"),
        ({"servers": {"openai": {"base_url": "http://a"}}}, "servers.openai: openai is a built-in"),
        ({"servers": {"a": {"base_url": "http://a/v1?api-version=1"}}}, "ends in /openai/v1"),
        ({"servers": {"a": {"base_url": "http://a", "key_variable": KEY}}}, "key_variable"),
        ({"headers": {"antropic": {}}}, "name a built-in provider"),
        ({"headers": {"openai": {"X-Key": f"{KEY}\nHost: b"}}}, "HTTP does not allow"),
    ],
)
def test_a_bad_setting_is_named_without_its_value(values, words):
    with pytest.raises(UsageError, match=words) as caught:
        Settings().changed(**values)
    assert KEY not in str(caught.value)


async def test_headers_go_to_their_provider_alone(server, connect, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "anthropic-workspace-id: w1\nX-Other: a: b")
    server.chat(then=Raw(400, {"error": f"No such subscription: {SECRET}"}))
    for name in ("anthropic:claude-sonnet-5-6", "compatible:m"):
        with pytest.raises(ModelError) as caught:
            await ask(connect(name, headers={"anthropic": HEADERS}))
        if name.startswith("anthropic"):
            assert SECRET not in f"{caught.value} {caught.value.body}"
    names = ["anthropic-workspace-id", "X-Other", "X-Team"]
    sent = [[request.headers[name] for name in names] for request in server.requests]
    assert sent == [["w1", "a: b", "research"], [None] * 3]


async def test_headers_do_not_follow_a_changed_address_and_are_never_stored(
    connect, workspace, monkeypatch
):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example/v1")
    with pytest.raises(UsageError, match=r"where \[headers.openai\] is not sent"):
        connect("openai:gpt-6-luna", headers={"openai": HEADERS})
    headers = {"compatible": HEADERS, "openai": HEADERS}
    settings = Settings(model="compatible:m", base_url="https://a.example/v1", headers=headers)
    assert settings.changed(base_url="https://a.example/v2").headers == headers
    assert settings.changed(base_url="https://b.example/v1").headers == {"openai": HEADERS}
    async with Engine(settings) as engine:
        with pytest.raises(UsageError, match="cannot be set for one run"):
            engine.submit("A task.", workspace, options={"headers": headers})


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://api.deepseek.com", "deepseek-flash"),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "gemini-3.8-flash"),
        ("https://mine.openai.azure.com/openai/v1", "gpt-6-luna"),
    ],
)
def test_a_known_host_has_its_price_and_window(url, name):
    pricing = pricing_of(f"compatible:{name}", Settings(base_url=url))
    assert pricing.context_window(name) >= 1_000_000
    assert pricing.usage(name, TokenCounts(1000, 10)).cost > 0


@pytest.mark.parametrize(
    ("listing", "found"),
    [
        (
            {"data": [{"id": "other", "max_model_len": 1}, {"id": "m", "max_model_len": 9}]},
            (9, False),
        ),
        (
            {
                "data": [
                    {
                        "id": "m",
                        "context_length": 7,
                        "architecture": {"input_modalities": ["image"]},
                    }
                ]
            },
            (7, True),
        ),
        (Raw(404), (128_000, False)),
    ],
)
async def test_a_remote_server_is_asked_for_an_unlisted_window(
    server, connect, monkeypatch, listing, found
):
    monkeypatch.setattr("engine.adapters.servers.is_this_machine", lambda host: False)
    server.on("/v1/models", listing)
    model = connect("compatible:m")
    await model.prepare()
    assert (model.context_window, model.vision) == found


def test_the_models_command_lists_every_usable_provider(server, monkeypatch, capsys):
    for provider in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)

    def listing(request):
        if request.headers["x-api-key"] == KEY:
            return {"data": [{"id": "claude-x", "max_input_tokens": 5000}]}
        return Raw(401)

    server.on("/v1/models", then=listing)
    server.on("/api/tags", then={"models": [{"name": "nomic-embed-text"}, {"name": "qwen:4b"}]})
    assert dispatch(["models", "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out) == [
        {"model": "anthropic:claude-x", "context_window": 5000},
        {"model": "ollama:qwen:4b", "context_window": None},
    ]
    assert "OpenAI refused the key" in err
    assert (dispatch(["models", "ollama"]), capsys.readouterr().out) == (0, "ollama:qwen:4b\n")
    assert dispatch(["models", "gemini"]) != 0
    assert "Set GEMINI_API_KEY" in capsys.readouterr().err
