"""Random work on a draft ends as the same work does on a plain folder."""

import random
import shutil
import subprocess
from contextlib import suppress

import pytest

from engine.base.errors import ToolError
from engine.tools.shell import run_command
from engine.workspace.apply import WorkspaceWriter
from engine.workspace.choices import Choices
from engine.workspace.proposal import Proposal
from tests.shell.support import entries, write

PATHS = ["a", "b", "a/a", "a/b", "b/a", "a/a/a", "a/a/b", "out", "out/a", "a/out", "a/out/b"]
STEPS = [
    "echo {n} >> {p}",
    "rm -rf {p}",
    "mkdir -p {p}",
    "rm -rf {p}; mkdir -p {p}",
    "rm -rf {p}; echo {n} > {p}",
    "rm -rf {p}; ln -s nowhere/{n} {p}",
    "test -e {q} || mv {p} {q}",
    "test -f {p} && chmod +x {p}",
    "touch -c {p}",
]
LISTING = "find . | sort; find . -type f | sort | xargs cat /dev/null"


def in_folder(folder, command):
    return subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("seed", range(3))
async def test_commands_and_file_tools_agree_with_a_plain_folder(
    make_shell, workspace, tmp_path, seed
):
    choose = random.Random(seed)
    write(workspace, dict.fromkeys(["a/a/a", "a/b", "a/out/b", "b", "out/a"], "0\n"))
    write(workspace, {".gitignore": "out/\n"})
    before, shell = entries(workspace), make_shell()
    plain = shutil.copytree(workspace, tmp_path / "plain")
    for n in range(10):
        steps = [
            step.format(n=n, p=choose.choice(PATHS), q=choose.choice(PATHS))
            for step in choose.choices(STEPS, k=3)
        ]
        command = f"{LISTING}; exec 2> /dev/null; {'; '.join(steps)}"
        done = await run_command(shell.context, command)
        assert done.output == in_folder(plain, command).stdout
        path = choose.choice(PATHS)
        with suppress(ToolError):
            if choose.random() < 0.5:
                shell.draft.write(path, b"tool\n")
                write(plain, {path: "tool\n"})
            else:
                shell.draft.remove(path)
                in_folder(plain, f"rm -r {path}")
        kinds = {path: entry.kind for path, entry in entries(plain).items()}
        assert dict(shell.draft.walk("", ignored=True)) == kinds
        shell = make_shell() if choose.random() < 0.3 else shell
    for name in shell.draft.byproducts():
        shell.draft.take(name)
    assert entries(workspace) == before
    plan = Proposal(shell.draft, shell.draft.changes, Choices()).plan()
    WorkspaceWriter(workspace, shell.draft.store, "test", plan).write()
    assert entries(workspace) == entries(plain)
