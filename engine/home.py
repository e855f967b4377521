"""Where state lives, and how it is written so that only its owner can read it."""

import errno
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from engine.errors import GeodeError, LedgerError, UsageError

FREE_SPACE = "Free some disk space and try again."
MAKE_WRITABLE = "Make its folder writable, or set GEODE_TUI_HOME to one that is."

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Home:
    """The folders for settings and for data; they are one folder unless the platform has two."""

    config_dir: Path
    data_dir: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Home":
        path = typed_path(folder)
        return cls(path, path)

    @classmethod
    def default(cls) -> "Home":
        if folder := os.environ.get("GEODE_TUI_HOME"):
            return cls.at(folder)
        return cls.platform()

    @classmethod
    def platform(cls) -> "Home":
        import platformdirs

        return cls(
            platformdirs.user_config_path("geode-tui").resolve(),
            platformdirs.user_data_path("geode-tui").resolve(),
        )

    @property
    def config(self) -> Path:
        return self.config_dir / "config.toml"

    @property
    def themes(self) -> Path:
        return self.config_dir / "themes"

    @property
    def ledger(self) -> Path:
        return self.data_dir / "ledger.db"

    @property
    def models(self) -> Path:
        return self.data_dir / "models"

    @property
    def locks(self) -> Path:
        return self.data_dir / "locks"

    def store(self, run_id: str) -> Path:
        """The folder for a run's unredacted bytes: its draft and what undo needs."""
        return self.data_dir / "drafts" / run_id

    def read_config(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.config.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return {}
        except UnicodeDecodeError:
            raise UsageError(f"{self.config} is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise UsageError(f"Cannot read {self.config}: {explain(error)}") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"Cannot read {self.config}: {error}") from None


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
    """A failure leaves the earlier file whole. A device or a pipe is written to as it is."""
    is_special = path.exists() and not path.is_file()
    with (
        nullcontext(path) if is_special else replacing(path) as target,
        target.open("w", encoding="utf-8", newline="") as file,
    ):
        yield file


@contextmanager
def storing(folder: Path) -> Iterator[None]:
    """A failure to write our own state stops the work, as the ledger's does: no agent can mend it.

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


def in_words(error: GeodeError | OSError) -> str:
    if isinstance(error, GeodeError):
        return str(error)
    return f"Cannot {f'use {error.filename}' if error.filename else 'go on'}: {explain(error)}"


def sync(path: Path) -> None:
    """Wait until a file's bytes, or a folder's names, would survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def typed_path(typed: str | Path, start: Path | None = None) -> Path:
    """The absolute path, through links, that a person's words name."""
    try:
        return ((start or Path()) / Path(typed).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise UsageError(f"Cannot use the path {str(typed)[:200]!r}: {error}") from None
