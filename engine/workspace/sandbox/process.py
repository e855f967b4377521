"""Running a command line under the supervisor, with bounded time and bounded output."""

import os
import re
import selectors
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import IO

from engine.base.errors import ToolError
from engine.base.text import byte_size, decode, shorten

SUPERVISOR = Path(__file__).with_name("supervisor.py")
KEPT_AT_EACH_END = 2_000_000
LONGEST_SECRET = 4096
CHUNK = 1 << 20
POLL = 0.05
GRACE = 5

# A sandbox fails with the same exit codes as a command does; this byte tells the two apart.
_ANNOUNCE = r'printf "\000"; exec "$0" -c "$1"'


@dataclass(frozen=True)
class CommandResult:
    """What a command printed, and how it ended."""

    output: str
    exit_code: int | None
    """None if the command was ended from outside."""
    timed_out: bool = False
    notes: tuple[str, ...] = ()
    """What the sandbox refused or will not keep, and what to do about it."""

    def with_notes(self, *notes: str) -> "CommandResult":
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))

    def as_failure(self, *notes: str) -> "CommandResult":
        """For a command that believes it did something which was not kept."""
        code = 1 if self.exit_code == 0 else self.exit_code
        return replace(self, exit_code=code).with_notes(*notes)


class CommandNotStarted(ToolError):
    """The command never began."""


class BoundedOutput:
    """A command's output. Of a long one, only the start and the end are kept."""

    def __init__(self) -> None:
        self.head, self.tail, self.size = bytearray(), bytearray(), 0

    def add(self, data: bytes) -> None:
        room = KEPT_AT_EACH_END - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[:-KEPT_AT_EACH_END]
        self.size += len(data)

    def text(self) -> str:
        if self.size <= 2 * KEPT_AT_EACH_END:
            return decode(bytes(self.head + self.tail))
        # A word that the cut went through goes too: half a secret would escape redaction.
        head, tail = _past_word(bytes(self.head[::-1]))[::-1], _past_word(bytes(self.tail))
        missing = byte_size(self.size - len(head) - len(tail))
        return f"{decode(head)}\n[… {missing} of output left out …]\n{decode(tail)}"


def _past_word(data: bytes) -> bytes:
    return re.sub(rb"\A\S{0,%d}" % LONGEST_SECRET, b"", data, count=1)


def run(
    sandbox: Sequence[str],
    command: str,
    *,
    folder: Path,
    environment: Mapping[str, str],
    stdin: IO[bytes],
    timeout: float,
    stop: Event,
    lock: int,
    on_output: Callable[[bytes], None],
) -> CommandResult:
    """Block until the command and all that it started have ended.

    `on_output` is called often, with what was printed since its last call.
    """
    shell = ["/bin/sh", "-c", _ANNOUNCE, shutil.which("bash") or "/bin/sh", command]
    lifeline, far_end = socket.socketpair()
    with lifeline:
        with far_end:
            passed = (far_end.fileno(), lock)
            supervisor = subprocess.Popen(
                [sys.executable, "-I", "-S", SUPERVISOR, *map(str, passed), *sandbox, *shell],
                cwd=folder,
                env=environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=passed,
                start_new_session=True,
            )
        assert supervisor.stdout
        with supervisor.stdout as pipe:
            output, finished = _watch(pipe.fileno(), lifeline, timeout, stop, on_output)
    if not finished:
        supervisor.kill()
    code = supervisor.wait()
    complaint, began, text = output.text().partition("\0")
    if not finished:
        return CommandResult(text, None, timed_out=not stop.is_set())
    if not began:
        raise CommandNotStarted(f"The command could not start: {shorten(complaint, 300)}")
    return CommandResult(text, code)


def _watch(
    pipe: int,
    lifeline: socket.socket,
    timeout: float,
    stop: Event,
    on_output: Callable[[bytes], None],
) -> tuple[BoundedOutput, bool]:
    """Read until the supervisor has gone, not until the pipe closes, which an orphan may hold."""
    output = BoundedOutput()
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        selector.register(lifeline, selectors.EVENT_READ)

        def has_gone(wait: float) -> bool:
            ready = [key.fileobj for key, _ in selector.select(wait)]
            data = os.read(pipe, CHUNK) if pipe in ready else b""
            if pipe in ready and not data:
                selector.unregister(pipe)
            output.add(data)
            on_output(data)
            return lifeline in ready

        deadline = time.monotonic() + timeout
        while not (finished := has_gone(POLL)):
            if stop.is_set() or time.monotonic() > deadline:
                lifeline.shutdown(socket.SHUT_WR)
                deadline = time.monotonic() + GRACE
                while not has_gone(POLL) and time.monotonic() < deadline:
                    pass
                break
        has_gone(0)  # one read takes all that a pipe can hold
    return output, finished
