"""Describes changes for the ledger, a judge or a person."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from engine.base.redaction import MARKER, Redactor
from engine.base.text import byte_size, count
from engine.records.runs import FileChange
from engine.workspace.draft import Draft
from engine.workspace.entries import NEW_FOLDER_MODE, Blobs, Entry, file_hash
from engine.workspace.items import Item, for_listing, group
from engine.workspace.patch import Hunk, Patch, applied, hunks_of
from engine.workspace.reconcile import text_of, wide_encoding
from engine.workspace.transitions import Transition, to_transitions

LONGEST_DIFF = 400_000


def describe(
    draft: Draft, redact: Redactor, transitions: Collection[Transition] | None = None
) -> tuple[FileChange, ...]:
    """A draft's changes, or else the transitions that are made of them."""
    if transitions is None:
        transitions = to_transitions(draft.changes)
    items = for_listing(group(transitions, draft.is_ignored_folder))
    return tuple(
        describe_item(item, patch_of(item, draft.blobs), draft.blobs, redact) for item in items
    )


def patch_of(item: Item, blobs: Blobs) -> Patch | None:
    """The changes to an item's lines. None if it is binary or too large to compare."""
    if file_hash(item.before) == file_hash(item.main.after):
        return Patch(b"", b"", b"")
    old, new = text_of(item.before, blobs), text_of(item.main.after, blobs)
    return None if old is None or new is None else Patch(old, new, old)


def describe_item(
    item: Item,
    patch: Patch | None,
    blobs: Blobs,
    redact: Redactor,
    left_out: Collection[str] | None = None,
) -> FileChange:
    """With `left_out`, the ids of hunks, each hunk is headed by its id and its state."""
    before, after = file_hash(item.before), file_hash(item.main.after)
    notes = list(notes_on(item, blobs))
    change = FileChange(
        redact(item.path),
        item.action,
        whole=not item.contents and not (item.replaced and item.main.before),
        before=before,
        after=after,
        moved_from=item.moved_from and redact(item.moved_from),
    )
    if patch is None:
        notes.append(f"binary or too large to show{_size(after or before, blobs)}")
        change = replace(change, whole=False)
    elif patch.edits:
        change = _with_diff(change, item, patch, redact, left_out)
    return replace(change, note=redact("; ".join(filter(None, [*notes, change.note]))))


def redacted_lines(data: bytes, item: Item, redact: Redactor) -> list[str]:
    """A file that has been moved keeps the secrets that it had under its old name."""
    text = data.decode("utf-8", "backslashreplace")
    for name in dict.fromkeys([item.main.old or item.path, item.path]):
        text = redact(text, name)
    return text.removesuffix("\n").split("\n") if text else []


def notes_on(item: Item, blobs: Blobs) -> Iterator[str]:
    """What a diff of its lines cannot show."""
    before, after = item.before, item.main.after
    if item.contents:
        files = sum(file_hash(one.before or one.after) is not None for one in item.contents)
        yield f"an ignored folder with {count(files, 'file')}"
        return
    if before != after and before and before.kind != "file":
        yield f"was {_what(before)}"
    if after and after.kind != "file":
        yield _what(after)
    if before and after and before.kind == after.kind:
        if before.mode != after.mode:
            yield f"mode {before.mode:o} → {after.mode:o}"
        old, new = wide_encoding(before, blobs), wide_encoding(after, blobs)
        if old != new and file_hash(before) and file_hash(after):
            yield f"encoding {old or '8-bit'} → {new or '8-bit'}"
    elif after and _has_unusual_mode(after):
        yield f"mode {after.mode:o}"
    if item.main.before and item.replaced and (lost := item.replaced.before):
        yield f"replaces {_what(lost)}{_size(file_hash(lost), blobs)}"


def _what(entry: Entry) -> str:
    return f"a link to {entry.content}" if entry.kind == "link" else f"a {entry.kind}"


def _has_unusual_mode(entry: Entry) -> bool:
    if entry.kind == "folder":
        return entry.mode != NEW_FOLDER_MODE
    return bool(entry.mode & 0o7113)  # it can be run, or anyone can write to it


def _size(name: str | None, blobs: Blobs) -> str:
    is_kept = name is not None and blobs.path(name).is_file()
    return f", {byte_size(blobs.path(name or '').stat().st_size)}" if is_kept else ""


def _with_diff(
    change: FileChange, item: Item, patch: Patch, redact: Redactor, left_out: Collection[str] | None
) -> FileChange:
    lines = list(_unified(item, patch, redact, left_out))
    diff, notes = "\n".join(lines), []
    adds_marker = any(line[0] == "+" and MARKER in line for line in lines)
    if adds_marker and _hides_new_text(patch, redact, item.path):
        notes.append("new text that looks like a secret is hidden")
    if len(diff) > LONGEST_DIFF:
        notes.append(f"only the first {LONGEST_DIFF:,} characters of the diff are shown")
    whole = change.whole and not notes
    if patch.base and patch.drafted and (b"\r\n" in patch.base) != (b"\r\n" in patch.drafted):
        notes.append("line endings changed")
    return replace(
        change,
        diff=diff[:LONGEST_DIFF],
        note="; ".join(notes),
        whole=whole,
        lines_added=sum(line[0] == "+" for line in lines),
        lines_removed=sum(line[0] == "-" for line in lines),
    )


def _hides_new_text(patch: Patch, redact: Redactor, file: str) -> bool:
    before, after = (d.decode("utf-8", "backslashreplace") for d in (patch.base, patch.drafted))
    known = {before[start:end] for start, end in redact.spans(before, file)}
    return any(after[start:end] not in known for start, end in redact.spans(after, file))


def _unified(
    item: Item, patch: Patch, redact: Redactor, left_out: Collection[str] | None
) -> Iterator[str]:
    """Lines are matched as bytes and shown redacted, so a changed secret shows as a change."""
    old, new = patch.lines, applied(patch.lines, patch.edits)
    shown_old = redacted_lines(patch.current, item, redact)
    shown_new = redacted_lines(b"".join(new), item, redact)
    for hunk in hunks_of(patch):
        yield hunk.header if left_out is None else _header_with_state(hunk, left_out)
        if left_out and hunk.id in left_out:
            continue
        for old_index, new_index in hunk.rows():
            if old_index is not None:
                sign = "-" if new_index is None else " "
                raw, shown = old[old_index], shown_old[old_index]
            elif new_index is not None:
                sign, raw, shown = "+", new[new_index], shown_new[new_index]
            yield sign + shown.removesuffix("\r")
            if not raw.endswith(b"\n"):
                yield "\\ No newline at end of file"


def _header_with_state(hunk: Hunk, left_out: Collection[str]) -> str:
    state = ", CONFLICT" if hunk.conflicts else ""
    return f"{hunk.header} hunk {hunk.id}{', LEFT OUT' if hunk.id in left_out else state}"
