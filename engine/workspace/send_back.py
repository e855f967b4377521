"""Gets a draft ready to go back to its agent, and says what the agent must be told.

The reviewer's choices and the user's edits become part of the draft, so that the agent, its checks
and the judge all work on what would be applied. Where there is a conflict, the user's version
stands, and the agent is shown its own beside it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.base.redaction import Redactor
from engine.workspace.choices import Choices
from engine.workspace.diff import describe_item, patch_of, redacted_lines
from engine.workspace.draft import Draft
from engine.workspace.entries import Change, Entry, file_hash
from engine.workspace.items import Item, for_listing, group
from engine.workspace.likeness import with_moves_found
from engine.workspace.patch import Patch, applied, hunks_of
from engine.workspace.proposal import Proposal
from engine.workspace.reconcile import IN_USE, SAME_LINES
from engine.workspace.store import SENT_BACK, read_json, write_json
from engine.workspace.transitions import to_changes, to_transitions

LONGEST_QUOTATION = 4000
MOST_FILES_QUOTED = 20


@dataclass(frozen=True)
class SendBack:
    """What a send-back does to a draft. Nothing is altered until `carry_out`."""

    draft: Draft
    changes: list[Change]
    choices: Choices
    message: str
    """For the agent. Empty if there is nothing to tell."""
    altered: list[str]
    """The paths where the agent would no longer find what it left."""

    def carry_out(self) -> None:
        draft = self.draft
        draft.replace_changes(self.changes)
        draft.sync()
        items = group(to_transitions(draft.changes), draft.is_ignored_folder)
        write_json(
            draft.store, SENT_BACK, {item.path: item.main.after for item in for_listing(items)}
        )
        # The choices stay, in case the agent makes one of those changes again.
        lasting = Choices(self.choices.files)
        for path, ids in self.choices.hunks.items():
            patch = patch_of(items[path], draft.blobs) if path in items else None
            kept = {edit.hunk for edit in patch.edits} if patch else set()
            for hunk in set(ids) - kept:
                lasting.leave_out(path, hunk)
        lasting.save(draft.store)


def state_when_sent_back(draft: Draft) -> dict[str, Entry | None] | None:
    """What each listed path held at the last send-back, if there was one."""
    stored = read_json(draft.store, SENT_BACK)
    if stored is None:
        return None
    return {path: entry and Entry(**entry) for path, entry in stored.items()}


def plan_send_back(draft: Draft, redact: Redactor) -> SendBack:
    choices = Choices.load(draft.store)
    proposal = first = Proposal(draft, with_moves_found(draft), choices)
    dropped: set[str] = set()
    while blocked := _blocked(proposal) - dropped:
        dropped |= blocked
        proposal = first.with_choices(replace(choices, files=[*choices.files, *dropped]))
    outcomes = map(proposal.outcome, proposal.transitions)
    changes = to_changes([outcome.transition for outcome in outcomes if outcome.transition])
    reports: list[str] = []
    altered: list[str] = []
    for item in for_listing(proposal.items):
        if report := list(_report(item, first, proposal, redact)):
            reports += report if len(altered) < MOST_FILES_QUOTED else report[:1]
            altered += filter(None, [item.path, item.moved_from])
    return SendBack(draft, list(changes.values()), choices, "\n".join(reports), altered)


def _blocked(proposal: Proposal) -> set[str]:
    """Conflicts that no merge can settle. A file that is in use may be free again later."""
    conflicts = proposal.conflicts().items()
    return {path for path, why in conflicts if why not in (SAME_LINES, IN_USE)}


def _report(item: Item, first: Proposal, proposal: Proposal, redact: Redactor) -> Iterator[str]:
    """A sentence about one item, and then any lines that go with it."""
    path, blobs = item.path, proposal.draft.blobs
    if path in first.left_out:
        yield f"The reviewer left out your change to {path}. It is undone: do not make it again."
        return
    if path in proposal.left_out:
        yield (
            f"Conflict: your change to {path} ({item.action}) is undone, because the user has "
            "changed that path or one that it needs. The draft has the user's version. "
            "Read it, and redo what is still needed."
        )
        if diff := describe_item(item, patch_of(item, blobs), blobs, redact).diff:
            yield _quoted("Your change was", diff)
        return
    outcome = proposal.outcome(item.main)
    if path in proposal.choices.edits:
        yield f"The reviewer edited {path} by hand. Keep their edits."
    elif outcome.merged and not outcome.conflict:
        yield f"The user edited {path} meanwhile. Their edits are merged into your draft."
    if outcome.patch and file_hash(item.main.after):
        yield from _hunk_reports(item, outcome.patch, proposal.choices.hunks.get(path, []), redact)


def _hunk_reports(item: Item, patch: Patch, left_out: list[str], redact: Redactor) -> Iterator[str]:
    old = redacted_lines(patch.current, item, redact)
    new = redacted_lines(b"".join(applied(patch.lines, patch.edits)), item, redact)
    for hunk in hunks_of(patch):
        if hunk.id in left_out:
            yield (
                f"The reviewer left out one of your changes to {item.path}. "
                "It is undone: do not make it again."
            )
        elif hunk.conflicts:
            yield (
                f"Conflict: the user edited lines of {item.path} that you changed. The draft has "
                "the user's version of them. Keep it, and redo what is still needed."
            )
        else:
            continue
        yield _quoted("The user's version", "\n".join(old[hunk.old.start : hunk.old.stop]))
        yield _quoted("Your version", "\n".join(new[hunk.new.start : hunk.new.stop]))


def _quoted(title: str, text: str) -> str:
    more = "\n[… the rest is left out …]" if len(text) > LONGEST_QUOTATION else ""
    return f"--- {title}:\n{text[:LONGEST_QUOTATION]}{more}\n---"
