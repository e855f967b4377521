"""Writing files safely and for their owner alone, and explaining what goes wrong with them."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from engine.base.errors import GeodeError, LedgerError, UsageError

FREE_SPACE = "Free some disk space and try again."
MAKE_WRITABLE = "Make its folder writable, or set GEODE_TUI_HOME to one that is."

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def make_private_folder(path: Path) -> None:
    """Create a folder and its missing parents, each for its owner alone."""
    if not path.is_dir():
        make_private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace a file in one step. A durable one is on the disk by the time this returns."""
    make_private_folder(path.parent)
    with replacing(path, durable=durable) as partial:
        partial.write_bytes(data)


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """A new owner-only file, which takes a path's place if the block ends well."""
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    partial.touch(0o600, exist_ok=False)
    try:
        yield partial
        if durable:
            sync(partial)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
    if durable:
        sync(path.parent)


@contextmanager
def rewriting(path: Path) -> Iterator[TextIO]:
    """Open a text file to replace it in one step. A device or a pipe is written to directly."""
    is_special = path.exists() and not path.is_file()
    with (
        nullcontext(path) if is_special else replacing(path) as target,
        target.open("w", encoding="utf-8", newline="") as file,
    ):
        yield file


@contextmanager
def storing(folder: Path) -> Iterator[None]:
    """Turn a failure to write our state in `folder` into a `LedgerError`, which stops the run.

    An error about any other file, such as one being copied in, passes through.
    """
    try:
        yield
    except OSError as error:
        named = Path(error.filename or folder)
        if error.errno in _NO_ROOM:
            remedy = FREE_SPACE
        elif named.is_relative_to(folder) or folder.is_relative_to(named):
            remedy = MAKE_WRITABLE
        else:
            raise
        raise LedgerError(f"Cannot write to {folder}: {error.strerror}. {remedy}") from error


def explain(error: OSError) -> str:
    """The system's cause, with the remedy if that is certain."""
    cause = error.strerror or str(error)
    return f"{cause}. {FREE_SPACE}" if error.errno in _NO_ROOM else f"{cause}."


def error_message(error: GeodeError | OSError) -> str:
    if isinstance(error, GeodeError):
        return str(error)
    action = f"use {error.filename}" if error.filename else "go on"
    return f"Cannot {action}: {explain(error)}"


def sync(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def typed_path(typed: str | Path, start: Path | None = None) -> Path:
    """A path that a person typed, made absolute, with `~` and links resolved."""
    try:
        return ((start or Path()) / Path(typed).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise UsageError(f"Cannot use the path {str(typed)[:200]!r}: {error}") from None
