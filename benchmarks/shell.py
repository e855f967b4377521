"""What a shell command costs on a workspace of 50,000 files: `python -m benchmarks.shell`."""

import asyncio
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from engine.base.home import Home
from engine.config.settings import Settings
from engine.tools.shell import run_command
from engine.tools.tool import ToolContext
from engine.workspace.draft import Draft
from engine.workspace.protected import protected_paths
from engine.workspace.sandbox import probe

FOLDERS, FILES_IN_EACH = 2500, 20
ROUNDS, LATER_COMMANDS = 5, 5
COMMAND = "echo line >> package0/module0/file0.py"

times: dict[str, list[float]] = defaultdict(list)


def make_workspace(root: Path) -> None:
    """Files of 1 kB, none of them ignored, so that every one has to be watched."""
    for number in range(FOLDERS):
        folder = root / f"package{number // 50}/module{number % 50}"
        folder.mkdir(parents=True)
        for file in range(FILES_IN_EACH):
            (folder / f"file{file}.py").write_text("x = 1\n" * 170)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)


def walk(root: Path) -> None:
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            os.lstat(os.path.join(folder, name))


def measure(name: str, function, *arguments, **options) -> None:
    start = time.perf_counter()
    function(*arguments, **options)
    times[name].append(time.perf_counter() - start)


def run(context: ToolContext) -> None:
    assert asyncio.run(run_command(context, COMMAND)).exit_code == 0


def measure_round(root: Path, scratch: Path) -> None:
    """Baselines and modes take turns, so that a busy machine slows them alike."""
    os.sync()
    measure("cp -a", subprocess.run, ["cp", "-a", root, scratch / "copy"], check=True)
    measure("the bare command", subprocess.run, ["bash", "-c", COMMAND], cwd=scratch / "copy")
    home = Home.at(scratch / "home")
    for setting in ("auto", "copy", "ask"):
        draft = Draft(root, home.store(setting), protected_paths(home))
        context = ToolContext(draft, Settings(sandbox=setting), require=lambda _: None)
        os.sync()
        measure(f"{setting}: first command", run, context)
        for _ in range(LATER_COMMANDS):
            measure(f"{setting}: later command", run, context)
            measure("stat walk, os.walk", walk, root)
            measure("stat walk, find", subprocess.run, ["find", root, "-size", "+1000"])
        assert len(draft.changes) == 1


def main() -> None:
    print(f"auto is {asyncio.run(probe('auto')).summary}")
    # Nothing is deleted until the end, since ext4 is slow to reuse the inodes of fresh deletions.
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        make_workspace(top / "workspace")
        for number in range(ROUNDS):
            (scratch := top / str(number)).mkdir()
            measure_round(top / "workspace", scratch)
    for name, seconds in sorted(times.items()):
        low, middle, high = (1000 * pick(seconds) for pick in (min, median, max))
        print(f"{name:22} median {middle:6.0f} ms   ({low:.0f} to {high:.0f})")


if __name__ == "__main__":
    main()
