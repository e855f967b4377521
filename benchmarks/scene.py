"""What `benchmarks.features` works on: a part of Python's own library, and a ledger with a past."""

import asyncio
import json
import os
import shutil
import subprocess
import sysconfig
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from benchmarks import big_ledger
from benchmarks.support import PROGRAM
from engine import Engine, Home
from engine.lab.starter import starter_text
from engine.ledger.ledger import Ledger
from engine.records.timing import Timing
from tests.server import call
from tests.shell.support import commit_all


@dataclass(frozen=True)
class Size:
    package: str
    """The workspace: one package of the standard library or, if empty, all of it."""
    files: int
    """How many a task reads and edits."""
    runs: int
    held: int
    schedules: int
    clusters: int
    """Of the starter panel."""
    rows: int
    """Of a table to decide, and calls in a saved transcript."""


SIZES = {
    "small": Size("json", 1, 20, 2, 2, 2, 10),
    "large": Size("", 100, 50_000, 1000, 500, 100, 1000),
}


def first_options(request):
    """An LLM judge that takes each question's first option, which for a verdict is `supported`."""
    if "response_format" not in request.json:
        return "OK."  # to `doctor`, which asks the model without tools
    questions = request.json["response_format"]["json_schema"]["schema"]["properties"]
    options = {
        name: shape["properties"]["weights"]["required"]
        for name, shape in questions.items()
        if "weights" in shape.get("properties", {})
    }
    return json.dumps(
        {
            name: {"reason": "It is so.", "weights": dict.fromkeys(offered, 1) | {offered[0]: 90}}
            for name, offered in options.items()
        }
    )


class Scene:
    def __init__(self, size, folder, server):
        self.size, self.folder, self.server = size, folder, server
        self.workspace, self.home = folder / "workspace", Home.at(folder / "home")
        self.panel, self.answers = folder / "panel.jsonl", folder / "home/lab/answers.jsonl"
        self._edits = count()
        skipped = shutil.ignore_patterns("__pycache__", "site-packages", "config-*")
        shutil.copytree(
            Path(sysconfig.get_path("stdlib"), size.package), self.workspace, ignore=skipped
        )
        commit_all(self.workspace)
        self._write_rows_and_transcript()
        self.panel.write_text(starter_text(size.clusters, 7))
        os.environ.update(
            GEODE_TUI_HOME=str(folder / "home"),
            GEODE_TUI_MODEL="compatible:scripted",
            GEODE_TUI_BASE_URL=f"{server.url}/v1",
            GEODE_TUI_CONTEXT_WINDOW="1000000",
            GEODE_TUI_REVIEW="always",
            GIT_CONFIG_GLOBAL=str(folder / "gitconfig"),
        )
        (folder / "gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
        server.chat(then="There is nothing to add.")
        server.judge(then=first_options)
        big_ledger.build(self.home, self.workspace, size.runs, size.held)
        asyncio.run(self._add_schedules())
        self.ledger = Ledger(self.home.ledger)
        self._anchors = self._lines_to_edit()
        self.answers.parent.mkdir()
        sat = self.command(
            "lab", "panel", self.panel, "--judge=llm", "--rate=9999", "--yes", "-o", self.answers
        )
        assert sat.returncode == 0, sat.stderr

    @property
    def run(self):
        """The id of the newest run."""
        return self.ledger.summaries(limit=1)[0].id

    @property
    def file(self):
        """One that every task edits."""
        return self._anchors[0][0]

    def filled(self, text):
        files = {"answers": self.answers, "rows": self.rows, "transcript": self.transcript}
        return text.format(run=self.run, file=self.file, **files)

    def command(self, *arguments):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        return subprocess.run(
            [PROGRAM, *arguments], cwd=self.workspace, stderr=subprocess.PIPE, **streams
        )

    def script_work(self):
        """Has the agent search, read and edit files, ten to a round, and report on each."""
        edit, rounds = next(self._edits), [call("search_files", query="import os")]
        for start in range(0, len(self._anchors), 10):
            batch = self._anchors[start : start + 10]
            rounds.append([call("read_file", path=path) for path, _ in batch])
            rounds.append(
                [call("edit_file", path=p, old=line, new=f"{line}  # {edit}") for p, line in batch]
            )
        report = "\n".join(
            f'- `{path}` has "{line}", now marked {edit}.' for path, line in self._anchors
        )
        self.server.chat(*rounds, report)
        self.server.requests.clear()

    def script_command(self):
        self.server.chat(call("run_shell", command="grep -rl TODO . > todo.txt; wc -l todo.txt"))

    def script_request(self):
        self.server.chat(call("fetch_url", url=f"{self.server.url}/page"))

    def _write_rows_and_transcript(self):
        self.rows, self.transcript = self.folder / "rows.csv", self.folder / "transcript.json"
        texts = [big_ledger.words(40) for _ in range(self.size.rows)]
        self.rows.write_text("id,text\n" + "".join(f"{n},{t}\n" for n, t in enumerate(texts)))
        messages = [{"role": "user", "content": "Read the tickets."}]
        for number, text in enumerate(texts):
            read = {"id": str(number), "function": {"name": "read", "arguments": "{}"}}
            messages.append({"role": "assistant", "tool_calls": [read]})
            messages.append({"role": "tool", "tool_call_id": str(number), "content": text})
        messages.append({"role": "assistant", "content": "I read them."})
        self.transcript.write_text(json.dumps(messages))

    def _lines_to_edit(self):
        """An import that occurs once in its file, from files spread over the workspace."""
        found = []
        for path in sorted(self.workspace.rglob("*.py")):
            text = path.read_text(errors="replace")
            lines = (x for x in text.split("\n") if x.startswith("import ") and text.count(x) == 1)
            if line := next(lines, None):
                found.append((str(path.relative_to(self.workspace)), line))
        return found[:: len(found) // self.size.files][: self.size.files]

    async def _add_schedules(self):
        async with Engine() as engine:
            for number in range(self.size.schedules):
                timing = Timing.parse("cron", f"{number % 60} 8 29 2 *", "UTC", time.time())
                engine.schedules.add(big_ledger.words(8), self.workspace, timing)
