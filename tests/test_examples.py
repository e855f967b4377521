"""The manual's commands, run by a shell as they are written, a page at a time."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from engine.ledger.ledger import Ledger
from tests.lab.conftest import judges
from tests.lab.support import jev, llm, right_option, starter_file
from tests.other_agents.transcripts import PASSING, claude
from tests.rig import put
from tests.server import call
from tests.test_docs import MANUAL, ROOT, blocks

__all__ = ["judges"]

NEEDS_THE_INTERNET = ("geode-tui download", "geode-tui mcp login")
TICKETS = "id,text,checked\n1,I was charged twice.,billing\n2,The app crashes.,tech\n"


def commands(page):
    text = "\n".join(block.values[0] for block in blocks("sh", [page])).replace("\\\n", " ")
    lines = re.findall(r"^(?:.*\| )?geode-tui .*", text, re.MULTILINE)
    return [line for line in lines if not line.startswith(NEEDS_THE_INTERNET)]


def choose(state, name, options):
    """Right about the starter panel, and content with any real run or row."""
    is_starter = "request" in state and "today" not in state
    return right_option(state, name, options) if is_starter else options[0]


def agent(request):
    wants_a_file = request.json["messages"][-1]["content"].startswith("Reconcile")
    return call("write_file", path="note.txt", content="Noted.") if wants_a_file else "Done."


def judge_or_notebook(request):
    """Neither request has tools, and only a judge's holds JSON."""
    is_for_a_judge = request.json["messages"][-1]["content"].startswith("{")
    return llm(choose)(request) if is_for_a_judge else "Rules: none yet."


@pytest.fixture
def shell(judges, home, workspace, tmp_path):
    """Types a line at a terminal, and then `y` to whatever it asks."""
    judges.chat(then=agent)
    judges.judge(then=judge_or_notebook)
    judges.systemone(then=jev(choose))
    put(tmp_path / "user", {"shop/README.md": "A shop."})
    put(workspace, {"tickets.csv": TICKETS, "mail/1.eml": "Subject: Invoice 7\n\nIt is due."})
    put(workspace, {"session.jsonl": claude("Run the tests.", PASSING, "They pass.")})
    starter_file(workspace, "verdict", clusters=25).rename(workspace / "mine.jsonl")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"HOME": str(tmp_path / "user"), "PATH": path}
    ledger = Ledger(home.ledger)

    def type_in(line):
        newest = next((run.id for run in ledger.summaries(limit=1)), "")
        keyboard, terminal = pty.openpty()
        os.write(keyboard, b"y\n")
        done = subprocess.run(
            ["bash", "-c", re.sub(r"\bID\b", newest, line)],
            cwd=workspace,
            env=variables,
            stdin=terminal,
            timeout=120,
            capture_output=True,
            text=True,
        )
        os.close(keyboard)
        os.close(terminal)
        return done

    type_in("geode-tui run 'An earlier task.'")
    yield type_in
    ledger.close()


@pytest.mark.parametrize("page", filter(commands, MANUAL), ids=lambda page: page.stem)
def test_a_pages_commands_work_in_order(shell, page):
    for line in commands(page):
        done = shell(line)
        assert done.returncode == (3 if "3 held" in line else 0), f"{line}\n{done.stderr}"


def test_the_manuals_own_method_runs_in_the_benchmark(shell, workspace):
    [example] = blocks("python", [ROOT / "docs/reference/learning.md"])
    put(workspace, {"mine.py": example.values[0]})
    shell("geode-tui learn generate data --serving 3 --tests 2")
    done = shell("geode-tui learn run --dataset data --method mine.py:LastFailure --windows 0")
    assert done.returncode == 0 and "last-failure" in done.stdout, done.stderr
