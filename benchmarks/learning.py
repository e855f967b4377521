"""What retrieval and daily learning cost: python -m benchmarks.learning"""

import asyncio
import compileall
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.support import p95
from engine import Engine, Home, Settings
from engine.lab.serve_learn.drift import generate
from engine.learning import RAG, EpisodeResult, Lessons, daily
from engine.learning.method import strip_timestamp
from engine.learning.record import EpisodeStep, write_record
from engine.records.cases import PARTICULAR, STANDING
from engine.records.events import Briefed, Reviewed
from engine.scripted import ScriptedDecisions, ScriptedModel

MANY, USUAL, QUERIES = 100_000, 1000, 300
NOTES = ("", "", "Never say {word}.", "The total is off by {number}.", "Too much {word}.")
FIRST_BRIEFING = """
import gc, sys, time
gc.set_threshold(30_000)  # as the program's own entry point does
from engine import Engine
from engine import Home
from engine import Settings
from engine.records import events
from engine.learning import daily

engine = Engine(Settings(), home=Home.at(sys.argv[1]))
run, started = engine.ledger.run(sys.argv[2]), time.perf_counter()
daily.brief(engine.ledger, run, engine.settings, events.Briefed("", "", ""), 128_000, engine.redact)
print(time.perf_counter() - started)
"""


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def report(title, seconds):
    print(f"{title:50} median {median(seconds) * 1e3:6.2f} ms   p95 {p95(seconds) * 1e3:6.2f} ms")


def solved(problem):
    [right] = problem.evaluator.actions
    steps = [EpisodeStep("tool", right.name, right.kwargs, "Done"), EpisodeStep("finish", "finish")]
    record = write_record(problem.instruction, steps, 1)
    return EpisodeResult(problem.task_id, problem.instruction, problem.timestamp, 1, record)


def episodes(number):
    """Generated bank cases. Their few templates make most words common, which is BM25's worst."""
    scenarios = (generate(seed, serving=2000, tests=1) for seed in range(100))
    served = (solved(p) for s in scenarios for p in s.select("serving"))
    return list(islice(served, number))


def in_memory(results, tasks):
    """Lessons has no model here, so it looks for similar episodes, as it does in daily work."""
    for method in (RAG(), Lessons()):
        method.update(results)
        seconds = [timed(method.context, task, "test", 0) for task in tasks]
        report(f"{method.name}: context from {len(results):,} cases", seconds)


class Stopwatch(ScriptedModel):
    async def complete(self, request, on_text):
        self.reached = time.perf_counter()
        self.steps.append("Done.")
        return await super().complete(request, on_text)


async def in_the_ledger(results, tasks, folder):
    """Three cases in five have a reviewer's note."""
    model, judge = Stopwatch(), ScriptedDecisions(["supported"]).judge()
    async with Engine(
        Settings(), home=Home.at(folder / "home"), model=model, judge=judge
    ) as engine:
        (workspace := folder / "workspace").mkdir()
        source, random = await engine.run("First.", workspace), Random(0)
        ledger, cases = engine.ledger, engine.ledger.cases.of(source.workspace)
        with ledger.transaction():
            for result, wording in zip(results, cycle(NOTES)):
                note = wording.format(word=f"w{random.getrandbits(20):x}", number=random.random())
                fields = {"task": strip_timestamp(result.instruction), "answer": result.record}
                fields |= {"note": note, "edit": "", "outcome": "rejected" if note else "approved"}
                reach = STANDING if note.startswith("Never") else PARTICULAR
                cases.add(run_id=source.id, at=0, reach=reach, **fields)
        starts, briefs, lessons = {True: [], False: []}, [], []
        for task in tasks:
            for learning, seconds in starts.items():
                started = time.perf_counter()
                text, options = strip_timestamp(task.instruction), {"learning": learning}
                run = await engine.run(text, workspace, options=options)
                seconds.append(model.reached - started)
            briefs.append(
                timed(
                    daily.brief,
                    ledger,
                    run,
                    engine.settings,
                    Briefed("", "", ""),
                    128_000,
                    engine.redact,
                )
            )
            with ledger.transaction():
                lessons.append(timed(daily.learn, ledger, run, Reviewed("wrong", "Too long.")))
            ledger.cases.forget([case.id for case in cases.latest(1)])
    size = f"{len(results):,} cases"
    cold = [sys.executable, "-c", FIRST_BRIEFING, folder / "home", run.id]
    firsts = [float(subprocess.check_output(cold)) for _ in range(41)][1:]
    report(f"daily: a process's first briefing, {size}", firsts)
    report(f"daily: briefing from {size}", briefs)
    report(
        f"daily: added to a run's start, {size}",
        [a - b for a, b in zip(*starts.values(), strict=True)],
    )
    report(f"daily: added to a decision, {size}", lessons)


def main():
    compileall.compile_dir(Path(daily.__file__).parent, quiet=1)  # as an installation does
    results = episodes(MANY)
    tasks = [problem.public() for problem in generate(999, 1, QUERIES // 6).select("test")]
    in_memory(results, tasks)
    for size in (USUAL, MANY):
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(in_the_ledger(results[:size], tasks, Path(folder).resolve()))


if __name__ == "__main__":
    main()
