"""`geode-tui decide` on 5,000 rows, against a server that takes 0.25 s a call.

Run: python -m benchmarks.decide [CONCURRENCY]

With no CONCURRENCY, the judge is Jev with the default limits, and it takes over four minutes.
With one, it is a local decision model, which has no rate limit.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support import PROGRAM
from engine.judging.batch import AT_ONCE
from tests.lab.support import jev
from tests.server import Raw, ScriptedServer

ROWS = 5000
SECONDS_A_CALL = 0.25
TEAMS = ["billing", "tech", "sales", "other"]


def reply(request):
    answer = jev(lambda state, name, options: TEAMS[int(state["id"]) % len(TEAMS)])
    return Raw(body=answer(request), delay=SECONDS_A_CALL)


def main():
    at_once = int(sys.argv[1]) if sys.argv[1:] else AT_ONCE
    with ScriptedServer() as server, TemporaryDirectory() as folder:
        server.systemone(then=reply)
        tickets = Path(folder, "tickets.csv")
        rows = (f'{n},Customer {n % 700},"Order {n} came late, and broken."\n' for n in range(ROWS))
        tickets.write_text("id,customer,text\n" + "".join(rows))
        variables = os.environ | {
            "GEODE_TUI_HOME": f"{folder}/home",
            "GEODE_TUI_JUDGMENT_ENGINE": "jev",
            "GEODE_TUI_JEV_PROVIDER": "local" if sys.argv[1:] else "typesafe",
            "GEODE_TUI_JEV_BASE_URL": server.url,
            "TYPESAFE_BASE_URL": server.url,
            "TYPESAFE_API_KEY": "a-key-for-the-scripted-server",
        }
        command = [PROGRAM, "decide", tickets, "--choice", "Which team?", "--yes", "--json"]
        command += [f"--concurrency={at_once}", *(f"--option={team}" for team in TEAMS)]
        started = time.perf_counter()
        done = subprocess.run(command, env=variables, capture_output=True, check=True)
        seconds = time.perf_counter() - started
    answers = [row["answer"] for row in json.loads(done.stdout)]
    assert answers == [TEAMS[n % len(TEAMS)] for n in range(ROWS)]
    least, used = ROWS * SECONDS_A_CALL / at_once, os.times()
    cpu = used.children_user + used.children_system
    print("| At once | Least possible | Measured | Ratio | CPU |\n|--:|--:|--:|--:|--:|")
    print(f"| {at_once} | {least:.1f} s | {seconds:.1f} s | {seconds / least:.2f}× | {cpu:.1f} s |")


if __name__ == "__main__":
    main()
