"""Hands a scheduled run's result on: to a file, to a command, or as a notice that it needs you."""

import asyncio
import os
import signal
import tempfile
from contextlib import suppress
from datetime import datetime

from engine.base.errors import GeodeError, Refused
from engine.base.locks import Lock
from engine.base.text import decode, printable, shorten
from engine.config.providers import key_variables
from engine.records.events import Noted
from engine.records.runs import Run
from engine.records.schedules import Handoff
from engine.records.verdicts import NOT_DONE_LABELS
from engine.runtime.run_queue import RunQueue

COMMAND_SECONDS = 60.0
_OUR_KEYS = {
    *key_variables().values(),
    "TAVILY_API_KEY",
    "GEODE_TUI_API_KEY",
    "GEODE_TUI_JEV_API_KEY",
}


class Handoffs:
    """Sends scheduled runs' results and notices to where their schedules say.

    Each is tried once. One that failed, or was cut short, waits for a person to repeat it.
    """

    def __init__(self, queue: RunQueue) -> None:
        self._queue = queue
        self._table = queue.ledger.handoffs

    def pending(self) -> list[Handoff]:
        return self._table.unfinished()

    def failed(self, schedule_id: int | None = None) -> list[Handoff]:
        return self._table.failed(schedule_id)

    async def send_pending(self, run_id: str | None = None) -> None:
        for handoff in self.pending():
            lock = Lock(self._queue.home.locks / f"handoff-{handoff.id}")
            if run_id in (None, handoff.run_id) and lock.acquire():
                try:
                    await self._send(handoff.id)
                finally:
                    lock.release()

    async def repeat(self, run_id: str) -> None:
        run = self._queue.ledger.run(run_id)
        await self._queue.ledger.unlocked()
        with self._queue.ledger.transaction():
            if not (failed := [handoff for handoff in self.failed() if handoff.run_id == run.id]):
                raise Refused(f"Run {run.id} has no failed delivery.")
            for handoff in failed:
                self._table.set_state(handoff, "pending")
        await self.send_pending(run.id)
        if problems := [handoff.problem for handoff in self.failed() if handoff.run_id == run.id]:
            raise Refused(" ".join(problems))

    async def _send(self, handoff_id: int) -> None:
        for handoff in self._table.unfinished(handoff_id):
            if handoff.state == "sending":
                await self._finish(
                    handoff, "geode-tui stopped part of the way, so it may have arrived"
                )
                continue
            await self._queue.ledger.unlocked()
            with self._queue.ledger.transaction(durable=True):
                self._table.set_state(handoff, "sending")
            try:
                await _perform(handoff, self._queue.ledger.run(handoff.run_id))
            except (GeodeError, OSError) as error:
                await self._finish(handoff, str(error))
            else:
                await self._finish(handoff, "")

    async def _finish(self, handoff: Handoff, cause: str) -> None:
        ledger = self._queue.ledger
        what = "The notice" if handoff.kind == "notice" else "Delivery"
        problem = cause and shorten(
            self._queue.redact(f"{what} to {handoff.target} failed: {cause}"), 600
        )
        await ledger.unlocked()
        with ledger.transaction(durable=True):
            self._table.set_state(handoff, "failed" if problem else "done", problem)
            ledger.record(handoff.run_id, Noted(problem or f"{what} went to {handoff.target}."))
            if problem:
                ledger.set_unread(handoff.run_id, True)


async def _perform(handoff: Handoff, run: Run) -> None:
    if handoff.kind == "notice":
        # Not even the cause, which may quote the answer.
        notice = f"Run {run.id} of schedule {run.schedule_id} is {run.status}."
        await _pipe_to(handoff.target, f"{notice} See: geode-tui review show {run.id}\n", run)
        return
    text = printable(run.text).rstrip("\n") + "\n"
    if run.not_done:
        text = f"[{NOT_DONE_LABELS[run.not_done]}]\n{text}"
    if handoff.kind == "command":
        await _pipe_to(handoff.target, text, run)
        return
    title = f"{datetime.fromtimestamp(run.created_at):%Y-%m-%d %H:%M} {shorten(run.request, 80)}"
    with open(handoff.target, "ab") as file:
        file.write((b"\n" if file.tell() else b"") + f"## {printable(title)}\n\n{text}".encode())


async def _pipe_to(command: str, text: str, run: Run) -> None:
    environment = {name: value for name, value in os.environ.items() if name not in _OUR_KEYS}
    # Files, not pipes, so that a child which the command leaves behind cannot keep us waiting.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(text.encode())
        given.seek(0)
        process = await asyncio.create_subprocess_shell(
            command,
            stdin=given,
            stdout=output,
            stderr=output,
            cwd=run.workspace,
            env=environment | {"GEODE_RUN_ID": run.id},
            start_new_session=True,
        )
        try:
            code = await asyncio.wait_for(process.wait(), COMMAND_SECONDS)
        except TimeoutError:
            raise Refused(f"it did not finish within {COMMAND_SECONDS:g} s") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        if code:
            output.seek(0)
            raise Refused(f"exit code {code}. {decode(output.read(10_000))}")
