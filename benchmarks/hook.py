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
from tests.server import ScriptedServer, call

ROUNDS = 5
SIZE = 20_000_000


def calls(count):
    """Reads of real source files."""
    files = sorted((ROOT / "engine").glob("*/*.py"))
    return [Ran(f"cat {file.name}", file.read_text()) for file in (files * count)[:count]]


def turn_of(count):
    return ("Fix the sum.", *calls(count - 2), FIX, PASSING, "I fixed it, and the test passes.")


def session(write, last_turn):
    """20 MB, in turns of 12 calls and then the one that is judged."""
    earlier = (*turn_of(12), NEXT_TURN) * (SIZE // len(write(*turn_of(12))) + 1)
    return write(*earlier, *last_turn)


def stopping(agent, transcript, file):
    """The hook's arguments and its standard input."""
    file.write_text(transcript)
    given = {"session_id": "s", "transcript_path": str(file), "cwd": str(file.parent)}
    return ["hook", "stop", agent], json.dumps(given)


def measure(arguments, piped, folder, variables):
    """Seconds on the clock and of CPU. The judge answers at once."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(
        [PROGRAM, *arguments],
        input=piped,
        cwd=folder,
        env=variables,
        text=True,
        capture_output=True,
    )
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert done.returncode == 0 and done.stdout in ("", "Done.\n"), done
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with ScriptedServer() as server, TemporaryDirectory() as place, TemporaryDirectory() as home:
        server.judge(then=weights("supported"))
        server.chat(*[call("list_files"), "Done."] * ROUNDS)
        folder = Path(place)
        variables = os.environ | {
            "GEODE_TUI_HOME": home,
            "GEODE_TUI_MODEL": "compatible:scripted",
            "GEODE_TUI_BASE_URL": f"{server.url}/v1",
        }
        no_tool = ("Thanks.", "You are welcome.")
        cases = {
            "Claude Code, 12 calls": stopping("claude", session(claude, turn_of(12)), folder / "a"),
            "Codex, 12 calls": stopping("codex", session(codex, turn_of(12)), folder / "b"),
            "100 calls": stopping("claude", session(claude, turn_of(100)), folder / "c"),
            "No tool": stopping("claude", session(claude, no_tool), folder / "d"),
            "For scale: a whole `run` with one tool call": (["run", "List the files."], ""),
        }
        rounds = [
            {name: measure(*case, folder, variables) for name, case in cases.items()}
            for _ in range(ROUNDS)
        ]
        times = {name: [each[name] for each in rounds] for name in cases}
        whole = stopping("claude", claude(*turn_of(4000)), folder / "e")
        times["4,000 calls, which fill the transcript"] = [measure(*whole, folder, variables)]
        print("| The last turn | Added | CPU |\n|---|--:|--:|")
        for name, pairs in times.items():
            seconds, cpu = map(median, zip(*pairs, strict=True))
            print(f"| {name} | {seconds:.2f} s | {cpu:.2f} s |")


if __name__ == "__main__":
    main()
