"""Reading a long PDF, beside Poppler: `python -m benchmarks.documents PDF...`.

Each PDF's pages are repeated until there are 400. It needs `pdftotext`.
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import pypdfium2 as pdfium

from engine.base.home import Home
from engine.tools.documents import conversion
from engine.tools.finding import search_files
from engine.tools.reading import read_file
from engine.tools.tool import ToolContext
from engine.workspace.draft import Draft
from engine.workspace.protected import protected_paths

PAGES = 400
ROUNDS = 5


def lengthen(source, target):
    original, long = pdfium.PdfDocument(source), pdfium.PdfDocument.new()
    long.import_pages(original, list(islice(cycle(range(len(original))), PAGES)))
    long.save(target)


async def seconds(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def measure(context, file):
    peer = ["pdftotext", "-q", "-layout", file, file.parent.parent / "peer.txt"]
    ours, theirs = [], []
    for _ in range(ROUNDS):
        conversion._replies.clear()
        ours.append(await seconds(read_file.run(context, {"path": file.name})))
        theirs.append(await seconds(asyncio.to_thread(subprocess.run, peer, check=True)))
    searches = [await seconds(search_files.run(context, {"query": "zebra"})) for _ in range(2)]
    return median(ours), median(theirs), *searches


async def main(sources):
    print("| PDF | First result | pdftotext | Ratio | First search | Second |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        file = root / "workspace" / "long.pdf"
        file.parent.mkdir()
        protected = protected_paths(Home(root / "config", root / "data"))
        context = ToolContext(Draft(file.parent, root / "store", protected))
        for source in sources:
            lengthen(source, file)
            ours, theirs, first, second = await measure(context, file)
            print(
                f"| {Path(source).stem} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} "
                f"| {first:.1f} s | {second:.2f} s |"
            )


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or sys.exit(__doc__)))
