"""Every feature through each interface: python -m benchmarks.features [small] [large]

The steps follow runs through their lives, so each needs those before it. Commands are timed from
launch to exit, and the workbench from a key to the bytes that show its result on a terminal.
"""

import asyncio
import inspect
import io
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.big_ledger import WORDS
from benchmarks.scene import SIZES, Scene
from benchmarks.support import PROGRAM, Terminal
from engine import Engine
from engine.doctor import examine
from engine.lab import history
from engine.lab.report import report, report_file
from engine.ledger.export import export
from engine.ledger.reader import Filter
from engine.records.runs import NEEDS_A_PERSON
from engine.records.timing import Timing
from engine.runtime.run_detail import RunDetail
from tests.server import ScriptedServer

ROUNDS = 1
NEW, QUEUE, LEDGER, ERASE = "\x0e", "\x12", "\x0c", "\x15"
SCHEDULES, LAB, CASES, SETTINGS = "\x1b[15~", "\x1b[17~", "\x1b[18~", "\x1b[19~"
WAITING = Filter(statuses=NEEDS_A_PERSON)
IS_HELD = "Ready for you"


@dataclass
class Step:
    name: str
    python: Callable | None = None
    """Takes the engine and the scene."""
    command: str = ""
    keys: tuple[str, ...] = ()
    """The last is timed, until `shows` appears."""
    shows: str = ""
    script: Callable = lambda scene: None


async def examined(engine):
    return [finding async for finding in examine(engine)]


async def best_of_three(engine, scene):
    attempts = engine.best_of.submit("Answer.", scene.workspace, attempts=3)
    for attempt in attempts:
        engine.begin(attempt.id)
    await engine.best_of.rest(attempts[0].id)


def reviewed(engine):
    return report(history.labelled_answers(history.reviewed_answers(engine.ledger, engine.home)))


def unchecked(engine):
    return history.to_spot_check(history.next_in_the_draw(engine.ledger, engine.home, 5))


STEPS = [
    Step("Run a task", lambda e, s: e.run("Mark.", s.workspace), "run Mark.",
         (NEW, "Mark.", "\r"), IS_HELD, Scene.script_work),
    Step("List the queue", lambda e, s: e.ledger.summaries(WAITING, limit=-1),
         "review list"),
    Step("The same, as JSON", command="review list --json"),
    Step("Show a run's diff", lambda e, s: e.reviews.look(s.run).describe(),
         "review show {run} --full", (QUEUE,), "import"),
    Step("Show its summary", lambda e, s: RunDetail.load(e.ledger, s.run).claims,
         "review show {run}", ("1",), "Request"),
    Step("Leave a change out", lambda e, s: e.reviews.leave_out(s.run, s.file),
         "review leave-out {run} {file}", ("2", " "), "[ ]"),
    Step("Put it back", lambda e, s: e.reviews.put_back(s.run, s.file),
         "review put-back {run} {file}", (" ",), "[x]"),
    Step("Show its timeline", lambda e, s: e.ledger.timeline(s.run), "ledger show {run}",
         ("t",), "briefing"),
    Step("Judge again", lambda e, s: e.judge_again(s.run), "review judge {run}",
         ("t", "g"), "Judged again since"),
    Step("Send back", lambda e, s: e.work(e.revise(s.run, "Shorter.").id),
         "review revise {run} --note Shorter.", ("s", "Shorter.", "\r"), "on answer 2"),
    Step("Approve", lambda e, s: e.reviews.approve(s.run), "review approve {run}",
         ("a",), "You approved it"),
    Step("Mark", lambda e, s: e.reviews.mark(s.run, "right"), "review mark {run} right",
         ("+",), "Marked right"),
    Step("Undo", lambda e, s: e.reviews.undo(s.run), "review undo {run}", ("u", "y"), "UNDONE"),
    Step("Follow up", lambda e, s: e.work(e.follow_up(s.run, "More?").id),
         "run More? --continue {run}", ("f", "More?", "\r"), IS_HELD),
    Step("Reject", lambda e, s: e.reviews.reject(s.run, "No."), "review reject {run} --reason No.",
         (QUEUE, "r", "No.", "\r"), "REJECTED"),
    Step("Delete", lambda e, s: e.delete([s.run]), "ledger delete {run}",
         ("D", "y"), "HELD"),
    Step("Run another", lambda e, s: e.run("Mark.", s.workspace), "run Mark.",
         (NEW, "Mark.", "\r"), IS_HELD, Scene.script_work),
    Step("Approve and commit", lambda e, s: e.reviews.approve(s.run, commit="Mark"),
         "review approve {run} --commit Mark", (QUEUE, "1", "A", "\r"), "You approved it"),
    Step("Best of three short attempts", best_of_three, "run Answer. --best-of 3",
         (NEW, "/best", "\r", "\r", "Answer.", "\r"), "Compare the attempts"),
    Step("Decide each row", command="decide {rows} --noul Urgent? --yes --fresh --rate 999999"),
    Step("Judge a saved transcript", command="check {transcript}"),
    Step("Run a shell command", lambda e, s: e.run("Count.", s.workspace), "run Count.",
         (NEW, "Count.", "\r"), IS_HELD, Scene.script_command),
    Step("Ask for a permission", lambda e, s: e.run("Fetch.", s.workspace), "run Fetch.",
         (NEW, "Fetch.", "\r"), "asks for permission", Scene.script_request),
    Step("Cancel", lambda e, s: e.cancel(s.run), "cancel {run}", ("\x1b",), "Stopped"),
    Step("Resume", lambda e, s: e.work(e.resume(s.run).id), "resume {run}",
         ("\r",), "before its next step"),
    Step("Allow", lambda e, s: e.work(e.answer(s.run, "once").id), "review allow {run}",
         (QUEUE, "y"), "HELD"),
    Step("List past runs", lambda e, s: e.ledger.summaries(limit=50), "ledger list",
         (LEDGER,), "Request"),
    Step("Search", lambda e, s: e.ledger.summaries(Filter(WORDS[3]), limit=50),
         f"ledger search {WORDS[3]}", (WORDS[3],), "run r00"),
    Step("Search in Japanese", lambda e, s: e.ledger.summaries(Filter("請求書"), limit=50),
         "ledger search 請求書", (ERASE, "請求書"), "No runs here"),
    Step("Export as JSON lines", lambda e, s: export(e.ledger, Filter(), "jsonl", io.StringIO()),
         "ledger export"),
    Step("Export as CSV", lambda e, s: export(e.ledger, Filter(), "csv", io.StringIO()),
         "ledger export --format csv"),
    Step("List schedules", lambda e, s: e.schedules.all(), "schedule list",
         (SCHEDULES,), "Schedule 1"),
    Step("Add a schedule",
         lambda e, s: e.schedules.add("Tidy.", s.workspace, Timing.guess("30d", None, time.time())),
         "schedule add Tidy. --every 30d", ("a", "Tidy.", "\r", "30d", "\r"), "Every 30d"),
    Step("Edit a schedule", lambda e, s: e.schedules.edit(1, task="Sweep."),
         "schedule edit 1 --task Sweep."),
    Step("Run a schedule", lambda e, s: e.work(e.schedules.run_now(1).id), "schedule run 1",
         ("r",), "◆ held"),
    Step("An idle worker's pass", command="worker --once"),
    Step("List cases", lambda e, s: e.ledger.cases.of(str(s.workspace)).latest(50), "learn list",
         (CASES,), "Lesson"),
    Step("Measure the judge on reviews", lambda e, s: reviewed(e), "lab reviews",
         (LAB,), "Your reviews"),
    Step("Draw a spot check", lambda e, s: unchecked(e),
         "lab spot-check", ("s",), "Was this answer"),
    Step("Report on a panel", lambda e, s: report_file(s.answers), "lab report {answers}",
         ("\x1b", "o", "\r"), "answers.jsonl", lambda s: s.answers.touch()),
    Step("Show the settings", keys=("\x1b", SETTINGS), shows="Dollars for a run"),
    Step("Check the set-up", lambda e, s: examined(e), "doctor"),
]  # fmt: skip


async def through_python(scene):
    async with Engine() as engine:
        for step in (step for step in STEPS if step.python):
            step.script(scene)
            started = time.perf_counter()
            if inspect.isawaitable(result := step.python(engine, scene)):
                await result
            yield step, time.perf_counter() - started


async def through_commands(scene):
    for step in (step for step in STEPS if step.command):
        step.script(scene)
        arguments, started = scene.filled(step.command).split(), time.perf_counter()
        done = scene.command(*arguments)
        assert done.returncode in (0, 3), (step.name, done.stderr)
        yield step, time.perf_counter() - started


async def through_workbench(scene):
    with Terminal([PROGRAM], cwd=scene.workspace) as terminal:
        terminal.read(2)
        for step in (step for step in STEPS if step.keys):
            step.script(scene)
            *first, last = (scene.filled(keys).encode() for keys in step.keys)
            for keys in first:
                terminal.type(keys)
                terminal.read(0.5)
            terminal.read(1.2)  # a decision is not taken from someone who has had no time to look
            shows = scene.filled(step.shows).encode()
            terminal.output, started = b"", time.perf_counter()
            terminal.type(last)
            assert terminal.read(30, shows), (step.name, terminal.output[-3000:])
            yield step, time.perf_counter() - started
            terminal.read(0.3)


INTERFACES = {"Workbench": through_workbench, "Command": through_commands, "Python": through_python}


async def measure(scene, times):
    for _ in range(ROUNDS):
        for interface, through in INTERFACES.items():
            async for step, seconds in through(scene):
                times[step.name][interface].append(seconds * 1000)


def main(names):
    times = {name: defaultdict(lambda: defaultdict(list)) for name in names}
    for name in names:
        with tempfile.TemporaryDirectory() as folder, ScriptedServer() as server:
            asyncio.run(measure(Scene(SIZES[name], Path(folder), server), times[name]))
    print(f"| ms, {' / '.join(names)} | {' | '.join(INTERFACES)} |\n|---|--:|--:|--:|")
    for step in STEPS:
        cells = (
            " / ".join(
                f"{statistics.median(taken):,.0f}"
                for name in names
                if (taken := times[name][step.name][interface])
            )
            for interface in INTERFACES
        )
        print(f"| {step.name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(sys.argv[1:] or list(SIZES))
