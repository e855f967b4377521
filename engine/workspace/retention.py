"""Which of the stored versions of its files a run can still need."""

from collections.abc import Iterator

from engine.records.runs import Status
from engine.workspace.choices import Choices
from engine.workspace.draft import Draft
from engine.workspace.entries import Entry, file_hash
from engine.workspace.journal import Journal
from engine.workspace.send_back import state_when_sent_back


def needed_blobs(draft: Draft, status: Status) -> set[str]:
    return set(filter(None, map(file_hash, _needed_entries(draft, status))))


def _needed_entries(draft: Draft, status: Status) -> Iterator[Entry | None]:
    if status in (Status.REJECTED, Status.UNDONE):
        return
    if status is Status.DELIVERED:
        for step in Journal.load(draft.store, undoing=False).files if draft.changes else ():
            yield from (step.before, step.after)
        return
    for change in draft.changes.values():
        yield from (change.before, change.after)
    for edit in Choices.load(draft.store).edits.values():
        yield from (edit.before, edit.after)
    yield from (state_when_sent_back(draft) or {}).values()
