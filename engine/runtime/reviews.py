"""A person's decisions about runs that are at rest."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Unpack

from engine.base.errors import Refused, UsageError
from engine.base.redaction import NoRedaction, Redactor
from engine.base.text import shorten
from engine.ledger.ledger import Ledger, RunFields
from engine.records.cautions import Caution
from engine.records.events import Reviewed
from engine.records.runs import (
    ACTIVE,
    CLOSED,
    FileChange,
    Mark,
    Run,
    Status,
    check_move,
    check_our_own,
)
from engine.runtime.other_attempts import close_others, deciding_for_all
from engine.runtime.ownership import RunOwnership
from engine.workspace.choices import Choices
from engine.workspace.comments import Comment, load_comments, save_comment
from engine.workspace.diff import describe
from engine.workspace.draft import Draft
from engine.workspace.git.committing import as_made, journal_for
from engine.workspace.git.plan import as_reviewed
from engine.workspace.inputs import Inputs
from engine.workspace.items import for_listing
from engine.workspace.journal import Journal
from engine.workspace.likeness import with_moves_found
from engine.workspace.proposal import Proposal, digest
from engine.workspace.review import DraftReview, FileReview
from engine.workspace.store import INPUTS
from engine.workspace.transitions import Transition
from engine.workspace.wrap_up import moved_byproducts

COMMIT_STAYS = "Its commit stays, because it has been pushed or is no longer the latest."


@dataclass
class Reviews:
    """Carries out what a person decides: approving, rejecting, undoing and marking runs."""

    ledger: Ledger
    ownership: RunOwnership
    learn: Callable[[Run, Reviewed], None]

    def look(self, run: str | Run, *, reveal: bool = False) -> DraftReview:
        """The draft of a run at rest, as approving it now would apply it. It takes no lock.

        Pass the run itself if you have just read it, since reading a large one takes time.
        With `reveal` no secret is hidden. That is for the reviewer's own screen alone.
        """
        if isinstance(run, str):
            run = self.ledger.run(run)
        check_our_own(run, "edited or revealed")
        if run.status in ACTIVE or run.status in CLOSED:
            raise Refused(f"Run {run.id} is {run.status}, so it has no draft at rest.")
        return self._review(run, NoRedaction() if reveal else self.ownership.redactor(run))

    def changed_inputs(self, run: Run) -> list[Caution]:
        """Whether the files that a held run read, or the branch, have changed by now."""
        inputs = Inputs.load(self.ownership.store(run))
        return inputs.cautions(Path(run.workspace), self.ownership.redactor(run))

    def as_it_stands(self, run: Run, *, with_diffs: bool = True) -> Run:
        """A held run, with the changes, cautions and digest that approving it now would have.

        Without `with_diffs`, which is quicker, only an altered change is described again.
        """
        if run.status is not Status.HELD or run.agent:
            return run
        try:
            if not run.changes:  # opening a draft takes time, which a long queue multiplies
                return replace(run, cautions=self._cautions_now(run))
            review = self._review(run, self.ownership.redactor(run))
            run = self.as_seen_in(run, review)
            return replace(run, changes=review.describe()) if with_diffs else run
        except (Refused, OSError):  # the folder or the draft is gone, and approval will say so
            return run

    def as_seen_in(self, run: Run, review: DraftReview) -> Run:
        """A held run, with the changes, cautions and digest of one look at its draft."""
        if run.status is not Status.HELD:
            return run
        cautions = self._cautions_now(run)
        changes = review.updated(run.changes)
        return replace(run, changes=changes, cautions=cautions, digest=review.digest)

    def _cautions_now(self, run: Run) -> tuple[Caution, ...]:
        lasting = [caution for caution in run.cautions if caution.kind != "changed_input"]
        return (*self.changed_inputs(run), *lasting)

    def approve(
        self,
        run_id: str,
        *,
        shown: str | None = None,
        text: str | None = None,
        leave_out: Collection[str] = (),
        commit: str | None = None,
        branch: str | None = None,
    ) -> Run:
        """Deliver a held run and apply its draft, all or nothing.

        Args:
            shown: The `digest` of what the person saw. If that has changed, nothing happens.
            text: The answer to deliver in place of the agent's.
            leave_out: Paths of changes not to apply, besides those that are left out already.
            commit: Commit with this message, in place of any of the agent's. Empty for no commit.
            branch: A new branch for the commit.
        """
        if text is not None and not text.strip():
            raise UsageError("The edited answer is empty. Reject the run instead.")
        with self.ownership.of(run_id) as run, deciding_for_all(self.ledger, self.ownership, run):
            check_move(run, Status.DELIVERED, by_person=True)
            if text not in (None, run.pending_text) or leave_out or commit or branch:
                check_our_own(run, "edited, cut down or committed")
            redact, held = self.ownership.redactor(run), run.pending_text or ""
            answer = held if text is None else redact(text)
            review = self._review(run, redact, verify=True)
            draft, choices = review.proposal.draft, deepcopy(review.proposal.choices)
            for path in leave_out:
                choices.leave_out(review.file(path).item.path)
            proposal = review.proposal.with_choices(choices)
            wanted = as_reviewed(run.git_commit, commit, branch)

            def plan() -> Journal:
                steps = proposal.plan()
                if shown is not None and shown != review.digest:
                    raise Refused(f"Run {run.id} has changed since it was shown. Look at it again.")
                _check_moves_are_whole(draft, steps)
                return journal_for(draft, steps, wanted)

            def deliver(journal: Journal) -> Run:
                made = Reviewed(
                    "approved",
                    override=self.is_override(run),
                    edited_text=None if answer == held else answer,
                    left_out=tuple(map(redact, _left_out(proposal))),
                    edited_files=tuple(map(redact, proposal.choices_in_force.edits)),
                )
                is_as_judged = not (proposal.choices_in_force or proposal.merged())
                changes = run.changes if is_as_judged else describe(draft, redact, journal.files)
                return self._decide(
                    run,
                    made,
                    Status.DELIVERED,
                    answer,
                    override=made.override,
                    changes=changes,
                    git_commit=as_made(wanted, journal, redact),
                )

            if draft.changes or wanted:
                delivered = self.ownership.transfers.apply(run, plan, deliver)
            else:
                delivered = deliver(plan())
            self.ownership.tidy(delivered)
            return delivered

    def leave_out(self, run_id: str, path: str, hunk: str | None = None) -> DraftReview:
        """Leave a file, or one hunk of it, out of a held run. Returns the review as it then is."""
        with self._choosing(run_id, path, hunk, "left_out") as (file, choices):
            is_whole = hunk is None or file.item.main.before is None or not file.item.main.new
            choices.leave_out(file.item.path, None if is_whole else hunk)
        return self.look(run_id)

    def put_back(self, run_id: str, path: str, hunk: str | None = None) -> DraftReview:
        """Take a hunk again, or a file with all of its hunks."""
        with self._choosing(run_id, path, hunk, "put_back") as (file, choices):
            is_whole = hunk is None or hunk not in file.left_out_hunks
            for name in file.left_out_because if is_whole else ():
                choices.put_back(name)
            choices.put_back(file.item.path, hunk)
        return self.look(run_id)

    def edit(self, run_id: str, file: FileReview, content: bytes) -> DraftReview:
        """Replace a drafted file with the reviewer's own version of `file.content()`."""
        with self._choosing(run_id, file.item.path, None, "edited") as (now, choices):
            if now.item != file.item:
                raise Refused(f"{file.path} has changed since it was shown. Look at it again.")
            choices.edits[file.item.path] = file.hand_edit(content)
            choices.put_back(file.item.path)  # hunks that were left out are not in `content`
        return self.look(run_id)

    def comments(self, run: Run) -> list[Comment]:
        """The comments that will go to the agent if a held run is sent back."""
        return load_comments(self.ownership.draft(run).store) if run.status is Status.HELD else []

    def comment(self, run_id: str, comment: Comment) -> None:
        """Keep a comment on a held run, in place of any at the same line. No text removes it."""
        with self.ownership.of(run_id) as run:
            check_move(run, Status.DELIVERED, by_person=True)
            redact = self.ownership.redactor(run)
            kept = replace(comment, text=redact(comment.text.strip()))
            save_comment(self.ownership.draft(run).store, kept)

    def reveal(self, run_id: str) -> tuple[FileChange, ...]:
        """A run's `changes`, with nothing hidden in their diffs.

        They are for the reviewer's own screen. Never store, export or send them.
        """
        redact = self.ownership.redactor(self.ledger.run(run_id))
        revealed = self.look(run_id, reveal=True).describe()
        return tuple(replace(change, path=redact(change.path)) for change in revealed)

    def take(self, run_id: str, byproduct: str) -> Run:
        """Add what a command wrote to an ignored path to a held run's changes."""
        with self.ownership.of(run_id) as run:
            check_move(run, Status.DELIVERED, by_person=True)
            if byproduct not in run.byproducts:
                raise UsageError(f"{shorten(byproduct, 200)} is not a byproduct of run {run.id}.")
            draft = self.ownership.draft(run)
            if byproduct in draft.byproducts():
                draft.take(byproduct)
                draft.sync()
            with self.ledger.transaction(durable=True):
                self.ledger.record(run.id, Reviewed("took", byproduct))
                self.ledger.amend(
                    run.id,
                    changes=describe(draft, self.ownership.redactor(run)),
                    byproducts=[name for name in run.byproducts if name != byproduct],
                    digest=digest(run.pending_text or "", draft.changes.values(), run.git_commit),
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
        with self.ownership.of(run_id) as run, deciding_for_all(self.ledger, self.ownership, run):
            review = Reviewed(
                "rejected", self.ownership.redactor(run)(reason), redone=redone, remember=remember
            )
            rejected = self._decide(run, review, Status.REJECTED, mark=mark)
            self.ownership.tidy(rejected)
            return rejected

    def undo(self, run_id: str) -> Run:
        """Take back a delivered run's changes, keeping what the user has edited since."""
        with self.ownership.of(run_id) as run:
            check_our_own(run, "undone")
            check_move(run, Status.UNDONE)

            def close(journal: Journal) -> Run:
                note = COMMIT_STAYS if run.git_commit and not journal.git else ""
                return self._decide(run, Reviewed("undone", note), Status.UNDONE)

            undone = self.ownership.transfers.undo(run, close)
            self.ownership.tidy(undone)
            return undone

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
            close_others(self.ledger, run, to)
            return self.record(run.id, made)

    def _review(self, run: Run, redact: Redactor, *, verify: bool = False) -> DraftReview:
        draft = self.ownership.draft(run)
        held = run.pending_text or ""
        if verify and digest(held, draft.changes.values(), run.git_commit) != run.digest:
            raise Refused(f"The stored draft of run {run.id} is not the one that was shown.")
        # Version 0.1 kept a move as a deletion and an addition, and wrote no inputs.
        is_old = bool(draft.changes) and not (draft.store / INPUTS).exists()
        changes = with_moves_found(draft) if is_old else draft.changes
        return DraftReview(Proposal(draft, changes, Choices.load(draft.store)), run.digest, redact)

    @contextmanager
    def _choosing(
        self,
        run_id: str,
        path: str,
        hunk: str | None,
        decision: Literal["left_out", "put_back", "edited"],
    ) -> Iterator[tuple[FileReview, Choices]]:
        """Keep and record what the block does to a held run's choices about one file."""
        with self.ownership.of(run_id) as run:
            check_move(run, Status.DELIVERED, by_person=True)
            check_our_own(run, "edited or cut down")
            review = self._review(run, self.ownership.redactor(run))
            file, choices = review.file(path), deepcopy(review.proposal.choices)
            if hunk is not None and hunk not in (one.id for one in file.hunks):
                raise UsageError(f"{file.path} has no hunk {shorten(hunk, 40)}.")
            yield file, choices
            draft = review.proposal.draft
            draft.sync()
            choices.save(draft.store)
            self.ledger.record(run.id, Reviewed(decision, _named(file.path, hunk)))


def _left_out(proposal: Proposal) -> list[str]:
    listed = (item.path for item in for_listing(proposal.items))
    files = [path for path in listed if path in proposal.left_out]
    chosen = proposal.choices_in_force.hunks
    hunks = [_named(path, hunk) for path, ids in chosen.items() for hunk in ids]
    return [*files, *hunks]


def _named(path: str, hunk: str | None) -> str:
    return path if hunk is None else f"{path} (hunk {hunk})"


def _check_moves_are_whole(draft: Draft, steps: Sequence[Transition]) -> None:
    """Version 0.1 drafted the move of an ignored file as a deletion and a byproduct."""
    deleted = {step.old for step in steps if step.new is None}
    for byproduct, origin in moved_byproducts(draft).items():
        if origin in deleted:
            raise Refused(
                f"{origin} would be deleted, and {byproduct}, where it was moved to, is ignored. "
                f"Take {byproduct}, or leave out {origin}."
            )
