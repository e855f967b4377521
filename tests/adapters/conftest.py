import pytest

from engine.adapters.connections import open_model
from engine.adapters.resources import SharedResources
from engine.config.keys import Keys
from engine.config.settings import Settings
from tests.adapters.support import KEY
from tests.llama import gguf  # noqa: F401
from tests.server import ScriptedServer


@pytest.fixture
def server(monkeypatch):
    """Every provider's address leads here."""
    with ScriptedServer() as server:
        for name in (
            "OPENAI_BASE_URL",
            "OPENROUTER_BASE_URL",
            "GEMINI_BASE_URL",
            "DEEPSEEK_BASE_URL",
        ):
            monkeypatch.setenv(name, f"{server.url}/v1")
        for name in ("ANTHROPIC_BASE_URL", "OLLAMA_HOST", "HF_ENDPOINT"):
            monkeypatch.setenv(name, server.url)
        yield server


@pytest.fixture
async def connect(server, home, monkeypatch):
    """Opens models, with a key for every provider, and closes them after the test."""
    for provider in ("OPENAI", "ANTHROPIC", "OPENROUTER", "GEMINI", "DEEPSEEK"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    opened = []

    def connect(name="compatible:test", **values):
        settings = Settings(**{"base_url": f"{server.url}/v1", "api_key": KEY, **values})
        opened.append(open_model(name, settings, Keys(home), home, SharedResources()))
        return opened[-1]

    yield connect
    for model in opened:
        await model.aclose()


@pytest.fixture
def model(connect):
    return connect()
