"""Opens the ledger for any number of threads and processes, and explains SQLite's failures."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.base.errors import LedgerError
from engine.base.files import FREE_SPACE, MAKE_WRITABLE, make_private_folder, storing
from engine.base.home import Home
from engine.base.locks import Lock
from engine.base.text import shorten

FORMAT = 2
"""The number of the latest migration in `migrations.py`."""
PATIENCE = 60.0
"""Seconds to wait for another writer."""
SECONDS_BETWEEN_TRIES = 0.01

DAMAGE = (ValueError, TypeError, KeyError)
"""What a damaged value raises when it is turned into a record. SQLite cannot tell."""

Columns = dict[str, Any]

_PRAGMAS = (
    "foreign_keys = ON",
    "recursive_triggers = ON",
    "synchronous = NORMAL",
    "secure_delete = ON",
    "cache_size = -400",  # kB for each thread; the system caches the file once for all of them
)


class LedgerFile:
    """The SQLite file, with a connection for each thread that uses it.

    sqlite-utils does the migrations. Reads and writes use `sqlite3`, since importing sqlite-utils
    takes a third of a listing's time, and its one-row writes are six times slower.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        self._opened: list[tuple[sqlite3.Connection, threading.RLock]] = []
        with self._explained(), storing(path.parent):
            make_private_folder(path.parent)
            if not path.exists():
                path.touch(0o600)  # SQLite gives its side files the same mode
            elif not path.stat().st_size and Home.at(path.parent).locks.exists():
                # This home has had runs, and SQLite would take the file for a new one.
                raise LedgerError(
                    f"The ledger {path} has been emptied. Restore it from a backup, or delete it."
                )
            self._migrate()

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[Columns]:
        with self._explained():
            cursor = self._db.execute(sql, parameters)
            names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def values(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """The first column of each row."""
        with self._explained():
            return [row[0] for row in self._db.execute(sql, parameters)]

    def count(self, table: str, condition: str, parameters: Sequence[Any] = ()) -> int:
        return int(self.values(f"SELECT count(*) FROM {table} WHERE {condition}", parameters)[0])

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        with self.writing():
            return self._db.execute(sql, parameters).rowcount

    def insert(self, table: str, row: Columns) -> int:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        with self.writing():
            return self._db.execute(sql, list(row.values())).lastrowid or 0

    def insert_all(self, table: str, rows: Sequence[Columns]) -> None:
        with self.writing():
            for row in rows:
                self.insert(table, row)

    def update(self, table: str, row_id: str | int, changes: Columns) -> None:
        assignments = ", ".join(f"{name} = ?" for name in changes)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*changes.values(), row_id])

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[None]:
        """A transaction. Every one survives a killed process; a durable one, a power cut too."""
        with self._explained():
            connection = self._db
            if connection.in_transaction:
                yield
                return
            if durable:
                connection.execute("PRAGMA synchronous = FULL")
            try:
                # Taking the write lock first lets a read inside the transaction be relied on.
                connection.execute("BEGIN IMMEDIATE")
                yield
                connection.commit()
            finally:
                connection.rollback()
                if durable:
                    connection.execute("PRAGMA synchronous = NORMAL")

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        with self.writing():
            self._db.execute("SAVEPOINT part")
            try:
                yield
            except BaseException:
                self._db.execute("ROLLBACK TO part")
                raise
            self._db.execute("RELEASE part")

    def is_locked(self) -> bool:
        """Whether a write would have to wait for another thread or process."""
        with self._explained():
            connection = self._db
            if connection.in_transaction:
                return False
            connection.execute("PRAGMA busy_timeout = 0")
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:  # any other fault is for the write to explain
                return error.sqlite_errorname.startswith("SQLITE_BUSY")
            finally:
                connection.rollback()
                connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")
            return False

    async def unlocked(self) -> None:
        import asyncio  # which a command that only lists runs does without

        deadline = time.monotonic() + PATIENCE
        while self.is_locked():
            if time.monotonic() > deadline:
                raise LedgerError(f"Cannot use the ledger {self.path}: it is locked. {_CLOSE_IT}")
            await asyncio.sleep(SECONDS_BETWEEN_TRIES)

    def damaged(self, what: str) -> LedgerError:
        return LedgerError(f"{what} is damaged in the ledger {self.path}. {_RESTORE}")

    def close(self) -> None:
        while self._opened:
            db, in_use = self._opened.pop()
            with in_use:  # closing under a thread that is still reading would crash the process
                db.close()
        self._local = threading.local()

    @property
    def _in_use(self) -> threading.RLock:
        lock: threading.RLock = vars(self._local).setdefault("in_use", threading.RLock())
        return lock

    @property
    def _db(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = sqlite3.connect(self.path, timeout=PATIENCE, check_same_thread=False)
            self._local.connection = connection
            self._opened.append((connection, self._in_use))
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
        return connection

    def _migrate(self) -> None:
        [found] = self.values("PRAGMA user_version")
        if found > FORMAT:
            self.close()
            raise LedgerError(
                f"{self.path} is in format {found}, and this version reads up to {FORMAT}. "
                "It was left untouched; upgrade geode-tui."
            )
        if found < FORMAT:
            lock = Lock(self.path.with_suffix(".migrating"))
            if not lock.acquire(PATIENCE):
                raise LedgerError(f"Another process is still upgrading {self.path}. Try again.")
            try:
                from engine.ledger.migrations import upgrade

                upgrade(self._db)
            finally:
                lock.release()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._in_use:
                yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            remedy = next((text for start, text in _REMEDIES if name.startswith(start)), _RESTORE)
            cause = shorten(str(error), 120)  # SQLite quotes a damaged value whole
            raise LedgerError(f"Cannot use the ledger {self.path}: {cause}. {remedy}") from error
        except UnicodeDecodeError as error:  # raised in place of an error that quotes damage
            raise LedgerError(f"The ledger {self.path} is damaged. {_RESTORE}") from error


_RESTORE = "Restore it from a backup, salvage it with sqlite3's .recover, or move it aside."
_CLOSE_IT = "Close the program that is writing to it, and try again."
_REMEDIES: list[tuple[tuple[str, ...], str]] = [
    (("SQLITE_FULL", "SQLITE_IOERR"), FREE_SPACE),
    (("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM"), MAKE_WRITABLE),
    (("SQLITE_BUSY", "SQLITE_LOCKED"), _CLOSE_IT),
    (("SQLITE_CONSTRAINT", "SQLITE_TOOBIG"), "Nothing was changed."),
]
