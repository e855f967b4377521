"""A child process that runs a job of `child_script.py`, and never outlives this process."""

import asyncio
import json
import os
import re
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from engine.adapters.wire import Json, object_at, parse
from engine.base.errors import UsageError
from engine.base.text import decode

_SCRIPT = Path(__file__).with_name("child_script.py")
_WITHHELD = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|^GEODE_TUI_|^LLAMA_ARG_", re.IGNORECASE)


def is_installed() -> bool:
    return all(map(find_spec, ("xllamacpp", "huggingface_hub")))


def require_extra() -> None:
    if not is_installed():
        raise UsageError(
            "The embedded model needs the extra `local`. Install geode-tui[local] in its place."
        )


class ChildProcess:
    """A running job of `child_script.py`, which sends back reports as lines of JSON."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._log = b""
        self._listener = asyncio.create_task(self._keep_log())

    @classmethod
    async def start(cls, job: Json, **variables: str) -> "ChildProcess":
        """The job may hold a key, so it goes through a pipe: anyone can read a command line."""
        environment = {name: v for name, v in os.environ.items() if not _WITHHELD.search(name)}
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            _SCRIPT,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            cwd="/",  # so that not even PYTHONPATH=. imports from the user's folder
            env=environment | variables,
            start_new_session=True,  # out of reach of the terminal and its Ctrl+C
        )
        assert process.stdin
        process.stdin.write(json.dumps(job).encode() + b"\n")
        return cls(process)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.returncode is None

    @property
    def log(self) -> str:
        """The start of what it printed, where the first cause of a failure is."""
        return decode(self._log)

    async def report(self) -> Json:
        """The next report, which has `error` if the job failed or the process died."""
        assert self._process.stdout
        report = object_at(parse(decode(await self._process.stdout.readline())))
        if not report or "error" in report:
            await asyncio.shield(self._listener)
        return report or {"error": f"the process ended with code {await self._process.wait()}"}

    async def stop(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()
        await self._listener

    async def _keep_log(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(4096):
            self._log = (self._log + chunk)[:4096]
