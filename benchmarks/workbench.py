"""Streaming, a large ledger and idling, on a real terminal: python -m benchmarks.workbench"""

import asyncio
import json
import os
import random
import re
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
from benchmarks.peers import BARE_TEXTUAL
from benchmarks.support import PROGRAM, ROOT, Terminal, cpu_seconds, p95, resident_mb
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


def mixed_tokens():
    """Prose, code blocks and tables in turn, a word at a time."""
    rng, parts = random.Random(1), []

    def words(number):
        return " ".join(rng.choices(big_ledger.WORDS[:3000], k=number))

    while len(parts) < TOKENS:
        code = "".join(f'    total += cost("{words(2)}", {n})  # {words(3)}\n' for n in range(40))
        table = "".join(
            f"| `{words(1)}` | {words(rng.randint(2, 16))} | {n} |\n" for n in range(25)
        )
        text = (
            f"## {words(3)}\n\n{words(40)} **{words(3)}** {words(40)}.\n\n"
            f"```python\ndef f():\n{code}```\n\n| Name | Note | Owed |\n|---|---|--:|\n{table}\n"
        )
        parts += re.findall(r"\S+\s*", text)
    return parts


async def stream(write, waiting=None, a_second=TOKENS / SECONDS):
    """Feed tokens on time while watching how late the event loop is."""
    lags, waiting, sent = [], waiting or tokens(), 0
    total = int(a_second * SECONDS)

    async def watch():
        while True:
            before = time.perf_counter()
            await asyncio.sleep(0.005)
            lags.append(time.perf_counter() - before - 0.005)

    watcher, started, cpu = asyncio.create_task(watch()), time.perf_counter(), time.process_time()
    while sent < total:
        await asyncio.sleep(0.005)
        due = min(int((time.perf_counter() - started) * a_second), total)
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
            self.painted, self.painted_at = None, (time.perf_counter(), time.thread_time())

    async def timed(self, key, done=lambda: True):
        self.painted = done, (is_painted := asyncio.Event())
        started, busy_since = time.perf_counter(), time.thread_time()
        self.post_message(events.Key(key, key if len(key) == 1 else None))
        await asyncio.wait_for(is_painted.wait(), 30)
        taken = self.painted_at[0] - started
        self.busy_ms = (self.painted_at[1] - busy_since) * 1000  # other programs add nothing here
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


def keys_while_streaming(folder, a_second):
    """A key counts as painted once the task box has drawn its letter."""
    written = asyncio.Event()

    class Streaming(Model):
        async def complete(self, request, on_text):
            async def write(token):
                on_text(token)

            await stream(write, mixed_tokens(), a_second)
            written.set()
            await asyncio.Event().wait()

    async def opening(bench):
        run = await start_run(bench, bench.context, lambda: bench.engine.submit("Write.", folder))
        await bench.watch_run(run.id)
        box, drawn, times, busy, rng = bench.frame.task_box, [""], [], [], random.Random(3)
        render_line = box.render_line
        box.render_line = lambda y: (drawn.append(box.text), render_line(y))[1]
        while not written.is_set():
            key, text = ("backspace", "") if box.text else ("x", "x")
            times.append(await bench.timed(key, lambda text=text: drawn[-1] == text))
            busy.append(bench.busy_ms)
            await asyncio.sleep(rng.uniform(0, 0.1))
        return {
            "keys": len(times),
            "median ms": statistics.median(times),
            "p95 ms": p95(times),
            "CPU p95 ms": p95(busy),
        }

    return open_bench(folder, opening, Streaming())


def launch(folder, rounds=9):
    """Seconds to the first frame, in turn with a bare Textual app."""
    variables = {
        **os.environ,
        "GEODE_TUI_HOME": str(folder / "home"),
        "GEODE_TUI_MODEL": "compatible:none",
    }
    ours, bare, listed, our_cpu, bare_cpu = [], [], [], 0, 0
    for _ in range(rounds):
        with Terminal([sys.executable, "-c", BARE_TEXTUAL], cwd=folder) as terminal:
            assert terminal.read(30, b"palette")
            bare.append(time.perf_counter() - terminal.started)
            bare_cpu += cpu_seconds(terminal.process.pid)
        with Terminal([PROGRAM], cwd=folder, env=variables) as terminal:
            assert terminal.read(30, b"Threads")
            ours.append(time.perf_counter() - terminal.started)
            our_cpu += cpu_seconds(terminal.process.pid)
            assert terminal.read(30, "✓".encode())
            listed.append(time.perf_counter() - terminal.started)
    ours, bare, listed = map(statistics.median, (ours, bare, listed))
    print(
        f"Launch: {ours:.2f} s, {ours / bare:.2f} of bare Textual "
        f"({our_cpu / bare_cpu:.2f} in CPU time); threads listed at {listed:.2f} s"
    )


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
    await bench.timed("t", lambda: bool(browser().view.document.rows))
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
    "keys at 200": lambda folder: keys_while_streaming(folder, 200),
    "keys at 2000": lambda folder: keys_while_streaming(folder, 2000),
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
    for rate in (200, 2000):
        measure(f"Keys while {rate} words a second stream", f"keys at {rate}", folders["stream"])
    big_ledger.build(Home.at(folders["empty"] / "home"), folders["empty"], 0)
    big_ledger.build(
        Home.at(folders["large"] / "home"), folders["large"], 100_000, 1000, long_run=True
    )
    measure("A ledger of one run", "browse", folders["empty"])
    measure("100,000 runs, 1,000 held, one of 10,000 events", "browse", folders["large"])
    launch(folders["large"])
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
