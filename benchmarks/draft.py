"""What a large move costs, and how soon a large draft can be shown.

python -m benchmarks.draft
"""

import asyncio
import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

from engine import tool
from engine.base.home import Home
from engine.scripted import call
from engine.tools.tool import ToolContext
from engine.workspace.entries import Change, Entry, glance
from geode_tui.gc_tuning import tune_for_staying_open
from tests.rig import Rig, put

REPEATS = 5
SCREEN = 50


def rig_in(folder, steps, **options):
    return Rig(Home.at(folder / "home"), folder / "workspace", steps, **options)


async def move_and_approve(folder, files, size):
    """The files are sparse: they take no room, but would take as long to read."""
    put(folder / "workspace", {f"data/{n // 100}/{n}": "" for n in range(files)})
    for file in (folder / "workspace").glob("data/*/*"):
        with file.open("wb") as opened:
            opened.truncate(size // files)
    rig = rig_in(folder, [call("move_file", source="data", destination="archive"), "Moved."])
    async with rig.engine:
        started = time.perf_counter()
        rig.reviews.approve((await rig.run()).id)
        return time.perf_counter() - started


async def first_screen(folder, old, new):
    """From having the run to having a screen of its file list and of its first diff."""

    @tool
    async def rewrite(context: ToolContext) -> str:
        draft = context.draft
        draft.record(
            Change(path, glance(draft.root / path), Entry("file", draft.blobs.add(data), 0o644))
            for path, data in new.items()
        )
        return "Rewritten."

    put(folder / "workspace", {"README": "", **old})
    rig = rig_in(folder, [call("rewrite"), "Done."], tools=[rewrite])
    async with rig.engine:
        run, times = await rig.run(), []
        for _ in range(REPEATS):
            started = time.process_time()
            files = rig.reviews.look(run).files
            listing = [(one.path, one.action, one.is_left_out) for one in files[:SCREEN]]
            lines = (line for hunk in files[0].hunks for line in files[0].lines(hunk))
            assert listing and list(islice(lines, SCREEN))
            times.append(time.process_time() - started)
        return statistics.median(times)


def numbered(lines, changed_every=0):
    return "".join(
        f"value_{n} = {n + 1 if changed_every and n % changed_every == 0 else n}\n"
        for n in range(lines)
    ).encode()


def measure(work, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(work(Path(folder).resolve(), *arguments))


def main():
    tune_for_staying_open()
    pairs = [[measure(move_and_approve, 1000, size) for size in (0, 10**9)] for _ in range(REPEATS)]
    empty, full = map(statistics.median, zip(*pairs, strict=True))
    print(f"Move and approve 1,000 files: empty {empty:.3f} s, 1 GB {full:.3f} s")
    many = [f"src/{n // 100}/{n}.py" for n in range(5000)]
    drafts = {
        "5,000 files": [dict.fromkeys(many, numbered(20, every)) for every in (0, 10)],
        "100,000 new lines": [{}, {"a.py": numbered(100_000)}],
        "100,000 lines, 1,000 hunks": [{"a.py": numbered(100_000, every)} for every in (0, 100)],
        "50,000 lines, all changed": [{"a.py": numbered(50_000, every)} for every in (0, 1)],
    }
    for name, (old, new) in drafts.items():
        print(f"First screen of {name}: {measure(first_screen, old, new) * 1000:.0f} ms of CPU")


if __name__ == "__main__":
    main()
