"""Streaming, a large ledger and idling, on a real terminal: python -m benchmarks.workbench"""

import asyncio
import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from textual import events
from textual.app import App
from textual.containers import VerticalScroll
from textual.widgets import Markdown

from benchmarks import big_ledger
from benchmarks.support import ROOT, Terminal, cpu_seconds, p95, resident_mb
from engine import Engine, Home, Model, Reply, Settings
from engine.scripted import ScriptedDecisions
from geode_tui import gc_tuning
from geode_tui.workbench.app import Workbench
from geode_tui.workbench.starting import start_run

TOKENS, SECONDS = 20_000, 10


def tokens():
    rng = random.Random(1)
    endings = [" "] * 40 + ["** ", ".\n\n", ".\n- ", ".\n\n## "]
    return [
        ("**" if (end := rng.choice(endings)) == "** " else "") + rng.choice(big_ledger.WORDS) + end
        for _ in range(TOKENS)
    ]


async def stream(write):
    """Feed tokens on time while watching how late the event loop is."""
    lags, waiting, sent = [], tokens(), 0

    async def watch():
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.005)
            lags.append(time.perf_counter() - before - 0.005)

    watcher, started, cpu = asyncio.create_task(watch()), time.perf_counter(), time.process_time()
    while sent < TOKENS:
        await asyncio.sleep(0.005)
        due = min(int((time.perf_counter() - started) / SECONDS * TOKENS), TOKENS)
        for token in waiting[sent:due]:
            await write(token)
        sent = due
    watcher.cancel()
    return {"CPU s": time.process_time() - cpu, "lag p95 ms": p95(lags) * 1000}


class MarkdownPeer(App):
    def compose(self):
        yield VerticalScroll(Markdown())

    async def on_mount(self):
        self.query_one(VerticalScroll).anchor()
        self.run_worker(self.measure())

    async def measure(self):
        self.exit(await stream(Markdown.get_stream(self.query_one(Markdown)).write))


class Measured(Workbench):
    """Times a key from its arrival to the first paint that shows its whole effect."""

    painted = None

    def post_display_hook(self):
        if self.painted and self.painted[0]():
            self.painted[1].set()

    async def timed(self, key, done=lambda: True):
        self.painted, started = (done, asyncio.Event()), time.perf_counter()
        self.post_message(events.Key(key, key if len(key) == 1 else None))
        await asyncio.wait_for(self.painted[1].wait(), 30)
        taken = time.perf_counter() - started
        await asyncio.sleep(0.06)
        return taken * 1000


def open_bench(folder, opening, model=None):
    home, judge = Home.at(folder / "home"), ScriptedDecisions(["supported"]).judge()
    settings = Settings(model="compatible:none", base_url="http://127.0.0.1:1/v1")

    async def measure(context, bench):
        await asyncio.sleep(0.5)
        bench.exit(await opening(bench))

    app = Measured(
        folder, home, lambda: Engine(settings, home=home, model=model, judge=judge), opening=measure
    )
    app.report_fault = lambda error: app.exit({"error": repr(error)})
    return app.run()


def our_stream(folder):
    result = []

    class Streaming(Model):
        async def complete(self, request, on_text):
            async def write(token):
                on_text(token)

            result.append(await stream(write))
            return Reply("Done.")

    async def opening(bench):
        run = await start_run(bench, bench.context, lambda: bench.engine.submit("Write.", folder))
        await bench.watch_run(run.id)
        await bench.engine.rest(run.id)
        return result[0]

    return open_bench(folder, opening, Streaming())


async def browse(bench):
    times = {name: [] for name in ("open", "page", "search", "filter", "scroll", "type", "queue")}
    rng = random.Random(2)

    def browser():
        return bench.frame.pages[bench.frame.page].browser

    def shown():
        return bench.frame.page != "loop" and browser().run_detail is not None

    async def query(kind, text):
        """Times the last key of a query."""
        bench.focused.value = text[:-1]
        await asyncio.sleep(0.1)
        before = browser().list.runs
        done = lambda: browser().list.runs is not before  # noqa: E731
        hook = asyncio.get_running_loop().call_later(0.25, bench.refresh)
        times[kind].append(await bench.timed(text[-1], done))
        hook.cancel()

    first_open = await bench.timed("ctrl+l", shown)
    await bench.timed("down")
    await bench.timed("t")
    for key in ["space", "b"] * 20 if browser().view.document.max_scroll_y else ["tab"] * 40:
        times["scroll"].append(await bench.timed(key))
    memory = resident_mb(os.getpid())
    await bench.timed("t")
    for _ in range(min(150, len(browser().list.runs) * 3 - 3) if browser().list.has_more else 0):
        was = browser().list.current
        times["page"].append(
            await bench.timed("j", lambda was=was: browser().list.current != was and shown())
        )
    for _ in range(30):
        await bench.timed("ctrl+t")
        times["type"].append(await bench.timed("x"))
        times["open"].append(await bench.timed("ctrl+l", shown))
    for _ in range(60):
        picks = [
            big_ledger.WORDS[int(30_000 ** rng.random()) - 1] for _ in range(rng.randint(1, 3))
        ]
        await query("search", " ".join(picks)[: rng.randint(2, 30)].strip())
    filters = [
        "status:held",
        "status:failed",
        "verdict:contradicted",
        "judge:jev",
        "until:300d",
        "since:1d",
        "workspace:nowhere",
    ]
    for text in filters * 4:
        await query("filter", f"{rng.choice(['', big_ledger.WORDS[rng.randrange(50)]])} {text}")
    if bench.engine.ledger.count(["held"]):
        await bench.timed("ctrl+r", shown)
        times["queue"] = [await bench.timed("j") for _ in range(80)]
    figures = {f"{name} p95 ms": p95(taken) for name, taken in times.items() if taken}
    keys = statistics.median(times["type"] + times["scroll"])
    return figures | {"key median ms": keys, "first open ms": first_open, "memory MB": memory}


PARTS = {
    "Markdown.get_stream": lambda folder: MarkdownPeer().run(),
    "workbench stream": our_stream,
    "browse": lambda folder: open_bench(folder, browse),
}


def measure(title, part, folder):
    with Terminal(
        [sys.executable, "-m", "benchmarks.workbench", part, folder], cwd=ROOT
    ) as terminal:
        terminal.read(600)
    result = folder / "result.json"
    if not (figures := result.exists() and json.loads(result.read_text())):
        sys.exit(terminal.output[-6000:].decode(errors="replace"))
    rounded = {k: round(v, 1) if isinstance(v, float) else v for k, v in figures.items()}
    print(f"{title}: {rounded}", flush=True)


def idle(folder):
    variables = {
        **os.environ,
        "GEODE_TUI_HOME": str(folder / "home"),
        "GEODE_TUI_MODEL": "compatible:none",
    }
    with Terminal([sys.executable, "-m", "geode_tui"], cwd=folder, env=variables) as terminal:
        terminal.read(4)
        before = cpu_seconds(terminal.process.pid)
        terminal.read(20)
        return (cpu_seconds(terminal.process.pid) - before) / 20


def main(scratch):
    folders = {name: scratch / name for name in ("peer", "stream", "empty", "large")}
    for folder in folders.values():
        folder.mkdir()
    measure("Markdown.get_stream", "Markdown.get_stream", folders["peer"])
    measure("The workbench's stream", "workbench stream", folders["stream"])
    big_ledger.build(Home.at(folders["empty"] / "home"), folders["empty"], 0)
    big_ledger.build(
        Home.at(folders["large"] / "home"), folders["large"], 100_000, 1000, long_run=True
    )
    measure("A ledger of one run", "browse", folders["empty"])
    measure("100,000 runs, 1,000 held, one of 10,000 events", "browse", folders["large"])
    print(f"Idle on the large ledger: {idle(folders['large']):.2%} of a core")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        gc_tuning.tune_for_staying_open()
        Path(sys.argv[2], "result.json").write_text(
            json.dumps(PARTS[sys.argv[1]](Path(sys.argv[2])))
        )
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
