"""Which encoding a file is read and written in. Nothing is guessed."""

import codecs
import string

from engine.base.errors import ToolError
from engine.base.text import is_binary, is_utf8, marked_encoding, shorten

NAME_THE_ENCODING = "Give its `encoding`, such as cp1252, gbk or cp932."


def evident_encoding(data: bytes) -> str | None:
    """The encoding that the bytes themselves show: by a byte-order mark, or by being UTF-8."""
    if marked := marked_encoding(data):
        return marked
    return "utf-8" if not data.isascii() and is_utf8(data) else None


def codec_name(encoding: str) -> str:
    """Python's own name for a text encoding."""
    try:
        "a".encode(encoding)  # fails for a codec that is not for text, such as base64
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise ToolError(f"{shorten(encoding, 40)} is not an encoding that is known here.") from None


def decode_as(data: bytes, encoding: str) -> str:
    """The text, if every byte of it is valid in an encoding. A byte-order mark is kept."""
    # Read as EBCDIC or UTF-16, a secret in ASCII would come out in a form that is not redacted.
    may_be_wide = is_binary(data) or marked_encoding(data)
    if not may_be_wide and not _keeps_ascii(encoding):
        raise ToolError(f"It is not {encoding}, or is in a form that only run_shell can convert.")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ToolError(f"It is not valid {encoding}: see line {line}.") from None


def _keeps_ascii(encoding: str) -> bool:
    sample = string.ascii_letters + string.digits + "+-/=_\n"
    return sample.encode().decode(encoding, "replace") == sample
