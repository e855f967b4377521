import asyncio
import fcntl
import os
import subprocess

import pytest

from engine.tools.shell import run_shell
from engine.workspace.choices import Choices
from engine.workspace.diff import describe
from engine.workspace.entries import inspect
from engine.workspace.proposal import Proposal
from engine.workspace.sandbox.detection import detect
from engine.workspace.wrap_up import wrap_up

MODES = {"overlay": "auto", "copy": "copy", "ask": "ask"}


def only(*modes):
    return pytest.mark.parametrize("mode", modes)


sandboxed = only("overlay", "copy")


def require_mode(mode):
    if mode != "ask" and not detect().available:
        pytest.skip("there is no sandbox here")
    if mode == "overlay" and not detect().overlays:
        pytest.skip("there are no overlay mounts here")


class Shell:
    """Calls tools as a model does, for a user who allows everything."""

    def __init__(self, context):
        self.context, self.draft, self.asked = context, context.draft, []
        context.require = self.asked.append

    async def call(self, tool, **arguments):
        return await tool.run(self.context, arguments)

    async def run(self, command, **arguments):
        return await self.call(run_shell, command=command, **arguments)

    async def output(self, command, **arguments):
        result = await self.run(command, **arguments)
        assert not result.failed, result.text
        return result.text.removesuffix("[Exit code 0]").partition("[Sandbox: ")[0].strip()

    async def paused_in(self, command):
        """Start a command, and return its task once it has reached `pause`."""
        pause = 'pause() { touch "$TMPDIR/paused"; until [ -e "$TMPDIR/go" ]; do sleep .01; done; }'
        task = asyncio.create_task(self.run(f"{pause}; {command}"))
        await until(lambda: (self.tmp / "paused").exists() or task.done())
        return task

    async def resume(self, task):
        (self.tmp / "go").touch()
        return await task

    @property
    def tmp(self):
        return self.draft.store / "stage/tmp"

    def text(self, path):
        return self.draft.source(path).read_text()

    def before(self, path):
        return self.draft.blobs.path(self.draft.changes[path].before.content).read_text()

    def conflicts(self):
        proposal = Proposal(self.draft, self.draft.changes, Choices())
        return sorted(proposal.conflicts())

    def shown(self):
        """Each change as a reviewer's file list has it."""
        wrap_up(self.draft)
        return [
            " ".join(filter(None, [change.action, change.moved_from, change.path]))
            for change in describe(self.draft, self.context.redact)
        ]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


def is_locked(file):
    with file.open() as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def entries(root):
    return {
        os.path.relpath(path := os.path.join(folder, name), root): inspect(root / path)
        for folder, folders, files in os.walk(root)
        for name in folders + files
    }


def git(folder, *arguments):
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit_all(folder):
    git(folder, "init")
    git(folder, "add", "--force", ".")
    git(folder, "commit", "-m", "First")
