"""Workers under random kills, and many runs at once: python -m benchmarks.schedules"""

import asyncio
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from engine import Engine, Home, Settings
from engine.records.runs import ACTIVE
from engine.records.timing import Timing
from tests.rig import weights
from tests.server import ScriptedServer, streamed

JOBS, WORKERS = 1000, 8


def serve(server, latency):
    def slow(text):
        reply = streamed(text)
        reply.delay = latency
        return reply

    server.chat(then=slow("Done."))
    server.judge(then=slow(weights("supported")))
    return Settings(model="compatible:m", base_url=f"{server.url}/v1", max_parallel=50)


async def kill_workers(scratch, server):
    home, rng = Home.at(scratch / "killed"), random.Random(5)
    variables = {**os.environ, "GEODE_TUI_HOME": str(home.data_dir)}
    with (scratch / "errors").open("w+") as errors:

        def start():
            command = [sys.executable, "-m", "geode_tui", "worker"]
            return subprocess.Popen(
                command, env=variables, stdout=subprocess.DEVNULL, stderr=errors
            )

        async with Engine(serve(server, 0.5), home=home) as engine:
            for number in range(JOBS):
                engine.schedules.add(
                    f"Job {number}", scratch, Timing("at", "2000-01-01T00:00Z", "UTC")
                )
            workers, kills, started = [start() for _ in range(WORKERS)], 0, time.monotonic()
            try:
                while engine.schedules.any_due(time.time()) or engine.ledger.count(ACTIVE):
                    assert time.monotonic() - started < 300, "the jobs did not finish"
                    await asyncio.sleep(rng.uniform(0.2, 1.2))
                    victim = workers.pop(rng.randrange(WORKERS))
                    victim.kill()
                    victim.wait()
                    workers.append(start())
                    kills += 1
            finally:
                for worker in workers:
                    worker.kill()
                    worker.wait()
            runs = list(engine.ledger.runs())
        errors.seek(0)
        complaints = errors.read()
    asked = Counter(
        r.json["messages"][-1]["content"] for r in server.requests if r.json.get("tools")
    )
    statuses = dict(Counter(run.status.value for run in runs))
    print(f"{WORKERS} workers, {kills} kills, {time.monotonic() - started:.0f} s: {statuses}")
    print(f"  jobs with a run: {len({run.request for run in runs})} of {JOBS}, in {len(runs)} runs")
    print(f"  jobs that the model saw twice: {sum(times > 1 for times in asked.values())}")
    print(f"  lines of error output: {len(complaints.splitlines())} {complaints[:500]}")


async def side_by_side(scratch, settings):
    async with Engine(settings, home=Home.at(scratch / "parallel")) as engine:

        async def timed(runs):
            started = time.perf_counter()
            done = await asyncio.gather(*(engine.run("A task.", scratch) for _ in range(runs)))
            assert {run.status for run in done} == {"delivered"}
            return time.perf_counter() - started

        await timed(1)
        pairs = [(await timed(1), await timed(50)) for _ in range(5)]
    one, fifty = map(statistics.median, zip(*pairs, strict=True))
    worst = max(many for _, many in pairs) / one
    print(f"1 run: {one:.2f} s; 50 at once: {fifty:.2f} s ({fifty / one:.2f}×, worst {worst:.2f}×)")


def run_side_by_side(scratch, settings):
    asyncio.run(side_by_side(scratch, settings))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with ScriptedServer() as server:
            asyncio.run(kill_workers(Path(folder), server))
        with ScriptedServer() as server:
            # In a process of its own, so that the server's threads do not share its interpreter.
            client = multiprocessing.get_context("spawn").Process(
                target=run_side_by_side, args=(Path(folder), serve(server, 1.0))
            )
            client.start()
            client.join()
