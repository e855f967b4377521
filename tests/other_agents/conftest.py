import io
import json
from types import SimpleNamespace

import pytest

from engine.ledger.ledger import Ledger
from geode_tui.cli.commands import dispatch
from tests.other_agents import transcripts


@pytest.fixture
def geode(server, workspace, tmp_path, monkeypatch, capsys):
    """Runs a command in this process, with a scratch home and the scripted server as judge."""
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("GEODE_TUI_MODEL", "compatible:scripted")
    monkeypatch.setenv("GEODE_TUI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setattr("geode_tui.cli.parsing.preload", lambda: None)
    monkeypatch.setattr("geode_tui.cli.review.propose_after_exit", lambda *_: None)
    monkeypatch.chdir(workspace)

    def run(*arguments, piped=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
        code = dispatch([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


class Session:
    """Another agent, which writes its transcript and calls the hook."""

    def __init__(self, name, geode, server, home, workspace):
        self.name, self.geode, self.server = name, geode, server
        self.home, self.workspace = home, workspace
        self.file = workspace.parent / "transcript.jsonl"

    def stop(self, *steps, **given):
        """The hook's reply."""
        if steps:
            write = getattr(transcripts, self.name)
            self.file.write_text(write(*steps, folder=str(self.workspace)))
        usual = {"session_id": "one", "transcript_path": str(self.file), "cwd": str(self.workspace)}
        done = self.geode("hook", "stop", self.name, piped=json.dumps(usual | given))
        assert (done.code, done.err) == (0, "")
        return json.loads(done.out or "{}")

    @property
    def runs(self):
        ledger = Ledger(self.home.ledger)
        runs = list(ledger.runs())[::-1]
        ledger.close()
        return runs

    @property
    def judged(self):
        """The state in the judge's latest request."""
        return json.loads(self.server.requests[-1].json["messages"][-1]["content"])


@pytest.fixture
def session(geode, server, home, workspace):
    return lambda name: Session(name, geode, server, home, workspace)


@pytest.fixture(params=["claude", "codex"])
def agent(request, session):
    return session(request.param)
