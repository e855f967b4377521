"""Turning entries from the stage into changes, each with the `before` that its command saw."""

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from engine.workspace.draft import Draft
from engine.workspace.entries import NEW_FOLDER_MODE, Change, Entry, EntryKind
from engine.workspace.paths import is_in_git, join, parents
from engine.workspace.stage.snapshot import Snapshot

Entries = dict[str, Entry | None]


class ChangeRecorder:
    """Adds what a command left on the stage to the draft, as changes."""

    def __init__(self, draft: Draft, real: Snapshot, is_as_seen: Callable[[str], bool]) -> None:
        self._draft, self._real, self._is_as_seen = draft, real, is_as_seen

    def record(self, entries: Entries) -> Entries:
        """Record entries. Returns them with implied ones added and unchangeable ones dropped."""
        moved = {entry.origin: entry for entry in entries.values() if entry and entry.origin}
        entries = self._with_contents(entries, moved.keys())
        above = {folder for path, entry in entries.items() if entry for folder in parents(path)}
        for folder in above - entries.keys():
            if self._kind(folder) != "folder":
                entries[folder] = Entry("folder", mode=NEW_FOLDER_MODE)
        changes = []
        for path, after in entries.items():
            is_only_moved = path in moved and moved[path].is_unread
            before = replace(moved[path], origin="") if is_only_moved else self._before(path, after)
            changes.append(Change(path, before, after))
        self._draft.record(changes, self._capture)
        return entries

    def _with_contents(self, entries: Entries, moved: Collection[str]) -> Entries:
        """Remove a removed folder's contents too.

        It stays if any of them cannot be removed, unless it is moved, which takes them along.
        """
        removed = {
            path
            for path, entry in entries.items()
            if (entry is None or entry.kind != "folder") and self._kind(path) == "folder"
        }
        contents = [path for path in self._draft.changes if not removed.isdisjoint(parents(path))]
        for folder in removed:
            if removed.isdisjoint(parents(folder)):
                contents += self.contents(folder)
        entries = dict.fromkeys(contents) | entries
        for path in [path for path in entries if path not in moved and self._is_unchangeable(path)]:
            goes_along = any(folder in moved for folder in parents(path))
            for kept in [path] if goes_along else [path, *removed.intersection(parents(path))]:
                entries.pop(kept, None)
        return entries

    def contents(self, folder: str) -> Iterator[str]:
        """The real paths below a folder that the draft does not hide."""
        if self._real.kind(folder) != "folder" or self._draft.is_covered(f"{folder}/*"):
            return
        if not self._is_unchangeable(folder):
            for name in os.listdir(self._real.root / folder):
                yield (path := join(folder, name))
                yield from self.contents(path)

    def _is_unchangeable(self, path: str) -> bool:
        if is_in_git(path) or self._draft.is_protected(path):
            return True
        kind = None if path in self._draft.changes else self._kind(path)
        return kind == "other" or (
            kind in ("file", "folder") and not os.access(self._real.root / path, os.R_OK)
        )

    def _kind(self, path: str) -> EntryKind | None:
        """What the draft has at a path, leaving byproducts aside."""
        if change := self._draft.changes.get(path):
            return change.after.kind if change.after else None
        return None if self._draft.is_covered(path) else self._real.kind(path)

    def _before(self, path: str, after: Entry | None) -> Entry | None:
        if change := self._draft.changes.get(path):
            return change.before
        blobs = self._draft.blobs
        real = blobs.capture(self._real.root / path) if self._kind(path) else None
        # Asked after the capture, so that no edit can fall between the two.
        if real == (after and replace(after, origin="")) or self._is_as_seen(path):
            return real
        return self._draft.lost()

    def _capture(self, path: str) -> Entry:
        """The bytes of a file that was only moved, and is now edited or deleted."""
        real = self._draft.blobs.capture(self._real.root / path)
        return real if real and self._is_as_seen(path) else self._draft.lost()
