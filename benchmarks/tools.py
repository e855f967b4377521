"""The file tools beside their peers: `python -m benchmarks.tools [FOLDER]`.

FOLDER is searched as it is. The default is a copy of 14,000 files from this Python's libraries.
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.support import ROOT
from engine import Engine, Home, Settings
from engine.scripted import ScriptedDecisions
from engine.tools.finding import search_files
from engine.tools.tool import ToolContext
from engine.workspace.draft import Draft
from engine.workspace.protected import protected_paths
from tests.server import Raw, ScriptedServer, call

FILES = 14_000
ROUNDS = 5
PAGE_SECONDS = 0.5
RIPGREP = str(Path(sys.executable).with_name("rg"))
QUERIES = (
    r"def \w+_timeout\(",
    r"\b[A-Z]{2}\d{9}\b",
    r"(TODO|FIXME).*(deadlock|race condition)",
    r"^class \w+Warning\(UserWarning\)",
    r"\w+\s*=\s*\w+_zebra",
)


def copy_libraries(folder):
    tops = [Path(sysconfig.get_path(name)) for name in ("purelib", "stdlib")]
    files = [(top, file) for top in tops for file in sorted(top.rglob("*")) if file.is_file()]
    files = [(top, file) for top, file in files if "__pycache__" not in file.parts]
    for number, (top, file) in enumerate(islice(cycle(files), FILES)):
        copy = folder / f"{top.name}-{number // len(files)}" / file.relative_to(top)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    shutil.copyfile(ROOT / ".gitignore", folder / ".gitignore")
    return folder


def cpu_seconds():
    return sum(os.times()[:4])  # ours and our finished children's


async def timed(work):
    """Its wall time and CPU time in ms, and its result."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    result = await work
    return ((time.perf_counter() - wall) * 1000, (cpu_seconds() - cpu) * 1000), result


def compared(ours, theirs):
    ours, theirs = median(ours), median(theirs)
    return f"{ours:,.0f} / {theirs:,.0f} ms ({ours / theirs:.2f}×)"


async def searching(folder, home):
    print("| Regex | Lines, ours / ripgrep's | Wall | CPU |")
    for query in QUERIES:
        ours, theirs = [], []
        for _ in range(ROUNDS):
            context = ToolContext(Draft(folder, home.store("search"), protected_paths(home)))
            times, found = await timed(search_files.run(context, {"query": query, "regex": True}))
            ours.append(times)
            command = [RIPGREP, "--hidden", "--no-require-git", "-in", query, "."]
            peer = asyncio.to_thread(subprocess.run, command, cwd=folder, capture_output=True)
            times, printed = await timed(peer)
            theirs.append(times)
        lines = f"{found.text.count(chr(10))} / {printed.stdout.count(10)}"
        wall, cpu = map(compared, zip(*ours, strict=True), zip(*theirs, strict=True))
        print(f"| `{query}` | {lines} | {wall} | {cpu} |")
    print(found.text.splitlines()[-1])


async def step_ms(engine, server, workspace, calls):
    """From the model's reply with the calls to the request with their results."""
    moments = []

    def at_once(reply):
        return lambda request: moments.append(time.perf_counter()) or reply

    server.chat(at_once(calls), at_once("Done."))
    urls = " ".join(json.loads(each.arguments).get("url", "") for each in calls)
    run = await engine.run(f"Read these. {urls}", workspace)
    assert run.status == "delivered", run.cause
    return (moments[1] - moments[0]) * 1000


async def five_at_once(engine, server, workspace):
    page = "<html><body><h1>Prices</h1>" + "<p>A kettle costs 30 euros.</p>" * 200
    for kind in ("plain", "html"):
        reply = Raw(body=page, headers={"Content-Type": f"text/{kind}"}, delay=PAGE_SECONDS)
        server.on(f"/{kind}", then=reply)
    for number in range(5):
        (workspace / f"{number}.txt").write_text("A kettle costs 30 euros.\n" * 200)
    kinds = {
        "fetches of text": [call("fetch_url", url=f"{server.url}/plain?{n}") for n in range(5)],
        "fetches of HTML": [call("fetch_url", url=f"{server.url}/html?{n}") for n in range(5)],
        "reads of 5 kB": [call("read_file", path=f"{n}.txt") for n in range(5)],
    }
    for kind, calls in kinds.items():
        five, one = [], []
        for _ in range(ROUNDS):
            five.append(await step_ms(engine, server, workspace, calls))
            one.append(await step_ms(engine, server, workspace, calls[:1]))
        print(f"| Five {kind} / one | {compared(five, one)} |")


async def in_a_run(workspace, home):
    workspace.mkdir()
    with ScriptedServer() as server:
        settings = Settings(model="compatible:m", base_url=f"{server.url}/v1", reflection="off")
        judge = ScriptedDecisions(["supported"] * 100).judge()
        async with Engine(settings, home=home, judge=judge) as engine:
            server.on("/", then="Hello.")
            server.chat(call("fetch_url", url=server.url), "Done.")
            run = await engine.run("Go.", workspace)
            if run.status == "waiting":
                await engine.work(engine.answer(run.id, "always").id)
            first = next(request for request in server.requests if request.body)
            print(f"| The first request | {len(first.body):,} bytes; OpenCode's is 31 kB |")
            await five_at_once(engine, server, workspace)


async def main():
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch).resolve()
        home = Home.at(scratch / "home")
        given = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else None
        await searching(given or copy_libraries(scratch / "libraries"), home)
        await in_a_run(scratch / "workspace", home)


if __name__ == "__main__":
    asyncio.run(main())
