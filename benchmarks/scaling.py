"""Does ten times the input cost about ten times the work?

Each job gets ordinary and awkward inputs at two sizes. A figure is CPU time, the mean over at
least 0.15 s. The table shows ordinary input and the input that grew most; the exit code is 1 if
any grew more than `MOST_GROWTH` times.

    python -m benchmarks.scaling [PART OF A JOB'S NAME]
"""

import asyncio
import gc
import random
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from engine import Engine, Settings
from engine.base.errors import GeodeError
from engine.base.home import Home
from engine.base.redaction import Redactor
from engine.judging.claims import check_claims
from engine.judging.evidence import WorkToJudge, gather
from engine.ledger.ledger import Ledger
from engine.ledger.reader import Filter
from engine.records.observations import Observation
from engine.scripted import ScriptedDecisions, ScriptedModel, call
from engine.tools.editing import edited
from engine.tools.paging import page
from engine.tools.reading import LARGEST_FILE, read_bytes
from engine.workspace.diff import describe
from engine.workspace.draft import Draft
from geode_tui.views.markdown import MarkdownRenderer
from tests.rig import put

MOST_GROWTH = 20
SHORTEST_SAMPLE = 0.15
TOO_SHORT_TO_TELL = 0.02
RUNS = {
    "digits": "1234567890",
    "one figure": "7 ",
    "quotes": '"abc" "',
    "slashes": "a/",
    "`key=`": "api_key=",
    "spaces": " ",
    "empty lines": "\n",
    "CRLF lines": "a\r\n",
    "mixed line endings": "a\r\na\n",
    "table cells": "| `a` ",
}


def ordinary(size, seed=0):
    draw = random.Random(seed).randrange
    lines = (
        f'Invoice {draw(10**6)} in books/q{draw(10**5)}.csv says "paid by {draw(10**5)}" on '
        f"2024-{draw(1, 13):02}-{draw(1, 29):02}, for **{draw(10**5) / 100}** euros.\n"
        for _ in range(size // 70)
    )
    return "".join(lines)[: size - 1] + "\n"


def texts(size):
    yield "ordinary", ordinary(size)
    yield "one endless line", ordinary(size).replace("\n", " ")
    yield "secrets", "".join(f"password=hunter{n:07}x\n" for n in range(size // 24))
    for name, unit in RUNS.items():
        yield name, unit * (size // len(unit))


def seen(text):
    return [Observation(1, "read_file", "{}", text)]


def claims(text, scratch):
    """The answer and the evidence grow together, and the judge quotes for every statement."""
    work = WorkToJudge("Check.", text[: len(text) // 5], observations=seen(text))
    marks = [
        {"statement": number, "mark": "unshown", "observations": [1], "quote": text[-20:]}
        for number in range(1, 61)
    ]
    return lambda: check_claims(marks, gather(work, 10**9))


def evidence(text, scratch):
    return lambda: gather(WorkToJudge("Check.", ordinary(2000), observations=seen(text)), 30_000)


def diff(text, scratch):
    put(scratch / "files", {"a": text})
    lines = text.split("\n")
    lines[::10] = [f"{line}!" for line in lines[::10]]
    draft = Draft(scratch / "files", scratch / "store")
    draft.write("a", "\n".join(lines).encode())
    return lambda: describe(draft, Redactor())


def prose(text, scratch):
    return lambda: MarkdownRenderer().whole(f"{text}\n{text}")


def edit(text, scratch):
    """Every occurrence of the text's last character is replaced."""
    return lambda: edited(text.encode(), text[-1], text[-1] * 2, True, Redactor())


def edit_a_long_passage(text, scratch):
    """In text that repeats, the passage nearly matches everywhere."""
    whole = f"{text} end".encode()
    if Redactor().spans(text):
        return edit(text, scratch)  # a passage cannot start inside a secret
    return lambda: edited(whole, f"{text[-len(text) // 20 :]} end", "", False, Redactor())


def paging(text, scratch):
    return lambda: page(text, 24_000, line=text.count("\n") // 2 + 1)


def search(runs, scratch):
    ledger = Ledger(scratch / "ledger.db")
    with ledger.transaction():
        for n in range(runs):
            ledger.create(f"r{n}", ordinary(200, n), workspace="", model="", review="", options={})
    for name, query in {"ordinary": "invoice paid", "signs alone": "=/", "digits": "1 2 3"}.items():
        yield name, lambda query=query: ledger.summaries(Filter(query))


def many_files(files, scratch):
    """A whole task that moves a folder and searches it, with its approval and undo."""

    async def task(workspace):
        move = call("move_file", source="old", destination="new")
        model = ScriptedModel([move, call("search_files", query="no such words"), "Moved."])
        judge = ScriptedDecisions(["supported"]).judge()
        settings, home = Settings(reflection="off"), Home.at(scratch / "home")
        async with Engine(settings, home=home, model=model, judge=judge) as engine:
            run = await engine.run("Move it.", workspace)
            engine.reviews.undo(engine.reviews.approve(run.id).id)

    for name, spread in {"ordinary": 20, "one folder each": 1}.items():
        put(scratch / name, {f"old/{n // spread}/{n}.txt": ordinary(99, n) for n in range(files)})
        yield name, lambda name=name: asyncio.run(task(scratch / name))


def on_texts(job):
    return lambda size, scratch: (
        (name, job(text, scratch / str(number))) for number, (name, text) in enumerate(texts(size))
    )


JOBS = {
    "Redaction": (on_texts(lambda text, _: lambda: Redactor()(text)), 100_000, "characters"),
    "Cutting statements and checking quotations": (on_texts(claims), 50_000, "characters"),
    "Evidence selection": (on_texts(evidence), 150_000, "characters"),
    "Diff": (on_texts(diff), 100_000, "characters"),
    "Prose rendering": (on_texts(prose), 10_000, "characters"),
    "`edit_file`": (on_texts(edit), 50_000, "characters"),
    "`edit_file`, a long passage": (on_texts(edit_a_long_passage), 50_000, "characters"),
    "Paging": (on_texts(paging), 500_000, "characters"),
    "Ledger search": (search, 2_000, "runs"),
    "Run, approve and undo": (many_files, 100, "files"),
}


def cpu_seconds(work):
    """Quick work is repeated, since some systems count CPU time in steps of 10 ms."""
    gc.collect()
    started, times = time.process_time(), 0
    while (spent := time.process_time() - started) < SHORTEST_SAMPLE:
        work()
        times += 1
    return spent / times


def measure(job, size):
    with tempfile.TemporaryDirectory() as scratch:
        return {name: cpu_seconds(work) for name, work in job(size, Path(scratch).resolve())}


def refusals(scratch):
    """The CPU time to refuse input that is ten times its limit."""
    (scratch / "files").mkdir()
    for name in ("huge.txt", "AGENTS.md"):
        with open(scratch / "files" / name, "wb") as sparse:
            sparse.truncate(LARGEST_FILE * 10)
    judge, task = ScriptedDecisions([]).judge(), ordinary(2_000_000)
    engine = Engine(Settings(), home=Home.at(scratch / "home"), model=ScriptedModel(), judge=judge)
    attempts = {
        "a task": lambda: engine.queue.clean_message(task),
        "a file": lambda: read_bytes(Draft(scratch / "files", scratch / "store"), "huge.txt"),
        "AGENTS.md": lambda: engine.submit("Go.", scratch / "files"),
    }
    for name, attempt in attempts.items():
        yield f"{name} in {cpu_seconds(partial(refused, attempt)) * 1000:.2f} ms"


def refused(attempt):
    with suppress(GeodeError):
        attempt()
        sys.exit("Input past a limit was not refused.")


def main(only=""):
    print("| Job | Larger size | Ordinary input | Growth | Steepest input | Its time | Growth |")
    print("|---|---|---|---|---|---|---|")
    too_steep = False
    for title, (job, size, unit) in JOBS.items():
        if only.lower() in title.lower():
            small, large = measure(job, size), measure(job, size * 10)
            growth = {name: large[name] / small[name] for name in small}
            telling = [name for name in growth if large[name] > TOO_SHORT_TO_TELL]
            worst = max(telling or growth, key=growth.__getitem__)
            too_steep |= bool(telling) and growth[worst] > MOST_GROWTH
            usual, steepest = (
                f"{large[name] * 1000:,.0f} ms | {growth[name]:.0f}×"
                for name in ("ordinary", worst)
            )
            print(
                f"| {title} | {size * 10:,} {unit} | {usual} | {worst} | {steepest} |", flush=True
            )
    with tempfile.TemporaryDirectory() as scratch:
        print(f"\nRefused past its limit: {', '.join(refusals(Path(scratch).resolve()))}.")
    return int(too_steep)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
