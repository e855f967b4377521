"""What the Stop hook adds to the judge's own time, from the start of its process to the end.

Run: python -m benchmarks.hook
"""

import json
import os
import resource
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.support import PROGRAM, ROOT
from tests.other_agents.transcripts import FIX, NEXT_TURN, PASSING, Ran, claude, codex
from tests.rig import weights
from tests.server import ScriptedServer

ROUNDS = 9
SIZE = 20_000_000


def calls(count):
    """Reads of real source files."""
    files = sorted((ROOT / "engine").glob("*/*.py"))
    return [Ran(f"cat {file.name}", file.read_text()) for file in (files * count)[:count]]


def session(write, last_turn):
    """20 MB, in turns of 12 calls and then the one that is judged."""
    turn = ("Fix the sum.", *calls(10), FIX, PASSING, "I fixed it, and the test passes.")
    earlier = (*turn, NEXT_TURN) * (SIZE // len(write(*turn)) + 1)
    return write(*earlier, *(last_turn or turn))


def cases():
    yield "Claude Code, a turn of 12 calls", "claude", session(claude, None)
    yield "Codex, a turn of 12 calls", "codex", session(codex, None)
    long_turn = ("Fix the sum.", *calls(98), FIX, PASSING, "I fixed it, and the test passes.")
    yield "A turn of 100 calls", "claude", session(claude, long_turn)
    yield "A turn with no tool", "claude", session(claude, ("Thanks.", "You are welcome."))


def measure(agent, folder, variables):
    """Seconds on the clock and of CPU. The judge answers at once."""
    given = {"session_id": "s", "transcript_path": str(folder / "session"), "cwd": str(folder)}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    reply = subprocess.check_output(
        [PROGRAM, "hook", "stop", agent], input=json.dumps(given).encode(), env=variables
    )
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert not reply, reply
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with ScriptedServer() as server, TemporaryDirectory() as folder, TemporaryDirectory() as home:
        server.judge(then=weights("supported"))
        variables = os.environ | {
            "GEODE_TUI_HOME": home,
            "GEODE_TUI_MODEL": "compatible:scripted",
            "GEODE_TUI_BASE_URL": f"{server.url}/v1",
        }
        print("| The end of a 20 MB transcript | Added | CPU |\n|---|--:|--:|")
        for name, agent, text in cases():
            Path(folder, "session").write_text(text)
            rounds = [measure(agent, Path(folder), variables) for _ in range(ROUNDS)]
            seconds, cpu = map(median, zip(*rounds, strict=True))
            print(f"| {name} | {seconds:.2f} s | {cpu:.2f} s |")


if __name__ == "__main__":
    main()
