"""Ties the writing of a run's files to its move in the ledger: both happen, or neither."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.base.errors import Conflict, GeodeError, Refused
from engine.base.files import explain, storing, write_private
from engine.base.home import Home
from engine.base.locks import Lock
from engine.ledger.ledger import Ledger
from engine.ledger.rows import build
from engine.records.events import Noted
from engine.records.runs import Run
from engine.workspace.apply import WorkspaceWriter
from engine.workspace.entries import Blobs, Change

PATIENCE = 60.0


class Transfers:
    """Applies and undoes runs' changes, all or nothing.

    A journal lists the changes, and a ledger row says that they are being written.

    The row goes in the same transaction as the run's move. So a row that outlives its process
    means the move never happened, and recovery puts the old files back.
    """

    def __init__(self, ledger: Ledger, home: Home) -> None:
        self._ledger = ledger
        self._home = home

    def apply(self, run: Run, changes: Iterable[Change], move: Callable[[], Run]) -> Run:
        changes = list(changes)
        return self._transfer(run, changes, move, undoing=False) if changes else move()

    def undo(self, run: Run, move: Callable[[], Run]) -> Run:
        if not run.changes:
            return move()
        changes = [change.reversed() for change in self._read_journal(run, undoing=False)]
        try:
            return self._transfer(run, changes, move, undoing=True)
        except Conflict as conflict:
            raise Conflict(conflict.paths, "it was delivered") from None

    async def unlocked(self, workspace: str) -> None:
        """Wait for others who write to a workspace or the ledger, without blocking the loop."""
        await self._lock(workspace).freed(PATIENCE)
        await self._ledger.unlocked()

    def recover(self) -> None:
        """Take back every transfer whose process died."""
        for run_id in self._ledger.transfers():
            # One that cannot be mended yet keeps its row, which blocks only its own workspace.
            with (
                suppress(GeodeError, OSError),
                self._alone_in(self._ledger.run(run_id).workspace, patience=0),
            ):
                pass

    def settle(self, run: Run) -> None:
        """Make sure that no half-written transfer of this run remains, or raise."""
        if run.id in self._ledger.transfers():
            with self._alone_in(run.workspace):
                pass

    def _transfer(
        self, run: Run, changes: list[Change], move: Callable[[], Run], *, undoing: bool
    ) -> Run:
        with self._alone_in(run.workspace):
            folder = self._folder(run)
            try:
                planned = folder.plan(changes)
                journal = json.dumps(planned, default=vars).encode()
                with storing(self._home.store(run.id)):
                    write_private(self._journal(run, undoing), journal, durable=True)
                self._ledger.begin_transfer(run.id, undoing=undoing)
                folder.write(planned)
                with self._ledger.transaction(durable=True):
                    self._ledger.end_transfer(run.id)
                    return move()
            except OSError as error:
                raise Refused(f"{_failure(error, run)} The files stay as they were.") from error
            finally:
                self._roll_back(run.workspace)

    def _lock(self, workspace: str) -> Lock:
        name = hashlib.sha256(os.fsencode(workspace)).hexdigest()[:16]
        return Lock(self._home.locks / f"workspace-{name}")

    @contextmanager
    def _alone_in(self, workspace: str, patience: float = PATIENCE) -> Iterator[None]:
        lock = self._lock(workspace)
        if not lock.acquire(patience):
            raise Refused(f"Another approval or undo is still writing to {workspace}.")
        try:
            self._roll_back(workspace)
            yield
        finally:
            lock.release()

    def _roll_back(self, workspace: str) -> None:
        for run_id, undoing in self._ledger.transfers().items():
            if (run := self._ledger.run(run_id)).workspace != workspace:
                continue
            try:
                edited = self._folder(run).restore(self._read_journal(run, undoing))
            except OSError as error:
                raise Refused(
                    f"Run {run.id} is half written. {_failure(error, run)} "
                    "Nothing is lost: the next command that can write there puts the files back."
                ) from error
            note = f"An unfinished {'undo' if undoing else 'delivery'} was taken back."
            if edited:
                note += f" Your edits stay in {', '.join(edited)!a}."
            with self._ledger.transaction(durable=True):
                self._ledger.end_transfer(run_id)
                self._ledger.record(run_id, Noted(note))

    def _folder(self, run: Run) -> WorkspaceWriter:
        return WorkspaceWriter(
            Path(run.workspace), Blobs(self._home.store(run.id) / "blobs"), run.id
        )

    def _journal(self, run: Run, undoing: bool) -> Path:
        return self._home.store(run.id) / ("undone.json" if undoing else "applied.json")

    def _read_journal(self, run: Run, undoing: bool) -> list[Change]:
        try:
            rows = json.loads(self._journal(run, undoing).read_bytes())
            return [build(Change, row) for row in rows]
        except (FileNotFoundError, ValueError):
            raise Refused(f"The stored files of run {run.id} are gone or damaged.") from None


def _failure(error: OSError, run: Run) -> str:
    """A failed copy or rename names two files, and either may be one of ours."""
    path = str(error.filename2 or error.filename or run.workspace)
    place = os.path.dirname(path) if path.endswith(f"{run.id}.tmp") else path
    return f"Cannot write {place}: {explain(error)}"
