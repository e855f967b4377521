import json
import os
import subprocess
import sys

import pytest

from tests.rig import weights


class Cli:
    """The real program, in a process of its own, against the scripted server."""

    def __init__(self, workspace):
        self.workspace = workspace

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "geode_tui", *arguments]
        return subprocess.Popen(command, cwd=self.workspace, text=True, **pipes | options)

    def __call__(self, *arguments, piped=""):
        process = self.start(*arguments)
        process.out, process.err = process.communicate(piped, timeout=60)
        assert "Traceback" not in process.err, process.err
        return process

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").out)


@pytest.fixture
def cli(server, workspace, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_MODEL", "compatible:scripted")
    monkeypatch.setenv("GEODE_TUI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    server.judge(then=weights("supported"))
    return Cli(workspace)
