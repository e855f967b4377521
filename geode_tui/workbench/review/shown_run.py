"""A run as it is on the screen: first as the ledger has it, then as approving would apply it."""

from dataclasses import dataclass, replace
from functools import cached_property

from engine.base.errors import Refused
from engine.core import Engine
from engine.records.runs import ACTIVE, CLOSED, FileChange, Status
from engine.runtime.best_of import Attempts
from engine.runtime.run_detail import RunDetail
from engine.workspace.caches import without_caches
from engine.workspace.comments import Comment
from engine.workspace.review import DraftReview, FileReview
from geode_tui.views.diff.file_diff import FileDiff
from geode_tui.views.diff.stored import StoredComparison, marks_by_text
from geode_tui.views.overview import claim_marks
from geode_tui.views.review.summary import claim_with_evidence
from geode_tui.views.rows import Row

BYPRODUCT = "a command wrote this to an ignored path, so it is left out unless you take it"


@dataclass(frozen=True)
class ShownRun:
    """One reading of a run. A decision is tied to this, never to a later reading.

    The ledger's record is quick to read, and is drawn first. Approving it is safe: if a choice or
    a merge has altered the result, its digest is out of date and the engine refuses.
    """

    stored: RunDetail
    detail: RunDetail
    """The same, with the reviewer's choices and the user's edits, once it has been checked."""
    attempts: Attempts | None = None
    is_checked: bool = False
    review: DraftReview | None = None
    revealed: DraftReview | None = None
    """The review with no secret hidden, while the reviewer asks for that."""
    comments: tuple[Comment, ...] = ()

    @classmethod
    def read(cls, engine: Engine, run_id: str, known: "ShownRun | None") -> "ShownRun":
        ledger = engine.ledger
        stored = known.stored.caught_up(ledger) if known else RunDetail.load(ledger, run_id)
        return cls(stored, stored, engine.best_of.attempts(run_id) if stored.run.best_of else None)

    def checked(self, engine: Engine, edited_answer: str | None, *, reveal: bool) -> "ShownRun":
        """This run, compared with the user's files as they are now. It reads each changed file."""
        run, reviews = self.stored.run, engine.reviews
        if edited_answer is not None:
            run = replace(run, pending_text=edited_answer)
        shown = replace(self, detail=replace(self.stored, run=run), is_checked=True)
        if run.status in ACTIVE | CLOSED or run.agent:
            return shown
        try:
            review = reviews.look(run.id)
            return replace(
                shown,
                detail=replace(self.stored, run=reviews.as_seen_in(run, review)),
                review=review,
                revealed=reviews.look(run.id, reveal=True) if reveal else None,
                comments=tuple(reviews.comments(run)),
            )
        except (Refused, OSError):  # the folder or the draft is gone, and approval will say so
            return shown

    @property
    def stage(self) -> tuple[Status, int]:
        """Differs once the run has been decided, or has come back with another answer."""
        run = self.stored.run
        return run.status, run.verdict.attempt if run.verdict else 0

    @property
    def is_open_to_choices(self) -> bool:
        """Another agent's turn has no draft: its changes are made already."""
        return self.stored.run.status is Status.HELD and not self.stored.run.agent

    @property
    def was_sent_back(self) -> bool:
        return self.review is not None and self.review.when_sent_back is not None

    @cached_property
    def entries(self) -> list[FileChange]:
        """The lines of the file list: the changes, and then the byproducts that can be taken."""
        run = self.detail.run
        names = without_caches(run.byproducts) if run.status is Status.HELD else ()
        return [
            *run.changes,
            *(FileChange(n, "added", note=BYPRODUCT, left_out=True) for n in names),
        ]

    def entries_since_send_back(self) -> list[FileChange]:
        files = self.review.files if self.review else []
        new = {file.path for file in files if file.is_new_since_send_back}
        dropped = self.review.dropped_since_send_back if self.review else []
        return [
            *(change for change in self.detail.run.changes if change.path in new),
            *(
                FileChange(path, "modified", note="the agent no longer changes this")
                for path in dropped
            ),
        ]

    def file(self, path: str) -> FileReview | None:
        return self._files.get(path)

    def file_diff(self, change: FileChange, *, since_send_back: bool, reveal: bool) -> FileDiff:
        stored_diff = self._stored_diffs.get(change.path, "")
        marks = marks_by_text(stored_diff, claim_marks(self.detail, change.path))
        doubts = {
            text: [each for _, _, roles in own for each in self._evidence_against(roles)]
            for text, own in marks.items()
        }
        comments = [comment for comment in self.comments if comment.path == change.path]
        known = FileDiff(
            change, StoredComparison(""), comments=comments, marks=marks, doubts=doubts
        )
        file = self.file(change.path)
        if file is None:
            return replace(known, compared=StoredComparison(change.diff))
        if reveal and self.revealed:
            file = self.revealed.file(file.item.path)
        compared = file.since_send_back if since_send_back else file.diff
        if compared is None:
            return known
        has_parts = len(compared.hunks) > 1 or file.action == "moved" or bool(file.left_out_hunks)
        return replace(
            known,
            compared=compared,
            has_every_line=True,
            can_choose_hunks=self.is_open_to_choices and has_parts and not since_send_back,
            left_out_hunks=() if since_send_back else file.left_out_hunks,
        )

    def _evidence_against(self, roles: str) -> list[Row]:
        claim = self.detail.claims[int(roles.rpartition("-")[2])]
        return claim_with_evidence(claim, self.detail) if claim.is_doubtful else []

    @cached_property
    def _files(self) -> dict[str, FileReview]:
        return {file.path: file for file in self.review.files} if self.review else {}

    @cached_property
    def _stored_diffs(self) -> dict[str, str]:
        """A claim's offsets count in the diff that the judge saw."""
        return {change.path: change.diff for change in self.stored.run.changes}
