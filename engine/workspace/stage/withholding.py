"""What a command wrote that is kept out of the draft, since applying it would do harm."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from engine.workspace.databases import SUFFIXES, database_of, is_database
from engine.workspace.draft import Draft
from engine.workspace.entries import Entry, hash_of
from engine.workspace.open_files import open_for_writing
from engine.workspace.paths import parent, parents
from engine.workspace.readings import ABSENT
from engine.workspace.stage.recording import Entries


def withheld(draft: Draft, entries: Entries, is_as_seen: Callable[[str], bool]) -> Entries:
    """The entries to record in place of some of a command's. The agent is told where it matters."""
    paths = [*_unseen_versions(draft, entries), *_databases(draft, entries, is_as_seen)]
    return {path: draft.movable(path) for path in paths}


def _stays_in_place(draft: Draft, entries: Entries, path: str) -> bool:
    """Whether the command left a file's folder where it was, and did not move the file."""
    folder, earlier = parent(path), draft.movable(path)
    if folder in entries:
        was, now = draft.movable(folder), entries[folder]
        if not (was and now and now.kind == "folder" and now.origin in ("", was.origin)):
            return False
    entry = entries[path]
    if earlier is None or (entry and entry.origin == earlier.origin):
        return True
    is_moved = any(one and one.origin and one.origin == earlier.origin for one in entries.values())
    return not is_moved and (entry is None or (entry.kind == "file" and not entry.origin))


def _unseen_versions(draft: Draft, entries: Entries) -> Iterator[str]:
    """Files that the user edited after the agent read them, and that the command then replaced."""
    for path in sorted(entries.keys() & draft.readings.versions.keys()):
        entry, version = entries[path], draft.version(path)
        if version in (ABSENT, draft.readings.versions[path]):
            continue
        is_kept = entry is not None and (entry.is_unread or entry.content == version)
        folders = _deleted_with(draft, entries, path)
        if not is_kept and (folders or _stays_in_place(draft, entries, path)):
            draft.notices.append(
                f"{path} changed after you read it, so what this command did to it was not kept. "
                "Read all of it again first."
            )
            yield from (*folders, path)


def _deleted_with(draft: Draft, entries: Entries, path: str) -> list[str]:
    """The folders above a file that the command deleted with it. None if any of them is moved."""
    folders = [one for one in parents(path) if one in entries and entries[one] is None]
    origins = {entry.origin for entry in entries.values() if entry and entry.origin}
    earlier = filter(None, map(draft.movable, [*parents(path), path]))
    return [] if any(entry.origin in origins for entry in earlier) else folders


def _databases(draft: Draft, entries: Entries, is_as_seen: Callable[[str], bool]) -> Iterator[str]:
    """The files of each SQLite database that was only read. A reader moves rows between them."""
    parts = (path for path in entries if is_database_part(draft, path))
    for database in sorted(set(map(database_of, parts))):
        paths = [database + suffix for suffix in SUFFIXES]
        before = [draft.movable(path) for path in paths]
        after = [entries.get(path, entry) for path, entry in zip(paths, before, strict=True)]
        touched = [path for path in paths if path in entries]
        if not (_is_database(draft, before[0]) and _is_database(draft, after[0])):
            continue
        if not all(_stays_in_place(draft, entries, path) for path in touched):
            continue
        if all(map(is_as_seen, touched)):
            if _rows_hash(draft, before) == _rows_hash(draft, after):
                yield from touched
        elif database in open_for_writing(draft.root):
            draft.notices.append(
                f"Another program is writing to {database}, so nothing that this command may "
                "have written to it was kept."
            )
            yield from touched


def is_database_part(draft: Draft, path: str) -> bool:
    """Whether a path is named like a database's log, or has such a log beside it."""
    return database_of(path) != path or os.path.lexists(f"{draft.root}/{path}-wal")


def _is_database(draft: Draft, entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "file" and is_database(draft.bytes_of(entry))


def _rows_hash(draft: Draft, files: list[Entry | None]) -> object:
    """A hash of a database once its log is folded into it. A damaged one equals no other."""
    with tempfile.TemporaryDirectory(dir=draft.store) as folder:
        copy = Path(folder, "database")
        try:
            for suffix, entry in zip(SUFFIXES, files, strict=True):
                if entry and entry.kind == "file" and suffix != "-shm":
                    shutil.copyfile(draft.bytes_of(entry), f"{copy}{suffix}")
            with closing(sqlite3.connect(copy)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except (OSError, sqlite3.Error):
            return object()
        return hash_of(copy)
