"""Opens the files that people bring, and those that a measurement appends to."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from engine.base.errors import UsageError
from engine.base.text import byte_size

LARGEST_FILE = 500_000_000
LONGEST_LINE = 100_000_000


class BadLine(UsageError):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem}. Correct or remove that line.")


def read_text(path: Path, largest: int = LARGEST_FILE) -> str:
    try:
        if (size := path.stat().st_size) > largest:
            limit = byte_size(largest)
            raise UsageError(f"{path} is {byte_size(size)}, and the limit is {limit}. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise _unreadable(path, error) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: it is not UTF-8. Save the file as UTF-8.") from None


def whole_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Numbered lines of JSON, without blank ones, or a last one that a crash has cut short."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), 1):
                if len(line) == LONGEST_LINE:
                    raise BadLine(path, number, f"it is over {byte_size(LONGEST_LINE)} long")
                text = line.removeprefix(BOM_UTF8).strip()
                if text and (line.endswith(b"\n") or _is_json(text)):
                    yield number, text
    except OSError as error:
        raise _unreadable(path, error) from None


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _unreadable(path: Path, error: OSError) -> UsageError:
    return UsageError(f"Cannot read {path}: {error.strerror}.")
