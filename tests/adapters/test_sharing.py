"""Runs share a model, transport or MCP connection only if their settings for it are the same."""

import pytest

from engine import Engine, Settings
from engine.base.errors import TransientError
from engine.runtime.services import Services
from tests.adapters.support import KEY, ask
from tests.rig import weights
from tests.server import Raw

MODEL = "compatible:test"


@pytest.fixture
async def services(home):
    services = Services(home)
    yield services
    await services.aclose()


@pytest.fixture
def settings(server):
    return Settings(model=MODEL, base_url=f"{server.url}/v1", reflection="off")


async def test_each_run_pays_its_own_prices(server, settings, workspace):
    server.chat(then="The answer.")
    server.judge(then=weights("supported"))
    async with Engine(settings) as engine:
        for price in (1, 2):
            prices = {MODEL: {"input": price, "output": 0}}
            run = await engine.run("A task.", workspace, options={"prices": prices})
            assert run.judge_usage.cost == pytest.approx(price * 100 / 1e6)


async def test_each_run_has_its_own_time_out(server, services, settings):
    server.chat("Hi", Raw(delay=30))
    await ask(services.model(settings))
    with pytest.raises(TransientError, match=r"sent nothing for 0\.05 s"):
        await ask(services.model(settings.changed(model_timeout=0.05)))


async def test_settings_that_a_model_does_not_read_leave_it_shared(services, settings):
    others = settings.changed(max_steps=3, prices={"compatible:other": {"input": 1, "output": 1}})
    assert services.model(others) is services.model(settings)


async def test_a_changed_address_variable_is_followed(server, services, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    server.chat(then="Hi")
    for prefix in ("/first", "/second"):
        monkeypatch.setenv("OPENROUTER_BASE_URL", server.url + prefix)
        await ask(services.model(Settings(model="openrouter:x", context_window=4096)))
        assert server.requests[-1].path == f"{prefix}/chat/completions"


async def test_embedded_models_share_their_weights_across_time_outs(services, tmp_path):
    (tmp_path / "small.gguf").touch()
    settings = Settings(model=f"embedded:{tmp_path}/small.gguf")
    usual, patient = services.model(settings), services.model(settings.changed(model_timeout=999))
    assert usual is not patient and usual.llama is patient.llama
    assert services.model(settings.changed(context_window=2048)).llama is not usual.llama


@pytest.mark.parametrize("change", [{"command": "other"}, {"args": ["-v"]}, {"env": {"A": "b"}}])
async def test_an_mcp_server_of_the_same_name_but_other_settings_is_another(services, change):
    def opened(**values):
        return services.mcp(Settings(mcp={"notes": {"command": "notes"} | values}))

    assert opened() is opened()
    assert opened(**change) is not opened()
