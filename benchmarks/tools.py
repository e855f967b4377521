"""The file tools beside their peers: `python -m benchmarks.tools [FOLDER]`.

FOLDER is searched as it is. The default is a copy of 14,000 files from this Python's libraries.
"""

import asyncio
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
from engine.base.home import Home
from engine.tools.finding import search_files
from engine.tools.tool import ToolContext
from engine.workspace.draft import Draft
from engine.workspace.protected import protected_paths

FILES = 14_000
ROUNDS = 5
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


async def timed(work):
    started = time.perf_counter()
    result = await work
    return time.perf_counter() - started, result


async def searching(folder, home):
    print("| Regex | Lines | search_files | ripgrep | Ratio |")
    for query in QUERIES:
        ours, theirs = [], []
        for _ in range(ROUNDS):
            context = ToolContext(Draft(folder, home.store("search"), protected_paths(home)))
            seconds, found = await timed(search_files.run(context, {"query": query, "regex": True}))
            ours.append(seconds)
            command = [RIPGREP, "--hidden", "--no-require-git", "-in", query, "."]
            peer = asyncio.to_thread(subprocess.run, command, cwd=folder, capture_output=True)
            seconds, printed = await timed(peer)
            theirs.append(seconds)
        lines = f"{found.text.count(chr(10))} / {printed.stdout.count(10)}"
        ours, theirs = median(ours) * 1000, median(theirs) * 1000
        print(f"| `{query}` | {lines} | {ours:.0f} ms | {theirs:.0f} ms | {ours / theirs:.1f} |")
    print(found.text.splitlines()[-1])


async def main():
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch).resolve()
        home = Home.at(scratch / "home")
        given = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else None
        await searching(given or copy_libraries(scratch / "libraries"), home)


if __name__ == "__main__":
    asyncio.run(main())
