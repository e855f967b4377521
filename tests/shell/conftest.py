import pytest

from engine.config.settings import Settings
from engine.tools.tool import ToolContext
from engine.workspace.draft import Draft
from engine.workspace.protected import protected_paths
from tests.shell.support import MODES, Shell, require_mode


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "user"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(params=MODES)
def mode(request):
    return request.param


@pytest.fixture
def make_shell(mode, home, workspace, user_home):
    """Opens the draft afresh each time, as another process would."""
    require_mode(mode)
    made = []

    def make(root=workspace, store=None, **settings):
        made.append(Draft(root, store or home.store("test"), protected_paths(home, root)))
        return Shell(ToolContext(made[-1], Settings(**{"sandbox": MODES[mode]} | settings)))

    yield make
    for draft in made:
        draft.drop_stage()


@pytest.fixture
def shell(make_shell):
    return make_shell()
