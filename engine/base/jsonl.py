"""Files of JSON lines that grow as work is done, so that stopped work can be resumed."""

import json
import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from engine.base.errors import GeodeError, Refused, UsageError
from engine.base.files import explain, make_private_folder, write_private
from engine.base.locks import Lock
from engine.base.text import byte_size, shorten

LONGEST_LINE = 100_000_000

JsonObject = Mapping[str, Any] | BaseModel


class BadLine(UsageError):
    """A line of a file cannot be used. `problem` is a clause, such as "it is not JSON"."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem}. Correct or remove that line.")


class JsonlFile:
    """A file with one JSON object on each line, which one process at a time adds to.

        file = JsonlFile(path)
        with file.locked():
            done = [] if file.is_empty() else [json.loads(text) for _, text in file.lines()]
            file.append({"id": len(done)})

    Reading never changes the file. A last line that a crash cut short is skipped, and the next
    `append` removes it. A whole last line counts, with or without its newline. So read and check
    the file before adding to it: it may be something else of the user's.

    Args:
        path: The file. It and its folders are made when first needed, for their owner alone.
        durable: Whether `append` waits until its lines are on the disk.
    """

    def __init__(self, path: Path, *, durable: bool = False) -> None:
        self.path = path
        self._durable = durable

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """The number and text of each line that is not blank. The caller parses and checks it."""
        try:
            with self.path.open("rb") as file:
                for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), 1):
                    if len(line) == LONGEST_LINE:
                        limit = byte_size(LONGEST_LINE)
                        raise BadLine(self.path, number, f"it is over {limit} long")
                    text = line.removeprefix(BOM_UTF8).strip()
                    if text and not is_cut_short(line):
                        yield number, text
        except OSError as error:
            raise UsageError(f"Cannot read {self.path}: {explain(error)}") from None

    def is_empty(self) -> bool:
        """Whether the file is missing, or has no whole line."""
        return not self.path.exists() or next(self.lines(), None) is None

    def append(self, *rows: JsonObject) -> None:
        data = _encode(rows)
        with self._writing(), open(self.path, "a+b", opener=_open_private) as file:
            _end_last_line(file)
            file.write(data)
            if self._durable:
                file.flush()
                os.fsync(file.fileno())

    def replace(self, rows: Iterable[JsonObject]) -> None:
        """Make these rows the whole file, in one step."""
        with self._writing():
            write_private(self.path, _encode(rows), durable=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the file's only writer. If there is one already, this is refused at once."""
        lock_path = self.path.with_name(f".{self.path.name}.lock")
        with self._writing():
            lock_path.touch(0o600)  # a folder that cannot be written is reported as this file's
        lock = Lock(lock_path)
        if not lock.acquire():
            raise Refused(f"Another process is writing {self.path}. Wait for it, or stop it.")
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            make_private_folder(self.path.parent)
            yield
        except OSError as error:
            raise GeodeError(f"Cannot write {self.path}: {explain(error)}") from error


def is_cut_short(line: bytes) -> bool:
    """Whether a line is only the start of a JSON object, as a crash during a write leaves it.

    Any other faulty line may be a person's work, and so must be reported and never dropped.
    """
    if line.endswith(b"\n"):
        return False
    # After a power cut, the end of a file can read as zeros.
    text = line.rstrip(b"\0").decode("utf-8-sig", "replace").strip()
    if not text:
        return line.endswith(b"\0")
    try:
        json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return _starts_an_object(text)
    return False


def first_problem(error: ValidationError) -> str:
    """What is wrong with a row, as a clause for `BadLine`."""
    first = error.errors()[0]
    name = shorten(".".join(map(str, first["loc"])), 60)
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] == "missing":
        return f"`{name}` is missing"
    if first["type"] == "float_parsing":
        cause = "write a plain number, such as 0.25"
    if not name:
        return cause
    return f"`{name}` is {shorten(repr(first['input']), 40)} ({cause[0].lower()}{cause[1:]})"


def _starts_an_object(text: str) -> bool:
    try:
        return isinstance(from_json(text, allow_partial=True), dict)
    except ValueError:
        return False


def _end_last_line(file: BinaryIO) -> None:
    """Give a whole last line its newline, or remove one that was cut short."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 1, 0))
    if file.read(1) in (b"", b"\n"):
        return
    file.seek(0)
    last_line = file.read().rpartition(b"\n")[2]
    if is_cut_short(last_line):
        file.truncate(size - len(last_line))
    else:
        file.write(b"\n")


def _encode(rows: Iterable[JsonObject]) -> bytes:
    return "".join(f"{_as_text(row)}\n" for row in rows).encode()


def _as_text(row: JsonObject) -> str:
    return row.model_dump_json() if isinstance(row, BaseModel) else json.dumps(row, default=str)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
