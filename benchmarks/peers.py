"""geode-tui beside its peers, in one run: python -m benchmarks.peers FOLDER

Each peer is installed into its own environment in FOLDER, unless it is there already; toad needs
Python 3.14, and is left out without it. Every program gets a scratch home and a loopback server.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.support import PROGRAM, Terminal, resident_mb
from tests.rig import weights
from tests.server import USAGE, ScriptedServer, call, streamed

PEERS = ("llm", "pydantic-ai-slim[openai]", "posting", "batrachian-toad")
ROUNDS = 7

READ_FILE = 'def read_file(path: str) -> str:\n    "Read a file."\n    return open(path).read()\n'
PYDANTIC_AI = f"""
import os
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
{READ_FILE}
provider = OpenAIProvider(base_url=os.environ["GEODE_TUI_BASE_URL"], api_key="none")
agent = Agent(OpenAIChatModel("m", provider=provider), tools=[read_file])
print(agent.run_sync("Read.", usage_limits=UsageLimits(request_limit=None)).output)
"""
BARE_TEXTUAL = """
from textual.app import App
from textual.widgets import DataTable, Footer, Markdown, TextArea
class Bare(App):
    def compose(self):
        yield from (TextArea(), DataTable(), Markdown("Ready"), Footer())
Bare().run()
"""


def install(folder):
    found = {}
    for requirement in PEERS:
        name = requirement.partition("[")[0]
        python = shutil.which("python3.14") if "toad" in name else sys.executable
        if python and not (folder / name).exists():
            subprocess.run([python, "-m", "venv", folder / name], check=True)
            subprocess.run([folder / name / "bin/pip", "install", "-q", requirement], check=True)
        if (folder / name).exists():
            found[name] = folder / name / "bin"
    return found


def environment(scratch, server):
    llm_model = {"model_id": "m", "model_name": "m", "api_base": f"{server.url}/v1"}
    (scratch / "extra-openai-models.yaml").write_text(
        json.dumps([llm_model | {"supports_tools": True}])
    )
    (toad := scratch / ".config/toad").mkdir(parents=True)
    (toad / "toad.json").write_text(json.dumps({"statistics": {"allow_collect": False}}))
    return {
        "PATH": os.environ["PATH"],
        "LANG": "C.UTF-8",
        "HOME": str(scratch),
        "LLM_USER_PATH": str(scratch),
        "GEODE_TUI_MODEL": "compatible:m",
        "GEODE_TUI_BASE_URL": f"{server.url}/v1",
        # Whatever a program sends elsewhere, such as an update check, ends at our own server.
        "HTTPS_PROXY": server.url,
    }


class Script:
    """Has an agent read so many files, noting when each request comes."""

    def __init__(self, server):
        self.start(0)
        server.chat(then=self.reply)
        server.judge(then=lambda request: self.paced(streamed(weights("supported"))))

    def start(self, steps, latency=0):
        self.steps, self.latency, self.times = steps, latency, []

    def paced(self, reply):
        reply.delay = self.latency
        return reply

    def reply(self, request):
        self.times.append(time.perf_counter())
        step = len(self.times)
        made = call("read_file", path=f"{step}.txt") if step <= self.steps else None
        if b'"stream":true' in request.body.replace(b'"stream": ', b'"stream":'):
            return self.paced(streamed(made or "Done."))
        calls = made and [{"id": f"c{step}", "type": "function", "function": vars(made)}]
        message = {"role": "assistant", "content": None if made else "Done.", "tool_calls": calls}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if made else "stop"}
        return {
            "id": "r",
            "object": "chat.completion",
            "created": 1,
            "model": "m",
            "choices": [choice],
            "usage": USAGE,
        }


def timed(command, script, steps, latency=0, **options):
    script.start(steps, latency)
    started = time.perf_counter()
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    assert "Done." in done.stdout and len(script.times) == steps + 1, done.stderr
    return time.perf_counter() - started


def agents(peers, script, figures, **options):
    commands = {
        "geode-tui": [PROGRAM, "run", "Read.", "--max-steps", "200"],
        "llm": [peers["llm"] / "llm", "-m", "m", "--functions", READ_FILE, "--cl", "200", "Read."],
        "pydantic-ai": [peers["pydantic-ai-slim"] / "python", "-c", PYDANTIC_AI],
    }
    for name, command in commands.items():
        figures["Whole process with one tool call, s"][name].append(
            timed(command, script, 1, **options)
        )
        for steps in (10, 100):
            timed(command, script, steps, **options)
            gaps = [later - earlier for earlier, later in pairwise(script.times)]
            figures[f"A step, of {steps}, ms"][name].append(statistics.median(gaps) * 1000)


def listings(peers, figures, **options):
    """Both have recorded the same runs by now, three in each round."""
    ours, theirs = [PROGRAM, "ledger"], [peers["llm"] / "llm", "logs", "--short", "-n", "3"]
    for measure, name, command in [
        ("List past runs, s", "geode-tui", [*ours, "list", "--limit", "3"]),
        ("List past runs, s", "llm", theirs),
        ("Search them, s", "geode-tui", [*ours, "search", "Read", "--limit", "3"]),
        ("Search them, s", "llm", [*theirs, "-q", "Read"]),
    ]:
        started = time.perf_counter()
        assert subprocess.run(command, capture_output=True, check=True, **options).stdout
        figures[measure][name].append(time.perf_counter() - started)


def screens(peers, figures, **options):
    programs = {
        "geode-tui": ([PROGRAM], b"Agent loop", True),
        "bare Textual": ([sys.executable, "-c", BARE_TEXTUAL], b"palette", True),
        "posting": ([peers["posting"] / "posting"], b"Request", False),
    }
    if toad := peers.get("batrachian-toad"):
        programs["toad"] = ([toad / "toad"], b"palette", False)
    for name, (command, sign, echoes) in programs.items():
        with Terminal(command, **options) as terminal:
            assert terminal.read(30, sign), terminal.output
            figures["Launch to first frame, s"][name].append(time.perf_counter() - terminal.started)
            if echoes:
                terminal.type("ж".encode())
                assert terminal.read(30, "ж".encode())
                figures["Launch to a key shown, s"][name].append(
                    time.perf_counter() - terminal.started
                )
            terminal.read(1.5)
            figures["Memory after launch, MB"][name].append(resident_mb(terminal.process.pid))


def run_after_run(script, **options):
    with Terminal([PROGRAM], **options) as terminal:
        terminal.read(2)
        for number in range(1, 3001):
            script.start(1)
            for keys, sign in [(b"Read %d.\r" % number, b"Delivered"), (b"\x0e", b"Give the")]:
                terminal.output = b""
                terminal.type(keys)
                assert terminal.read(30, sign), terminal.output
            if number in (1, 100, 1000, 3000):
                yield f"{resident_mb(terminal.process.pid):.1f} after {number}"


def main(peers, scratch, server):
    (workspace := scratch / "workspace").mkdir()
    for number in range(1, 101):
        (workspace / f"{number}.txt").write_text(f"{number:<9} a line of text.\n" * 8)
    script, figures = Script(server), defaultdict(lambda: defaultdict(list))
    options = {"cwd": workspace, "env": environment(scratch, server)}
    for _ in range(ROUNDS + 1):
        agents(peers, script, figures, **options)
        listings(peers, figures, **options)
        screens(peers, figures, **options)
    for measure, by_program in figures.items():
        medians = (
            f"{name} {statistics.median(values[1:]):.3g}" for name, values in by_program.items()
        )
        print(f"{measure}: {'; '.join(medians)}")
    taken = timed(
        [PROGRAM, "run", "Read.", "--reflection", "background"], script, 10, 1.0, **options
    )
    print(
        f"Ten rounds at 1 s a call, reflecting in the background: {taken:.2f} s ({taken / 12:.3f}×)"
    )
    print(f"Memory, run after run, MB: {'; '.join(run_after_run(script, **options))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ScriptedServer() as scripted:
        main(install(Path(sys.argv[1]).resolve()), Path(folder), scripted)
