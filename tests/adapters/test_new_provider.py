"""A provider that is added as one row of the table works everywhere."""

import runpy
import subprocess
import sys

import pytest

import engine.config.settings
import geode_tui.setting_flags
from engine import Engine, Settings
from engine.adapters.discovery import available_models
from engine.base.errors import ModelError, UsageError
from engine.config.keys import Keys
from engine.config.providers import EVERY_MODEL, PROVIDERS, ChatApi, Provider, jev_api
from engine.lab.judges import open_lab_judges
from tests.adapters.support import KEY, ask
from tests.judging.test_judges import jev
from tests.server import Raw

ACME = Provider(
    "acme",
    "Acme AI",
    base_url="https://api.acme.example/v1",
    url_variable="ACME_ADDRESS",
    key_variable="ACME_SECRET",
    chat=ChatApi("chat_completions", suggested=(("large", "the best"),), takes_images=EVERY_MODEL),
    decisions=jev_api("hosted/jev-{series}"),
)


@pytest.fixture(autouse=True)
def acme(server, monkeypatch):
    monkeypatch.setenv("ACME_ADDRESS", f"{server.url}/v1")
    PROVIDERS.append(ACME)
    yield
    PROVIDERS.remove(ACME)


async def test_it_is_offered_answers_and_judges_with_an_entered_key(server, home, workspace):
    assert await available_models(Settings(), Keys(home), home) == []
    Keys(home).save("acme", KEY)
    [offer] = await available_models(Settings(), Keys(home), home)
    assert (offer.model, offer.note) == ("acme:large", "Acme AI: the best")

    server.requests.clear()
    server.chat("The answer.")
    server.systemone(jev(model="hosted/jev-1.13-20260917"))
    settings = Settings(model=offer.model, judgment_engine="jev", reflection="off")
    async with Engine(settings) as engine:
        run = await engine.run("A task.", workspace)
        assert engine.services.model(settings).vision
        assert engine.services.route(settings).description == "jev-1.13.0 via Acme AI"
    assert (run.status, run.text, run.verdict.route) == ("delivered", "The answer.", "acme")
    assert [(r.path, r.json["model"], r.headers["Authorization"]) for r in server.requests] == [
        ("/v1/chat/completions", "large", f"Bearer {KEY}"),
        ("/v1/systemone", "hosted/jev-1.13", f"Bearer {KEY}"),
    ]


async def test_its_faults_name_its_own_variables(server, monkeypatch):
    settings = Settings(model="acme:large", judgment_engine="jev", jev_provider="Acme")
    async with Engine(settings) as engine:
        services = engine.services
        assert services.route(settings).obstacle == "Jev needs ACME_SECRET"
        with pytest.raises(UsageError, match=r"Acme AI needs a key\. Set ACME_SECRET"):
            services.model(settings)
        services.keys.save("acme", KEY)
        server.chat(Raw(401))
        with pytest.raises(ModelError, match=r"Acme AI refused the key.*Check ACME_SECRET"):
            await ask(services.model(settings))
        monkeypatch.setenv("ACME_ADDRESS", "https://files.acme.example/v1")
        with pytest.raises(UsageError, match=r"ACME_ADDRESS leads to files\.acme\.example"):
            services.model(settings)


async def test_the_lab_knows_where_its_calls_go_and_that_they_cost(monkeypatch):
    monkeypatch.delenv("ACME_ADDRESS")
    monkeypatch.setenv("ACME_SECRET", KEY)
    async with Engine(Settings()) as engine:
        decider, llm = open_lab_judges(engine, engine.settings, ["acme", "acme:large"])
    assert (decider.place, llm.place) == ("Acme AI", "Acme AI")
    assert decider.cost(1, 1_000_000) == pytest.approx(0.042)
    assert llm.cost(1, 1000) is None


def test_it_is_in_the_flags_and_the_settings_descriptions():
    flags = runpy.run_path(geode_tui.setting_flags.__file__)["SETTING_FLAGS"]
    assert flags["jev_provider"].endswith("|acme")
    fresh_settings = runpy.run_path(engine.config.settings.__file__)["Settings"]
    assert "`acme`" in fresh_settings.model_fields["jev_provider"].description


def test_the_table_loads_no_heavy_library():
    code = "import sys, engine.config.providers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "httpx"} & set(loaded)
