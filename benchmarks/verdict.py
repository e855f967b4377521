"""What the details add to a decision model's verdict, against a server with Jev's published timing.

Run: python -m benchmarks.verdict
"""

import asyncio
import time
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from unittest import mock

from engine import Engine, Home, Settings
from engine.base.text import estimate_tokens
from engine.judging.asking import ask_for_verdict
from engine.judging.evidence import WorkToJudge
from engine.judging.verify import verify
from engine.records.observations import Observation
from tests.lab.support import jev
from tests.server import Raw, ScriptedServer

ROUND_TRIP = 0.3
SECONDS_A_TOKEN = 0.006 / 1000
ROUNDS = 9
SIZES = {"Short": (3, 2, 20), "Typical": (8, 6, 60), "Long": (40, 30, 300)}
"""Statements, observations, and lines in each observation."""


def reply(request):
    body = jev(lambda state, name, options: options[0])(request)
    return Raw(
        body=body, delay=ROUND_TRIP + estimate_tokens(request.body.decode()) * SECONDS_A_TOKEN
    )


def work(statements, observations, lines):
    answer = " ".join(f"Depot {n} shipped {n * 37} parcels in March." for n in range(statements))
    seen = [
        Observation(
            n + 1, "read_file", "{}", "".join(f"depot {n},week {i},{i * n}\n" for i in range(lines))
        )
        for n in range(observations)
    ]
    return WorkToJudge("How many parcels did each depot ship?", answer, observations=seen)


async def seconds(engine, judged, with_details):
    ask = partial(ask_for_verdict, with_details=with_details)
    with mock.patch("engine.judging.verify.ask_for_verdict", ask):
        started = time.perf_counter()
        verdict = await verify(engine.services.judge(engine.settings), judged, engine.redact)
    assert verdict.passed and bool(verdict.claims) == with_details
    return time.perf_counter() - started


async def main():
    with ScriptedServer() as server, TemporaryDirectory() as home:
        server.systemone(then=reply)
        server.on("details", then=reply)
        settings = Settings(
            judgment_engine="jev",
            jev_provider="local",
            jev_base_url=server.url,
            jev_context_window=32_000,
        )
        print("| Run | Verdict alone | With details | Added |\n|---|--:|--:|--:|")
        async with Engine(settings, home=Home.at(home)) as engine:
            for name, size in SIZES.items():
                judged = work(*size)
                pairs = [
                    [await seconds(engine, judged, each) for each in (False, True)]
                    for _ in range(ROUNDS)
                ]
                alone, both = map(median, zip(*pairs, strict=True))
                print(f"| {name} | {alone:.3f} s | {both:.3f} s | {both / alone - 1:.1%} |")


if __name__ == "__main__":
    asyncio.run(main())
