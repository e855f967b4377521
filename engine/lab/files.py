"""Opens the text files that people bring to the lab."""

from pathlib import Path

from engine.base.errors import UsageError
from engine.base.text import byte_size

LARGEST_FILE = 500_000_000


def read_text(path: Path, largest: int = LARGEST_FILE) -> str:
    try:
        if (size := path.stat().st_size) > largest:
            limit = byte_size(largest)
            raise UsageError(f"{path} is {byte_size(size)}, and the limit is {limit}. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: it is not UTF-8. Save the file as UTF-8.") from None
