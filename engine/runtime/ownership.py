"""Who may act on a run, and what becomes of one whose process has died."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Unpack

from engine.base.errors import GeodeError, Refused, UsageError
from engine.base.home import Home
from engine.base.locks import Lock
from engine.base.redaction import Redactor
from engine.ledger.ledger import Ledger, RunFields
from engine.records.runs import ACTIVE, CLOSED, STOPPED, Run, Status
from engine.workspace.diff import describe
from engine.workspace.draft import Draft
from engine.workspace.protected import protected_paths
from engine.workspace.retention import needed_blobs
from engine.workspace.secret_files import learn_secrets
from engine.workspace.store import STAGE
from engine.workspace.transfer import Transfers

PATIENCE = 10.0
STAGE_SECONDS = 3 * 24 * 3600


class RunOwnership:
    """Keeps two processes from acting on one run at once.

    A process holds a run's lock while it works on it or decides it.

    The lock dies with the process, so an active run whose lock is free has been interrupted.
    """

    def __init__(self, ledger: Ledger, home: Home, redact: Redactor) -> None:
        self._ledger = ledger
        self._home = home
        self._redact = redact
        self._locks: dict[str, Lock] = {}
        self._unrecorded: dict[str, str] = {}
        """Why runs stopped while the ledger could not be written."""
        self.transfers = Transfers(ledger, home)

    def holds(self, run_id: str) -> bool:
        return run_id in self._locks

    def is_taken(self, run_id: str) -> bool:
        return not Lock(self._home.locks / run_id).is_free()

    def take(self, run_id: str, patience: float = 0.0) -> bool:
        lock = Lock(self._home.locks / run_id)
        if taken := lock.acquire(patience):
            self._locks[run_id] = lock
        return taken

    def claim(self, run_id: str, patience: float = PATIENCE) -> Run:
        """Take a run that nobody is working on. The caller must release it."""
        run = self._ledger.run(run_id)
        if not self.take(run.id, 0 if run.status in ACTIVE else patience):
            raise Refused(f"Run {run.id} is still being worked on. Wait for it, or cancel it.")
        try:
            self.transfers.settle(run)
            run = self._ledger.run(run.id)
            if run.status in ACTIVE and not run.for_any_worker:
                cause = self._unrecorded.get(run.id, "The process that ran it ended.")
                run = self.stop(run, Status.INTERRUPTED, cause)
        except BaseException:
            self.release(run.id)
            raise
        return run

    def adopt(self, run_id: str) -> None:
        """Take a run that was queued for any worker."""
        if not self.claim(run_id, patience=0).for_any_worker:
            self.release(run_id)
            raise Refused(f"Run {run_id} is no longer queued.")

    def release(self, run_id: str) -> None:
        if lock := self._locks.pop(run_id, None):
            lock.release()

    def release_all(self) -> None:
        for run_id in list(self._locks):
            self.release(run_id)

    @contextmanager
    def of(self, run_id: str) -> Iterator[Run]:
        run = self.claim(run_id)
        try:
            yield run
        finally:
            self.release(run.id)

    def has_orphans(self) -> bool:
        """Whether `recover` has work to do. Cheap enough to poll."""
        return not all(map(self.is_taken, self._of_others()))

    def recover(self) -> None:
        """Mend whatever dead processes left behind."""
        self.transfers.recover()
        for run_id in self._of_others():
            with suppress(GeodeError):
                self.claim(run_id, patience=0)
                self.release(run_id)

    def _of_others(self) -> set[str]:
        """The active runs that some other process should be holding."""
        return {*self._ledger.ids(ACTIVE)} - {*self._ledger.for_any_worker(), *self._locks}

    def draft(self, run: Run) -> Draft:
        return self.draft_at(Path(run.workspace), run.id)

    def store(self, run: Run) -> Path:
        """The folder of a run's draft, for a caller that need not open the draft."""
        return self._home.store(run.id)

    def redactor(self, run: Run) -> Redactor:
        """The redactor for a run's text. It knows the secrets that the run's thread has met."""
        return self._redactor_after(run.id, self._ledger.ancestors(run))

    def first_redactor(self, run_id: str, workspace: Path, parent: Run | None) -> Redactor:
        """Like `redactor`, for a run that is not in the ledger yet."""
        earlier = [*self._ledger.ancestors(parent), parent] if parent else []
        redact = self._redactor_after(run_id, earlier)
        learn_secrets(self.real_folder(workspace), redact)
        return redact

    def _redactor_after(self, run_id: str, earlier: Iterable[Run]) -> Redactor:
        store = self._home.store
        return self._redact.for_run(store(run_id), [store(run.id) for run in earlier])

    def real_folder(self, workspace: Path) -> Draft:
        """The real folder, through the same guards as a draft. It is only for reading."""
        return self.draft_at(workspace, "none")

    def check_target(self, path: Path) -> None:
        """Refuse a file that a person asks to have written, if it cannot or must not be."""
        if self.real_folder(path).is_protected(""):
            raise UsageError(f"{path} holds credentials or geode-tui's state. Choose another.")
        if path.is_dir() or not path.parent.is_dir():
            raise UsageError(f"Cannot write {path}: name a file in a folder that exists.")

    def draft_at(self, workspace: Path, store: str) -> Draft:
        return Draft(workspace, self._home.store(store), protected_paths(self._home, workspace))

    def stop(self, run: Run, status: Status, cause: str, **fields: Unpack[RunFields]) -> Run:
        """End work without an answer. The draft stays, and the record shows what is in it."""
        with suppress(GeodeError, OSError):  # the move matters more than the picture of the draft
            draft = self.draft(run)
            draft.settle()
            fields["changes"] = describe(draft, self.redactor(run))
        self._unrecorded[run.id] = cause
        stopped = self._ledger.move(run.id, status, cause=cause, **fields)
        del self._unrecorded[run.id]
        self.tidy(stopped)
        return stopped

    def tidy(self, run: Run) -> None:
        """Delete the stored bytes that nothing can need, now that a run of ours is at rest."""
        draft = self.draft(run)
        with suppress(GeodeError, OSError):  # they only take up room
            if run.status in CLOSED:
                draft.drop_stage()
            if draft.blobs.folder.exists():
                images = {image.split()[1] for image in self._ledger.images(run.id)}
                draft.blobs.keep_only(images | needed_blobs(draft, run.status))

    def with_old_stages(self) -> list[Run]:
        """A stopped run keeps its changes for good, but its stage for `STAGE_SECONDS` only."""
        stopped = self._ledger.ids(STOPPED)
        staged = [one for one in stopped if (self._home.store(one) / STAGE).exists()]
        old: list[Run] = []
        for run_id in staged:
            with suppress(GeodeError):
                run = self._ledger.run(run_id)
                if time.time() - run.updated_at > STAGE_SECONDS:
                    old.append(run)
        return old

    def drop_stages(self, runs: Iterable[Run]) -> None:
        """Those that someone is resuming are passed over."""
        for run in runs:
            lock = Lock(self._home.locks / run.id)
            if lock.acquire():
                try:
                    with suppress(GeodeError, OSError):
                        if self._ledger.run(run.id).status in STOPPED:
                            self.draft(run).drop_stage()
                finally:
                    lock.release()
