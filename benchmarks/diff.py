"""A large diff's first coloured screen, beside `git diff | delta`: python -m benchmarks.diff

Both run on a real pseudo-terminal, in turn. Each is timed from its Enter or key to the moment when
a changed line arrives. Set DELTA to the program's path if it is not on PATH.
"""

import asyncio
import os
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.support import PROGRAM, Terminal
from engine import Engine, Home, Settings
from engine.scripted import ScriptedDecisions, ScriptedModel, call

REPEATS = 5
SIZE = (140, 40)
CHANGED_WORD = b"RETRY_LIMIT"
CHANGE = "find . -name '*.py' | xargs sed -i s/retries=9/retries=RETRY_LIMIT/"


def module(functions, changed_every):
    """Python, five lines to a function."""
    return "".join(
        f'def load_{n}(client, path="rows/{n}.csv"):\n'
        f'    """Fetch part {n}."""\n'
        f"    rows = client.get(path, retries={3 if n % changed_every else 9})\n"
        f"    return [row for row in rows if row.id > {n}]\n\n"
        for n in range(functions)
    )


CASES = {
    "5,000 files": {f"pkg{n // 100:02}/part{n:04}.py": module(8, 4) for n in range(5000)},
    "100,000 lines": {"big.py": module(20_000, 20)},
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


async def hold(home, workspace):
    parts = {
        "model": ScriptedModel([call("run_shell", command=CHANGE), "Changed."]),
        "judge": ScriptedDecisions(["supported"]).judge(),
    }
    settings = Settings(reflection="off", judgment_engine="jev")
    async with Engine(settings, home=Home.at(home), **parts) as engine:
        assert (await engine.run("Name the limit.", workspace)).status == "held"


def seconds_until(terminal, keys, wanted):
    terminal.output, started = b"", time.perf_counter()
    terminal.type(keys)
    assert terminal.read(60, until=wanted), terminal.output[-2000:]
    return time.perf_counter() - started


def time_workbench(home, workspace):
    """In a new process each time, so that nothing has been imported, read or coloured before."""
    variables = {**os.environ, "GEODE_TUI_HOME": str(home), "COLORTERM": "truecolor"}
    with Terminal([PROGRAM], SIZE, cwd=workspace, env=variables) as terminal:
        assert terminal.read(30, until="◆".encode())
        terminal.read(1)
        summary = seconds_until(terminal, b"\x12", b"Summary")
        terminal.read(0.5)  # about the least that a person takes over the summary
        diff = seconds_until(terminal, b"2", CHANGED_WORD)
        terminal.read(3)
        page = seconds_until(terminal, b"\x1b[6~", CHANGED_WORD)
        terminal.read(0.3)
        line = seconds_until(terminal, b"j", "▌".encode())
    return {"ctrl+r to the summary": summary, "2 to the diff": diff, "a page": page, "a line": line}


def time_delta(repository, delta):
    command = ["sh", "-c", f"read go; git diff | {delta} --dark --paging never"]
    with Terminal(command, SIZE, cwd=repository) as terminal:
        terminal.read(0.2)
        seconds = seconds_until(terminal, b"\n", CHANGED_WORD)
        os.killpg(terminal.process.pid, signal.SIGKILL)  # the pipeline, and not only its shell
    return {"git diff | delta": seconds}


def main():
    delta = os.environ.get("DELTA") or shutil.which("delta")
    for name, files in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            home, workspace, repository = (Path(folder, each) for each in ("home", "ours", "git"))
            write(workspace, files)
            write(repository, files)
            script = f"git init -q && git add -A && {CHANGE}"
            subprocess.run(script, shell=True, cwd=repository, check=True)
            asyncio.run(hold(home, workspace))
            rounds = [
                time_workbench(home, workspace) | (time_delta(repository, delta) if delta else {})
                for _ in range(REPEATS)
            ]
        for measure in rounds[0]:
            times = [each[measure] * 1000 for each in rounds]
            print(f"{name}, {measure}: {statistics.median(times):.0f} ms (least {min(times):.0f})")


if __name__ == "__main__":
    main()
