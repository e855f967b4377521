"""Ties the writing of a run's files to its move in the ledger: both happen, or neither."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.base.errors import Conflict, GeodeError, Refused
from engine.base.files import explain
from engine.base.home import Home
from engine.base.locks import Lock
from engine.ledger.ledger import Ledger
from engine.records.events import Noted
from engine.records.runs import Run
from engine.workspace.apply import WorkspaceWriter
from engine.workspace.entries import Blobs
from engine.workspace.journal import Journal
from engine.workspace.reconcile import Reconciler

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

    def apply(self, run: Run, plan: Callable[[], Journal], move: Callable[[Journal], Run]) -> Run:
        """`plan` is called once no other approval or undo can write to the workspace."""
        return self._transfer(run, plan, move, undoing=False)

    def undo(self, run: Run, move: Callable[[Journal], Run]) -> Run:
        if not run.changes and not run.git_commit:
            return move(Journal())
        try:
            return self._transfer(run, lambda: self._plan_undo(run), move, undoing=True)
        except Conflict as conflict:
            raise Conflict(conflict.reasons, "it was delivered") from None

    def _plan_undo(self, run: Run) -> Journal:
        """The approval in reverse, merged with what the user has changed since."""
        store = self._home.store(run.id)
        applied = Journal.load(store, undoing=False)
        steps = [one.reversed() for one in applied.files]
        reconciler = Reconciler(Path(run.workspace), Blobs(store / "blobs"), steps)
        outcomes = [(one.old or one.path, reconciler.outcome(one)) for one in steps]
        if conflicts := {path: outcome.conflict for path, outcome in outcomes if outcome.conflict}:
            raise Conflict(conflicts)
        made = (outcome.transition for _, outcome in outcomes)
        git = applied.git.undoing() if applied.git else None
        return Journal(tuple(one for one in made if one and not one.is_idle), git)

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
        self,
        run: Run,
        plan: Callable[[], Journal],
        move: Callable[[Journal], Run],
        *,
        undoing: bool,
    ) -> Run:
        with self._alone_in(run.workspace):
            try:
                journal = plan()
                writer = self._writer(run, journal)
                writer.prepare()
                journal.save(self._home.store(run.id), undoing=undoing)
                self._ledger.begin_transfer(run.id, undoing=undoing)
                if journal.git:  # first, so that git can run nothing that is being written
                    journal.git.make(self._home.store(run.id))
                writer.write()
                with self._ledger.transaction(durable=True):
                    self._ledger.end_transfer(run.id)
                    return move(journal)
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
                journal = Journal.load(self._home.store(run.id), undoing=undoing)
                edited = self._writer(run, journal).restore()
                if journal.git:
                    journal.git.take_back(self._home.store(run.id))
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

    def _writer(self, run: Run, journal: Journal) -> WorkspaceWriter:
        return WorkspaceWriter(Path(run.workspace), self._home.store(run.id), run.id, journal.files)


def _failure(error: OSError, run: Run) -> str:
    """A failed copy or rename names two files, and either may be one of ours."""
    path = str(error.filename2 or error.filename or run.workspace)
    place = os.path.dirname(path) if f"/.geode-tui-{run.id}" in path else path
    return f"Cannot write {place}: {explain(error)}"
