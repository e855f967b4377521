"""Small operations on text that every part of the engine needs."""

import codecs
import re
import string
from collections.abc import Sequence

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""For a character class: Thai, Lao, Japanese and Chinese, which put no spaces between words."""

LINE_NUMBER_MARK = "→"
"""Stands between a line's number and the line, where a tool shows a file."""
LINE_NUMBER = re.compile(rf"^\d+{LINE_NUMBER_MARK}", re.MULTILINE)

_SMALL_LETTERS_AND_SPACE = (string.ascii_lowercase + " ").encode()
_DIGITS = string.digits.encode()
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def decode(data: bytes) -> str:
    """Bytes as text for reading. Bytes that are not UTF-8 show as escapes such as `\\xe9`."""
    return data.decode("utf-8-sig", "backslashreplace")


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark names, if the bytes start with one."""
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)


def as_utf8(data: bytes) -> bytes:
    """UTF-16 or UTF-32 with a byte-order mark as UTF-8, for reading. Other bytes are unchanged."""
    encoding = marked_encoding(data)
    if encoding is None or encoding == "utf-8":
        return data
    return data.decode(encoding, "replace").encode()


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def well_formed(text: str) -> str:
    """Spell out lone surrogates, which neither JSON on the wire nor SQLite accepts."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8192]


def with_line_feeds(text: str) -> str:
    """For a text whose every line ends in a lone CR, as Excel's "CSV (Macintosh)" does."""
    return text if "\n" in text else text.replace("\r", "\n")


def without_line_numbers(text: str) -> str:
    return LINE_NUMBER.sub("", text) if LINE_NUMBER_MARK in text else text


def estimate_tokens(text: str) -> int:
    """A cautious count. Digits, capitals, signs and other scripts cost far more than prose."""
    data = text.encode("utf-8", "replace")
    dense = data.translate(None, _SMALL_LETTERS_AND_SPACE)
    others = len(dense.translate(None, _DIGITS))
    return int((len(data) - len(dense)) / 3.7 + (len(dense) - others) + others * 0.75) + 1


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    start = text[: limit * 8]  # enough to fill the line, without splitting all of a huge text
    line = " ".join(start.split())
    is_whole = len(line) <= limit and len(start) == len(text)
    return line if is_whole else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def byte_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if size < 1000:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def printable(text: str) -> str:
    """Text that a terminal can only display: control codes become symbols such as `␛`."""
    return _CONTROL.sub(_symbol, well_formed(text))


def _symbol(control: re.Match[str]) -> str:
    code = ord(control[0])
    return chr(0x2400 + code) if code < 0x20 else f"\\x{code:02x}"
