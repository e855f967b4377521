import json
import os

import pytest

from engine import Engine
from geode_tui.cli.commands import dispatch
from tests.lab.support import LLM


@pytest.fixture
def judges(server, monkeypatch):
    """The scripted server, set as the agent, the LLM judge and Jev."""
    for name, value in {
        "GEODE_TUI_MODEL": LLM,
        "GEODE_TUI_BASE_URL": f"{server.url}/v1",
        "GEODE_TUI_REFLECTION": "off",
        "TYPESAFE_BASE_URL": server.url,
        "TYPESAFE_API_KEY": "a-key-for-the-scripted-server",
        "OLLAMA_HOST": server.url,
    }.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture
async def engine(judges):
    async with Engine() as opened:
        yield opened


class Cli:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        code = dispatch([str(argument) for argument in arguments])
        self.out, self.err = self._capsys.readouterr()
        return code

    def json(self, *arguments):
        assert self(*arguments, "--json") in (0, 3), self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    monkeypatch.setenv("COLUMNS", "80")
    with open(os.devnull) as nothing:
        monkeypatch.setattr("sys.stdin", nothing)
        yield Cli(capsys)
