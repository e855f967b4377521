import fcntl
import os

import pytest
from hypothesis import settings

from engine.base.home import Home
from engine.tools.tool import ToolContext
from engine.workspace.draft import Draft
from engine.workspace.protected import protected_paths
from tests.rig import Rig
from tests.server import ScriptedServer

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

PROVIDER_PREFIXES = (
    "GEODE_TUI_",
    "OPENAI_",
    "ANTHROPIC_",
    "OPENROUTER_",
    "TYPESAFE_",
    "OLLAMA_",
    "GEMINI_",
    "DEEPSEEK_",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's settings, keys or keyring."""
    for name in os.environ:
        if name.startswith(PROVIDER_PREFIXES) or name in ("NO_COLOR", "TAVILY_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GEODE_TUI_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    return Home.default()


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path.resolve() / "workspace"
    folder.mkdir()
    return folder


@pytest.fixture
def draft(home, workspace):
    return Draft(workspace, home.store("test"), protected_paths(home))


@pytest.fixture
def context(draft):
    return ToolContext(draft)


@pytest.fixture
async def rig(home, workspace):
    """Makes engines with a scripted model and judge, on one home and workspace."""
    made = []

    def make(*steps, **options):
        made.append(Rig(home, workspace, steps, **options))
        return made[-1]

    yield make
    for each in made:
        await each.engine.aclose()


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture(autouse=True)
def one_llama_at_a_time(request, tmp_path_factory):
    """llama.cpp's threads spin while they wait, so two servers on few cores crawl."""
    if "gguf" not in request.fixturenames:
        yield
        return
    with (tmp_path_factory.getbasetemp().parent / "llama.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
