"""A held draft as its reviewer sees it: files, hunks, whole texts and conflicts.

    review = engine.reviews.look(run_id)
    for file in review.files:
        for hunk in file.hunks:
            for line in file.lines(hunk): ...
    engine.reviews.leave_out(run_id, file.path, hunk.id)   # and then look again
    engine.reviews.approve(run_id, shown=review.digest)

What it shows is what approval would do: the user's later edits are merged in. It is lazy. Listing
the files reads none of them, and a file is read when it is first asked about. Only `conflicts`,
`digest` and `describe` visit every file. A review never changes, so look again to see a later edit
or choice. Text is redacted, apart from `content`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Literal

from engine.base.errors import Refused, UsageError
from engine.base.redaction import Redactor
from engine.base.text import count, shorten
from engine.records.runs import ChangeAction, FileChange
from engine.workspace.choices import HandEdit
from engine.workspace.diff import describe_item, notes_on, patch_of, redacted_lines
from engine.workspace.entries import Entry, file_hash
from engine.workspace.items import Item, for_listing
from engine.workspace.patch import Hunk, Patch, applied, hunks_of
from engine.workspace.proposal import Proposal
from engine.workspace.reconcile import text_of
from engine.workspace.send_back import state_when_sent_back

LINES_REDACTED_AT_ONCE = 500
REDACTION_MARGIN = 150
"""Lines on each side of a block. The longest secret that spans lines, a private key, fits in it."""


@dataclass(frozen=True)
class DiffLine:
    """One line of a hunk. Its numbers count from 1."""

    sign: Literal[" ", "-", "+"]
    old_number: int | None
    new_number: int | None
    text: str


class Side:
    """The old or the new text of a file, redacted a block at a time as its lines are asked for."""

    def __init__(self, lines: list[bytes], item: Item, redact: Redactor) -> None:
        self._lines, self._item, self._redact = lines, item, redact
        self._blocks: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, index: int) -> str:
        """The line at an index from 0, without its ending."""
        number, offset = divmod(index, LINES_REDACTED_AT_ONCE)
        if number not in self._blocks:
            first = index - offset
            # The file's first line comes along, since a table's heading names its secret columns.
            above = self._lines[:1][:first] + self._lines[max(first - REDACTION_MARGIN, 1) : first]
            rest = self._lines[first : first + LINES_REDACTED_AT_ONCE + REDACTION_MARGIN]
            shown = redacted_lines(b"".join(above + rest), self._item, self._redact)
            self._blocks[number] = shown[len(above) :]
        return self._blocks[number][offset].removesuffix("\r")

    @cached_property
    def text(self) -> str:
        """All of it. For a very long file this takes time, and `line` does not."""
        lines = redacted_lines(b"".join(self._lines), self._item, self._redact)
        return "\n".join(line.removesuffix("\r") for line in lines)


class TextDiff:
    """Two versions of a text, and the hunks between them."""

    def __init__(self, patch: Patch, item: Item, redact: Redactor) -> None:
        self.hunks: list[Hunk] = hunks_of(patch)
        self.old = Side(list(patch.lines), item, redact)
        self.new = Side(applied(patch.lines, patch.edits), item, redact)
        """It has every hunk made, also those that are left out or in conflict."""

    def lines(self, hunk: Hunk) -> Iterator[DiffLine]:
        for old, new in hunk.rows():
            if old is None and new is not None:
                yield DiffLine("+", None, new + 1, self.new.line(new))
            elif old is not None and new is None:
                yield DiffLine("-", old + 1, None, self.old.line(old))
            elif old is not None and new is not None:
                yield DiffLine(" ", old + 1, new + 1, self.old.line(old))


class FileReview:
    """One line of the file list: a file, a link, a moved folder or a whole ignored folder."""

    def __init__(self, review: "DraftReview", item: Item) -> None:
        self._review, self._proposal, self.item = review, review.proposal, item

    @property
    def path(self) -> str:
        return self._review.redact(self.item.path)

    @property
    def action(self) -> ChangeAction:
        return self.item.action

    @property
    def moved_from(self) -> str | None:
        return self.item.moved_from and self._review.redact(self.item.moved_from)

    @property
    def is_left_out(self) -> bool:
        """By the reviewer's choice, or because it cannot do without a file that is."""
        return self.item.path in self._proposal.left_out

    @property
    def left_out_because(self) -> list[str]:
        """The paths, perhaps its own, that must be put back for it to be taken."""
        return self._proposal.left_out_because(self.item.path)

    @property
    def left_out_hunks(self) -> list[str]:
        return self._proposal.left_out_hunks(self.item.path)

    @property
    def is_hand_edited(self) -> bool:
        return self.item.path in self._proposal.choices.edits

    @property
    def is_merged(self) -> bool:
        """Whether the user has edited it too, so that it is compared with their version."""
        return self._proposal.outcome(self.item.main).merged

    @property
    def is_altered(self) -> bool:
        """Whether a choice or the user's own edit has changed what approving it would do."""
        is_chosen = self.is_left_out or self.is_hand_edited or bool(self.left_out_hunks)
        return is_chosen or self.is_merged or bool(self.conflict)

    @property
    def conflict(self) -> str:
        """Why it cannot be applied, or nothing. `Hunk.conflicts` says where."""
        return self._proposal.conflict(self.item)

    @property
    def note(self) -> str:
        """What lines cannot show, such as a new mode."""
        notes = [*notes_on(self._fitted, self._proposal.draft.blobs), *self._history()]
        return self._review.redact("; ".join(notes))

    @cached_property
    def diff(self) -> TextDiff | None:
        """None if it is binary or too large. A file that is only moved has no lines here."""
        return TextDiff(self._patch, self.item, self._review.redact) if self._patch else None

    @property
    def hunks(self) -> list[Hunk]:
        return self.diff.hunks if self.diff else []

    def lines(self, hunk: Hunk) -> Iterator[DiffLine]:
        return self.diff.lines(hunk) if self.diff else iter(())

    def content(self) -> bytes:
        """The bytes that approval would write, unredacted, for an editor or a preview.

        Where there is a conflict, they have the user's lines.
        """
        after, draft = self._fitted.main.after, self._proposal.draft
        if after is None or after.kind != "file":
            raise Refused(f"{self.path} is not a file in the draft.")
        try:
            return draft.bytes_of(replace(after, origin=self.item.main.old or "")).read_bytes()
        except OSError as error:
            raise Refused(f"Cannot read {self.path}: {error.strerror}.") from None

    def old_content(self) -> bytes | None:
        """The bytes that approval would replace or delete, unredacted, if the draft kept any."""
        name = file_hash(self._fitted.before)
        return self._proposal.draft.blobs.path(name).read_bytes() if name else None

    def hand_edit(self, content: bytes) -> HandEdit:
        """Store the reviewer's own version of `content()`. `Reviews.edit` calls this."""
        draft, main = self._proposal.draft, self._fitted.main
        before = main.before
        if main.after is None or main.after.kind != "file":
            raise Refused(f"{self.path} is not a file in the draft, so it cannot be edited.")
        if before and main.old and before.is_unread:
            before = draft.blobs.capture(draft.root / main.old) or draft.lost()
        return HandEdit(before, Entry("file", draft.blobs.add(content), main.after.mode))

    @property
    def is_new_since_send_back(self) -> bool:
        """Whether the agent has changed it since the last send-back. True if there was none."""
        earlier = self._review.when_sent_back
        return earlier is None or earlier.get(self.item.path, ()) != self.item.main.after

    @cached_property
    def since_send_back(self) -> TextDiff | None:
        """Only what changed after the last send-back. Its hunks cannot be left out by id."""
        earlier, blobs = self._review.when_sent_back, self._proposal.draft.blobs
        if earlier is None or self.item.path not in earlier:
            return self.diff
        if (was := earlier[self.item.path]) and was.is_unread:
            return self.diff
        old, new = text_of(was, blobs), text_of(self.item.main.after, blobs)
        if old is None or new is None:
            return None
        return TextDiff(Patch(old, new, old), self.item, self._review.redact)

    def describe(self) -> FileChange:
        blobs, redact = self._proposal.draft.blobs, self._review.redact
        change = describe_item(self._fitted, self._patch, blobs, redact, self.left_out_hunks)
        note = "; ".join(filter(None, [change.note, *self._history()]))
        return replace(change, note=note, left_out=self.is_left_out, conflict=self.conflict)

    @cached_property
    def _fitted(self) -> Item:
        """The item, as a change from what is in the workspace now."""
        made = self._proposal.outcome(self.item.main).transition
        if made is None or self.is_left_out:
            return self.item
        main = replace(self.item.main, before=made.before, after=made.after)
        return replace(self.item, main=main)

    @cached_property
    def _patch(self) -> Patch | None:
        merged = self._proposal.outcome(self.item.main).patch
        return merged or patch_of(self._fitted, self._proposal.draft.blobs)

    def _history(self) -> Iterator[str]:
        if self.left_out_hunks and not self.is_left_out:
            yield f"{count(len(self.left_out_hunks), 'hunk')} left out"
        if self.is_hand_edited:
            yield "edited in review"
        if self.is_merged and not self.conflict:
            yield "merged with your edits"


class DraftReview:
    """Everything that a reviewer can see of one draft, at one moment."""

    def __init__(self, proposal: Proposal, draft_digest: str, redact: Redactor) -> None:
        self.proposal, self.redact = proposal, redact
        self._draft_digest = draft_digest
        self.files = [FileReview(self, item) for item in for_listing(proposal.items)]
        """In the order of their paths."""

    def file(self, path: str) -> FileReview:
        """The file at a path as it is shown. A moved one is also found by its old path."""
        path = path.rstrip("/")
        matches = chain(
            (file for file in self.files if file.item.path == path),
            (file for file in self.files if file.path == path),
            (file for file in self.files if file.moved_from == path),
        )
        if found := next(matches, None):
            return found
        raise UsageError(f"{shorten(path, 200)} is not a change of this run.")

    @cached_property
    def digest(self) -> str:
        """For `approve`. It covers each file as it was shown, and the others as they are now."""
        return self.proposal.digest(self._draft_digest)

    @cached_property
    def conflicts(self) -> dict[str, str]:
        """The reason for each path that cannot be applied."""
        return {self.redact(path): why for path, why in self.proposal.conflicts().items()}

    @cached_property
    def when_sent_back(self) -> dict[str, Entry | None] | None:
        return state_when_sent_back(self.proposal.draft)

    @property
    def dropped_since_send_back(self) -> list[str]:
        """The paths that the draft changed when it was sent back, and changes no more."""
        earlier = self.when_sent_back or {}
        return [self.redact(path) for path in earlier if path not in self.proposal.items]

    def updated(self, changes: Iterable[FileChange]) -> tuple[FileChange, ...]:
        """Like `describe`, but a file that nothing has altered keeps its stored record."""
        stored = {(change.path, change.action): change for change in changes}

        def record_of(file: FileReview) -> FileChange:
            kept = None if file.is_altered else stored.get((file.path, file.action))
            return kept or file.describe()

        return tuple(map(record_of, self._with_blocked()))

    def describe(self) -> tuple[FileChange, ...]:
        """Every file as a record, with each hunk's id and state in its header."""
        return tuple(file.describe() for file in self._with_blocked())

    def _with_blocked(self) -> list[FileReview]:
        """The listed files, and any folder that is listed only because it is in conflict."""
        shown = {file.item.path for file in self.files}
        blocked = (self.proposal.items[p] for p in self.proposal.conflicts() if p not in shown)
        return [*self.files, *(FileReview(self, item) for item in blocked)]
