"""Fits transitions to the workspace as it is now, which the user may have changed meanwhile."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from engine.base.text import is_binary, marked_encoding
from engine.workspace.databases import database_of, pending_logs
from engine.workspace.entries import Blobs, Entry, file_hash, glance, inspect, is_folder
from engine.workspace.open_files import open_for_writing
from engine.workspace.patch import Patch
from engine.workspace.paths import check_present, join, name_of, parent
from engine.workspace.transitions import Transition

LARGEST_COMPARED = 20_000_000

SAME_LINES = "you edited the same lines"
EDITED = "you have changed it"
GONE = "you have moved or deleted it"
TAKEN = "something else now has that name"
NO_FOLDER = "its folder is gone"
NEW_CONTENTS = "the folder that it replaces has new files"
IN_USE = "a program has it open for writing"
PARTED_FROM_LOG = "the database has rows in its -wal or -journal file, which would not match it"
UNREADABLE = "it cannot be read"


@dataclass(frozen=True)
class Outcome:
    """What becomes of one transition."""

    transition: Transition | None
    """What to do, with the user's edits merged in. None if the user has done it already."""
    conflict: str = ""
    """Why it cannot be done."""
    merged: bool = False
    patch: Patch | None = None
    """Set where lines had to be merged or left out."""


def text_of(entry: Entry | None, blobs: Blobs) -> bytes | None:
    """A file's bytes, if they are text that is small enough to compare. Empty for a non-file.

    UTF-16 and UTF-32 come as UTF-8, since lines are split and shown as bytes.
    """
    if (name := file_hash(entry)) is None:
        return b""
    path = blobs.path(name)
    if not path.is_file() or path.stat().st_size > LARGEST_COMPARED:
        return None
    data = path.read_bytes()
    if encoding := wide_encoding(entry, blobs):
        try:
            data = data.decode(encoding).encode()
        except UnicodeDecodeError:
            return None
    return None if is_binary(data) else data


def wide_encoding(entry: Entry | None, blobs: Blobs) -> str | None:
    """The form of UTF-16 or UTF-32 that a file's byte-order mark names, if any."""
    name = file_hash(entry)
    if name is None or not blobs.path(name).is_file():
        return None
    with blobs.path(name).open("rb") as file:
        encoding = marked_encoding(file.read(4))
    return None if encoding == "utf-8" else encoding


class Reconciler:
    """Works out what each of a set of transitions would do now. It only reads the workspace."""

    def __init__(self, root: Path, blobs: Blobs, transitions: Collection[Transition]) -> None:
        check_present(root)
        self._root, self._blobs = root, blobs
        self._arriving = {one.new: one for one in transitions if one.new}
        self._by_old_path = {one.old: one for one in transitions if one.old}
        self._vacated = {one.old for one in transitions if one.vacates}
        self._folders: dict[str, bool] = {"": True}

    def outcome(self, one: Transition, left_out: Collection[str] = ()) -> Outcome:
        """`left_out` has the ids of hunks that are not to be applied."""
        try:
            outcome = self._fitted(one, left_out) if one.old else Outcome(one)
            if one.new and (one.renamed or one.old is None) and not outcome.conflict:
                outcome = self._placed(outcome, one)
        except PermissionError:
            return Outcome(one, UNREADABLE)
        made = outcome.transition
        if made is None or made.old is None or made.is_idle or outcome.conflict:
            return outcome
        if made.old in self._open:
            return replace(outcome, conflict=IN_USE)
        if self._parts_database_from_log(made.old):
            return replace(outcome, conflict=PARTED_FROM_LOG)
        return outcome

    def _parts_database_from_log(self, path: str) -> bool:
        """A log corrupts any other version of its database, and without it rows are lost."""
        database = self._by_old_path.get(database_of(path))
        if database is None or database.old is None or database.new is None:
            return False
        logs = pending_logs(self._root, database.old)
        if path != database.old:
            is_left_out = database.is_idle and database.new == database.old
            return path in logs and is_left_out
        steps = map(self._by_old_path.get, logs)
        return any(step is None or step.is_idle for step in steps)

    @cached_property
    def _open(self) -> set[str]:
        return open_for_writing(self._root)

    def _fitted(self, one: Transition, left_out: Collection[str]) -> Outcome:
        """Compare what is at the old path with what the draft started from."""
        assert one.old and one.before
        place, found = self._root / one.old, self._glance(one.old)
        if found is None:
            return Outcome(None) if one.new is None or one.is_idle else Outcome(one, GONE)
        if is_folder(found) != is_folder(one.before):
            return Outcome(None) if one.is_idle else Outcome(one, EDITED)
        if one.before == one.after:  # whatever the user has done to it goes along
            return Outcome(replace(one, before=found, after=found))
        if is_folder(found):
            return Outcome(replace(one, before=found))
        found = inspect(place)
        if found == one.before and not left_out:
            return Outcome(one)
        if found == one.after:
            return Outcome(replace(one, before=found))
        if all(entry and entry.kind == "file" for entry in (found, one.before, one.after)):
            return self._merged(one, self._blobs.capture(place), left_out)
        return Outcome(one, "" if found == one.before else EDITED)

    def _merged(self, one: Transition, found: Entry | None, left_out: Collection[str]) -> Outcome:
        base, drafted = one.before, one.after
        if not (found and base and drafted):
            return Outcome(one, GONE)
        if len({base.mode, drafted.mode, found.mode}) == 3:
            return Outcome(one, EDITED)
        mode = found.mode if drafted.mode == base.mode else drafted.mode
        patch, conflict = None, ""
        if drafted.content in (base.content, found.content):
            content = found.content
        elif found.content == base.content and not left_out:
            content = drafted.content
        else:
            old, new, current = (text_of(entry, self._blobs) for entry in (base, drafted, found))
            encodings = {wide_encoding(entry, self._blobs) for entry in (base, drafted, found)}
            if old is None or new is None or current is None or len(encodings) > 1:
                return Outcome(one, "" if found == base else EDITED)
            patch = Patch(old, new, current)
            result = patch.result(left_out)
            if encoding := encodings.pop():
                result = result.decode().encode(encoding)
            content = self._blobs.add(result)
            conflict = SAME_LINES if patch.conflicts(left_out) else ""
        made = replace(one, before=found, after=Entry("file", content, mode))
        return Outcome(made, conflict, merged=found != base, patch=patch)

    def _placed(self, outcome: Outcome, one: Transition) -> Outcome:
        """Check that there is room at the new path."""
        if not self._will_be_folder(parent(one.path)):
            return replace(outcome, conflict=NO_FOLDER)
        place = self._place_now(one.path)
        found = self._glance(place) if place else None
        if place is None or found is None:
            return outcome
        if place in self._vacated:
            return replace(outcome, conflict=NEW_CONTENTS) if self._keeps_files(place) else outcome
        if one.old is None and (
            (is_folder(found) and is_folder(one.after)) or inspect(self._root / place) == one.after
        ):
            return Outcome(None)
        return replace(outcome, conflict=TAKEN)

    def _place_now(self, path: str) -> str | None:
        """The workspace path whose entry, if left alone, would end up at a path of the result."""
        folder = self._folder_now(parent(path))
        return None if folder is None else join(folder, name_of(path))

    def _folder_now(self, folder: str) -> str | None:
        """The workspace folder that will be at a path of the result, if it is not a new one."""
        if not folder:
            return ""
        arriving = self._arriving.get(folder)
        if arriving and arriving.old:
            return arriving.old if self._is_real_folder(arriving.old) else None
        place = self._place_now(folder)
        stays = place is not None and place not in self._vacated and self._is_real_folder(place)
        return place if stays else None

    def _will_be_folder(self, folder: str) -> bool:
        arriving = self._arriving.get(folder)
        if arriving and arriving.old is None:
            return self._will_be_folder(parent(folder))
        return self._folder_now(folder) is not None

    def _keeps_files(self, path: str) -> bool:
        """Whether a folder that is to be deleted would not be empty."""
        if path in self._renamed or not self._is_real_folder(path):
            return False
        return any(
            child not in self._vacated or self._keeps_files(child) for child in self._children(path)
        )

    @cached_property
    def _renamed(self) -> set[str | None]:
        return {one.old for one in self._arriving.values() if one.renamed}

    def _children(self, folder: str) -> Iterator[str]:
        return (join(folder, name) for name in os.listdir(self._root / folder))

    def _glance(self, path: str) -> Entry | None:
        """What is at a path, never looking through a link above it."""
        return glance(self._root / path) if self._is_real_folder(parent(path)) else None

    def _is_real_folder(self, path: str) -> bool:
        if path not in self._folders:
            self._folders[path] = is_folder(self._glance(path))
        return self._folders[path]
