"""Installs the last commit as a user would, and uses it far from the checkout.

For each Python it installs a built wheel, and then a `git+file://` URL, into a fresh environment.
Each must run a task through review, approval and undo, and draw the demo in every theme. It needs
`uv`, and a package index for the dependencies.

    python -m checks.release [PYTHON ...]    # default: 3.11 3.13
"""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from benchmarks.support import ROOT, Terminal
from tests.rig import put, weights
from tests.server import ScriptedServer, call

# Run by the installed Python: the demo, with its stylesheet, in each theme.
THEMES_OF_THE_DEMO = """
import asyncio, pathlib, sys
import engine
from geode_tui.workbench.demo.tour import GuidedTour

async def tour():
    app = GuidedTour(pathlib.Path.cwd(), 0)
    async with app.run_test() as pilot:
        for app.theme in sys.argv[1:]:
            await pilot.pause()
            assert app.current_theme.background.lower() in app.export_screenshot().lower()

assert engine.__file__.startswith(sys.prefix)
asyncio.run(tour())
"""


def output(*command, codes=(0,), **options):
    done = subprocess.run(command, input="", capture_output=True, text=True, **options)
    assert done.returncode in codes and "Traceback" not in done.stderr, (command, done.stderr)
    return done.stdout


def isolated(folder, server):
    """An environment with no way to the checkout, the user's settings or a real service."""
    return {
        "PATH": os.defpath,
        "HOME": str(folder / "user"),
        "LANG": "C.UTF-8",
        "GEODE_TUI_HOME": str(folder / "home"),
        "GEODE_TUI_MODEL": "compatible:scripted",
        "GEODE_TUI_BASE_URL": f"{server.url}/v1",
        "OLLAMA_HOST": server.url,
    }


def do_a_task(program, server, place):
    notes = place["cwd"] / "notes.txt"
    put(place["cwd"], {notes.name: "The total is 41."})
    server.judge(then=weights("supported"))
    server.chat(
        call("read_file", path=notes.name),
        call("edit_file", path=notes.name, old="41", new="42"),
        "It said 41.",
    )
    run = json.loads(output(program, "run", "Correct it.", "--json", codes=(3,), **place))
    assert "+The total is 42." in output(program, "review", "show", run["id"], **place)
    assert notes.read_text() == "The total is 41."
    assert output(program, "review", "approve", run["id"], **place) == "It said 41.\n"
    assert notes.read_text() == "The total is 42."
    output(program, "review", "undo", run["id"], **place)
    assert notes.read_text() == "The total is 41."


def see_the_demo(program, place):
    with Terminal([program, "demo"], **place) as terminal:
        assert terminal.read(60, until=b"DEMO"), terminal.output
        assert terminal.read(60, until=b"Delivered"), terminal.output
    themes = [path.stem for path in (ROOT / "themes").glob("*.toml")]
    output(program.with_name("python"), "-c", THEMES_OF_THE_DEMO, *themes, **place)


def try_out(source, python, folder):
    program = folder / "venv/bin/geode-tui"
    output("uv", "venv", "--no-python-downloads", "--python", python, folder / "venv", cwd="/")
    output("uv", "pip", "install", "--python", program.with_name("python"), source, cwd="/")
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with ScriptedServer() as server:
        place = {"cwd": folder / "work", "env": isolated(folder, server) | {"TMPDIR": str(folder)}}
        do_a_task(program, server, place)
        assert version in output(program, "--version", **place)
        see_the_demo(program, place)
    return output(program.with_name("python"), "--version").strip()


def main(pythons):
    with tempfile.TemporaryDirectory(prefix="geode-release-") as name:
        scratch = Path(name).resolve()
        output("git", "clone", ROOT, scratch / "clone")
        output("uv", "build", "--out-dir", scratch, scratch / "clone")  # by way of the sdist
        sources = {"wheel": next(scratch.glob("*.whl")), "git URL": f"git+file://{scratch}/clone"}
        for python in pythons:
            for kind, source in sources.items():
                version = try_out(source, python, Path(tempfile.mkdtemp(dir=scratch)))
                print(f"{version}, from the {kind}: task, demo and themes work.", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["3.11", "3.13"])
