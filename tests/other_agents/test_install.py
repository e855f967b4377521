import json

import pytest

from tests.rig import put

KEY = "sk-ant-api03-" + "a1B2c3D4e" * 6
THEIRS = {
    "theme": "dünkel",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], "PreToolUse": []},
    "env": {"ANTHROPIC_API_KEY": KEY},
}


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "user/.claude").mkdir(parents=True)
    return tmp_path / "user/.claude/settings.json"


def commands(file):
    groups = json.loads(file.read_text())["hooks"]["Stop"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def test_it_shows_the_change_and_the_judge_and_asks(geode, settings):
    settings.write_text(before := json.dumps(THEIRS))
    done = geode("hook", "install", "claude")
    assert "hook stop claude" in done.out and KEY not in done.out
    assert "sends compatible:scripted" in done.err
    assert done.code == 1 and settings.read_text() == before


def test_installing_and_removing_keep_the_rest_its_link_and_its_mode(geode, settings, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text(before := json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n")
    real.chmod(0o640)
    settings.symlink_to(real)
    for flags in ([], [], ["--judge-model", "compatible:other"]):
        assert geode("hook", "install", "claude", "--yes", *flags).code == 0
    theirs, ours = commands(real)
    assert theirs == "say done" and ours.endswith("hook stop claude --judge-model=compatible:other")
    assert geode("hook", "remove", "claude", "--yes").code == 0
    assert (real.read_text(), real.stat().st_mode & 0o777) == (before, 0o640)
    assert settings.is_symlink() and "no hook" in geode("hook", "remove", "claude").err


def test_codex_gets_a_new_file_in_its_own_folder(geode, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    assert "trust" in geode("hook", "install", "codex", "--yes").err
    assert len(commands(file := tmp_path / "elsewhere/hooks.json")) == 1
    geode("hook", "remove", "codex", "--yes")
    assert json.loads(file.read_text()) == {}


@pytest.mark.parametrize("data", [b"{,}", b"[]", b'{"hooks": {"Stop": "x"}}', b"\xff\xfe{\0}\0"])
def test_a_file_that_is_not_understood_is_left_alone(geode, settings, data):
    put(settings.parent, {settings.name: data})
    done = geode("hook", "install", "claude", "--yes")
    assert done.code == 2 and "left alone" in done.err and settings.read_bytes() == data


def test_nothing_is_installed_without_a_judge(geode, settings, monkeypatch):
    monkeypatch.delenv("GEODE_TUI_MODEL")
    assert geode("hook", "install", "claude", "--yes").code == 2 and not settings.exists()
