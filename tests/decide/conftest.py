import pytest

from tests.decide.support import TICKETS, team
from tests.lab.conftest import cli, engine, judges
from tests.lab.support import jev, llm
from tests.rig import put

__all__ = ["cli", "engine", "judges"]


@pytest.fixture
def desk(judges, workspace, monkeypatch):
    """A file of tickets, with Jev as the judge in effect and an LLM judge beside it."""
    monkeypatch.setenv("GEODE_TUI_JUDGMENT_ENGINE", "jev")
    put(workspace, {"tickets.csv": TICKETS})
    judges.systemone(then=jev(team, lambda state: 0.5 if "Hello" in str(state) else 0.9))
    judges.judge(then=llm(team))
    return judges
