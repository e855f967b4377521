"""The files of a SQLite database. Its latest rows can be in a log beside it."""

from pathlib import Path

HEADER = b"SQLite format 3\0"
LOG_SUFFIXES = ("-wal", "-journal")
SUFFIXES = ("", "-shm", *LOG_SUFFIXES)


def database_of(path: str) -> str:
    """The database that a file belongs to, going by its name. Any other path is its own."""
    return path.rpartition("-")[0] if path.endswith(SUFFIXES[1:]) else path


def is_database(file: Path) -> bool:
    return _start_of(file) == HEADER


def pending_logs(root: Path, database: str) -> list[str]:
    """The logs that SQLite would replay. It empties or zeroes one that it is done with."""
    logs = [database + suffix for suffix in LOG_SUFFIXES]
    pending = [log for log in logs if any(_start_of(root / log))]
    return pending if pending and is_database(root / database) else []


def _start_of(file: Path) -> bytes:
    try:
        if not file.is_file():
            return b""
        with file.open("rb") as opened:
            return opened.read(len(HEADER))
    except OSError:
        return b""
