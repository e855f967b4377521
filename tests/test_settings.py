import pytest

from engine.base.errors import UsageError
from engine.config.settings import Settings, save_settings
from tests.rig import put


def test_flags_beat_the_environment_which_beats_the_file(home, monkeypatch):
    put(home.config_dir, {"config.toml": "max_steps = 1\nmax_cost = 1\nshell_timeout = 1"})
    monkeypatch.setenv("GEODE_TUI_MAX_COST", "2")
    monkeypatch.setenv("GEODE_TUI_SHELL_TIMEOUT", "2")
    settings = Settings.load(shell_timeout="3")
    assert (settings.max_steps, settings.max_cost, settings.shell_timeout) == (1, 2, 3)


def test_a_file_as_people_save_and_type_it_reads_the_same(home):
    put(
        home.config_dir,
        {"config.toml": '\ufeffreview = " Always "\r\nmodel = "Ollama: Qwen:4b"\r\n'},
    )
    assert (Settings.load().review, Settings.load().model) == ("always", "ollama:Qwen:4b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('reveiw = "always"', r"Unknown setting reveiw in .*config.toml. Did you mean review\?"),
        ('review = "never"', "Bad value for review in .*'changes', 'always' or 'failures'"),
        ('model = "gpt-6"', "write PROVIDER:NAME"),
        ('base_url = "http://me:dummy@host/v1"', "give its password as the key"),
        ("max_cost = inf", "max_cost"),
        ("max_steps = 0", "greater than 0"),
        ("model = gpt", "Cannot read .*line 1"),
        ("[mcp.files]\nargs = []", "either command or url"),
    ],
)
def test_a_bad_setting_is_refused_by_name(home, text, message):
    put(home.config_dir, {"config.toml": text})
    with pytest.raises(UsageError, match=message):
        Settings.load()


def test_a_key_does_not_follow_a_change_of_server(home):
    put(home.config_dir, {"config.toml": 'base_url = "http://a/v1"\napi_key = "for-a"'})
    assert Settings.load(base_url="http://a/v2").api_key == "for-a"
    assert Settings.load(base_url="http://b/v1").api_key is None
    assert Settings.load().changed(base_url="http://a:81/v1").api_key is None


def test_saving_keeps_the_rest_of_the_file(home):
    put(home.config_dir, {"config.toml": '# mine\n[keys]\napprove = "y"\n'})
    save_settings(home, model="ollama:a")
    assert (Settings.load().model, Settings.load().keys) == ("ollama:a", {"approve": "y"})
    assert "# mine" in home.config.read_text()
