"""A person's decisions about runs that are at rest."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Unpack

from engine.base.errors import Refused, UsageError
from engine.base.redaction import NoRedaction
from engine.base.text import shorten
from engine.ledger.ledger import Ledger, RunFields
from engine.records.events import Reviewed
from engine.records.runs import ACTIVE, CLOSED, FileChange, Mark, Run, Status, check_move
from engine.runtime.ownership import RunOwnership
from engine.workspace.diff import describe, digest
from engine.workspace.entries import Change
from engine.workspace.paths import parents


@dataclass
class Reviews:
    """Carries out what a person decides: approving, rejecting, undoing and marking runs."""

    ledger: Ledger
    ownership: RunOwnership
    learn: Callable[[Run, Reviewed], None]

    def approve(
        self,
        run_id: str,
        *,
        shown: str | None = None,
        text: str | None = None,
        leave_out: Collection[str] = (),
    ) -> Run:
        """Deliver a held run and apply its draft, all or nothing.

        Args:
            shown: The run's `digest` as the person saw it. If it has changed, nothing happens.
            text: The answer to deliver in place of the agent's.
            leave_out: Paths of changes not to apply.
        """
        if text is not None and not text.strip():
            raise UsageError("The edited answer is empty. Reject the run instead.")
        with self.ownership.of(run_id) as run:
            check_move(run, Status.DELIVERED, by_person=True)
            if shown not in (None, run.digest):
                raise Refused(f"Run {run.id} has changed since it was shown. Look at it again.")
            draft, held = self.ownership.draft(run), run.pending_text or ""
            if digest(held, draft.changes.values()) != run.digest:
                raise Refused(f"The stored draft of run {run.id} is not the one that was shown.")
            _check_known(leave_out, (change.path for change in run.changes), "a change", run)
            _check_no_move_is_halved(run, leave_out)
            redact = self.ownership.redactor(run)
            dropped = {path for path in draft.changes if redact(path) in leave_out}
            answer = held if text is None else redact(text)
            edited = None if answer == held else answer
            review = Reviewed("approved", "", self.is_override(run), edited, tuple(leave_out))
            deliver = partial(
                self._decide,
                run,
                review,
                Status.DELIVERED,
                answer=answer,
                override=review.override,
                changes=[change for change in run.changes if change.path not in leave_out],
            )
            delivered = self.ownership.transfers.apply(
                run, _without(draft.changes, dropped), deliver
            )
            draft.drop_stage()
            return delivered

    def reveal(self, run_id: str) -> tuple[FileChange, ...]:
        """A run's `changes`, with nothing hidden in their diffs.

        They are for the reviewer's own screen. Never store, export or send them.
        """
        run = self.ledger.run(run_id)
        if run.status in ACTIVE or run.status in CLOSED:
            raise Refused(f"Run {run.id} is {run.status}; only a draft at rest can be revealed.")
        draft, redact = self.ownership.draft(run), self.ownership.redactor(run)
        revealed = describe(draft.changes.values(), draft.blobs, NoRedaction())
        return tuple(replace(change, path=redact(change.path)) for change in revealed)

    def take(self, run_id: str, byproduct: str) -> Run:
        """Add what a command wrote to an ignored path to a held run's changes."""
        with self.ownership.of(run_id) as run:
            check_move(run, Status.DELIVERED, by_person=True)
            _check_known([byproduct], run.byproducts, "a byproduct", run)
            draft = self.ownership.draft(run)
            if byproduct in draft.byproducts():
                draft.take(byproduct)
            changes = describe(draft.changes.values(), draft.blobs, self.ownership.redactor(run))
            with self.ledger.transaction(durable=True):
                self.ledger.record(run.id, Reviewed("took", byproduct))
                self.ledger.amend(
                    run.id,
                    changes=changes,
                    byproducts=[name for name in run.byproducts if name != byproduct],
                    digest=digest(run.pending_text or "", draft.changes.values()),
                )
            return self.ledger.run(run.id)

    def reject(
        self,
        run_id: str,
        reason: str = "",
        mark: Mark | None = None,
        *,
        redone: bool = False,
        remember: bool = False,
    ) -> Run:
        """Close a held, waiting or stopped run. None of its changes are applied.

        `mark` says whether the answer was wrong, or right and just unwanted.
        With `remember`, every later task in the workspace is told the reason.
        """
        with self.ownership.of(run_id) as run:
            review = Reviewed(
                "rejected", self.ownership.redactor(run)(reason), redone=redone, remember=remember
            )
            rejected = self._decide(run, review, Status.REJECTED, mark=mark)
            self.ownership.draft(run).drop_stage()
            return rejected

    def undo(self, run_id: str) -> Run:
        """Put back the bytes that a delivered run replaced."""
        with self.ownership.of(run_id) as run:
            check_move(run, Status.UNDONE)
            return self.ownership.transfers.undo(
                run, lambda: self._decide(run, Reviewed("undone"), Status.UNDONE)
            )

    def mark(self, run_id: str, mark: Mark, note: str = "") -> Run:
        """Record whether a delivered or rejected answer was right."""
        with self.ledger.transaction(durable=True):
            run = self.ledger.run(run_id)
            if run.status not in CLOSED:
                raise Refused(f"Run {run.id} is {run.status}; decide it before marking it.")
            self.ledger.amend(run.id, mark=mark)
            return self.record(run.id, Reviewed(mark, self.ownership.redactor(run)(note)))

    def record(self, run_id: str, review: Reviewed) -> Run:
        """Put a decision on the timeline and learn from it, within its transaction."""
        self.ledger.record(run_id, review)
        self.learn(run := self.ledger.run(run_id), review)
        return run

    def is_override(self, run: Run) -> bool:
        """Whether approving goes against the judges: one failed it, or none passed it."""
        attempt = run.verdict.attempt if run.verdict else None
        latest = {
            verdict.judge: verdict
            for verdict in self.ledger.verdicts(run.id)
            if verdict.is_final and verdict.attempt == attempt and verdict.admitted
        }
        return not latest or not all(verdict.passed for verdict in latest.values())

    def _decide(
        self, run: Run, made: Reviewed, to: Status, answer: str = "", **fields: Unpack[RunFields]
    ) -> Run:
        with self.ledger.transaction(durable=True):
            self.ledger.move(run.id, to, cause=made.note, answer=answer, by_person=True, **fields)
            return self.record(run.id, made)


def _without(changes: Mapping[str, Change], dropped: set[str]) -> list[Change]:
    """A folder that was made or removed only along with a dropped file is dropped too."""
    around_dropped = {folder for path in dropped for folder in parents(path)}
    optional = {p for p in around_dropped & changes.keys() if _is_folder(changes[p])}
    kept = changes.keys() - dropped - optional
    needed = {folder for path in kept for folder in parents(path)}
    return [changes[p] for p in kept | {p for p in optional & needed if changes[p].after}]


def _check_no_move_is_halved(run: Run, leave_out: Collection[str]) -> None:
    """Deleting a file's old name without making its new one would lose it."""
    kept = [change for change in run.changes if change.path not in leave_out]
    written = {change.after for change in kept}
    lost = {c.before: c.path for c in kept if c.action == "deleted" and c.before not in written}
    for change in run.changes:
        if change.path in leave_out and change.after and (old := lost.get(change.after)):
            raise Refused(f"{change.path} is {old}, moved. Leave out both, or it would be lost.")


def _is_folder(change: Change) -> bool:
    return all(entry.kind == "folder" for entry in (change.before, change.after) if entry)


def _check_known(given: Iterable[str], known: Iterable[str], what: str, run: Run) -> None:
    if unknown := sorted(set(given) - set(known)):
        raise UsageError(f"{shorten(unknown[0], 200)} is not {what} of run {run.id}.")
