"""Which encoding a file is read and written in. Nothing is guessed."""

import codecs
import string

from engine.base.errors import ToolError
from engine.base.text import (
    as_utf8,
    decode,
    is_binary,
    is_utf8,
    marked_encoding,
    shorten,
    with_line_feeds,
)

NAME_THE_ENCODING = "Give its `encoding`, such as cp1252, gbk or cp932."


def text_to_read(data: bytes, encoding: str | None) -> tuple[str, str]:
    """A file's text, and a remark on its encoding if the reader needs one."""
    named, evident = encoding and codec_name(encoding), evident_encoding(data)
    if named and not evident:
        text, remark = decode_as(data, named), ""
    else:
        text, remark = decode(as_utf8(data)), _remark(data, named, evident)
    if "\0" in text[:8192]:
        raise ToolError(
            "It is binary (it has NUL bytes), and of no kind that read_file knows. Try run_shell. "
            "If it is UTF-16 with no byte-order mark, give the `encoding` utf-16-le."
        )
    return with_line_feeds(text), remark


def text_to_change(data: bytes, encoding: str | None) -> tuple[str, str]:
    """A file's text and its encoding, once it is sure that they give the same bytes again."""
    named, evident = encoding and codec_name(encoding), evident_encoding(data)
    if not (named or evident or data.isascii()):
        raise ToolError(f"Refused: the file is not UTF-8. {NAME_THE_ENCODING}")
    if named and evident and not _is_same(named, evident):
        raise ToolError(f"Refused: the file reads as {evident}, not {named}. Leave out `encoding`.")
    chosen = evident or named or "utf-8"
    if chosen == "utf-8-sig":  # which would add a mark that the file does not have
        chosen = "utf-8"
    text = decode_as(data, chosen)
    if "\0" in text[:8192]:
        raise ToolError("Refused: the file is binary. Change it with run_shell.")
    if text.encode(chosen, "replace") != data:
        raise ToolError(f"Refused: saving the file as {chosen} would change other text in it too.")
    return text, chosen


def encode_as(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        character = text[error.start]
        if "\ud800" <= character <= "\udfff":
            raise ToolError(f"{character!a} is half of a character. Write it whole.") from None
        raise ToolError(f"Refused: the file is {encoding}, which has no {character!r}.") from None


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
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ToolError(f"It is not valid {encoding}: see line {line}.") from None


def _remark(data: bytes, named: str | None, evident: str | None) -> str:
    if evident is None and not data.isascii():
        return f"[NOT UTF-8: bytes show as \\xNN, and letters may be wrong. {NAME_THE_ENCODING}]"
    if evident == "utf-8" and not is_utf8(data):
        return "[Some bytes are not UTF-8, and show as \\xNN.]"
    if evident and not _is_same(named or "utf-8", evident):
        return f"[Read as {evident}, which the file itself shows that it is.]"
    return ""


def _is_same(named: str, evident: str) -> bool:
    """`utf-16` names either byte order, and `utf-8-sig` is UTF-8 with a mark."""
    return evident.startswith(named.removesuffix("-sig"))


def _keeps_ascii(encoding: str) -> bool:
    sample = string.ascii_letters + string.digits + "+-/=_\n"
    try:
        return sample.encode().decode(encoding) == sample
    except UnicodeError:
        return False
