"""Changing a file's bytes without harm to what the model could not see or cannot type.

That is secrets, line endings, a byte-order mark, and bytes that are not UTF-8. Text here is
decoded with `surrogateescape`, so that every byte comes back as it was.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat

from engine.base.errors import ToolError
from engine.base.redaction import MARKER, Redactor
from engine.base.text import count, is_binary

Span = tuple[int, int]

_BYTE_ORDER_MARK = "\ufeff"
_LINE_END = re.compile(r"\r?\n")
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_OTHER_CHARACTER = re.compile("[^\0-\x7f\udc80-\udcff]")
_SHOWN_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")
_TO_REPLACE_ALL = "Use edit_file, or delete_file first if all of it should go."


def rewritten(data: bytes, content: str, redact: Redactor, file: str = "") -> bytes:
    """`content` in place of a whole file, in that file's conventions."""
    text = _text(data)
    if is_binary(data) or _RAW_BYTE.search(text):
        raise ToolError(f"Refused: the file is not UTF-8 text. {_TO_REPLACE_ALL}")
    _refuse_new_markers(text, content)
    if _usual_ending(text) == "\r\n":
        content = _LINE_END.sub("\r\n", content)
    if any(text[start:end] not in content for start, end in _hidden_spans(text, redact, file)):
        raise ToolError(f"Refused: this would lose a secret in the file. {_TO_REPLACE_ALL}")
    if text.startswith(_BYTE_ORDER_MARK):
        content = _BYTE_ORDER_MARK + content.removeprefix(_BYTE_ORDER_MARK)
    return _bytes(content)


def edited(
    data: bytes, old: str, new: str, every: bool, redact: Redactor, file: str = ""
) -> tuple[bytes, int]:
    """The bytes with `old` replaced, and how many times it was."""
    text = _text(data)
    if _RAW_BYTE.search(text):
        old, new = _with_raw_bytes(text, old, new)
    hidden = _hidden_spans(text, redact, file)
    matches = list(_visible_matches(text, old, hidden))
    if not matches:
        hint = " A redacted value cannot be matched: edit around it." if hidden else ""
        raise ToolError(f"`old` does not occur in the file.{hint}")
    if len(matches) > 1 and not every:
        raise ToolError(f"`old` occurs {len(matches)} times. Add context, or set replace_all.")
    pieces, done, usual = [], 0, _usual_ending(text)
    for start, end in matches:
        pieces += [text[done:start], _with_endings_at(text, start, end, new, usual)]
        done = end
    result = "".join([*pieces, text[done:]])
    _refuse_new_markers(text, result)
    if secrets := _no_longer_hidden(text, hidden, result, redact, file):
        before, after = _as_seen(text, redact, file), _as_seen(result, redact, file)
        if any(after.count(s) > before.count(s) for s in secrets if s not in new):
            raise ToolError("Refused: this would uncover a secret. Keep the name in front of it.")
    return _bytes(result), len(matches)


def hidden_text_note(data: bytes, redact: Redactor, file: str) -> str:
    """What `replace_all` may have missed. Saying whether it did would confirm a guess."""
    if not (hidden := _hidden_spans(_text(data), redact, file)):
        return ""
    values = count(len(hidden), "hidden value")
    return f" The file has {values}, in which `old` was not looked for and may remain."


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise ToolError(f"{text[error.start]!a} is half of a character. Write it whole.") from None


def _with_raw_bytes(text: str, old: str, new: str) -> tuple[str, str]:
    """read_file shows a byte that is not UTF-8 as `\\xe9`, so that is how the model writes it."""
    if _OTHER_CHARACTER.search(new) and not _OTHER_CHARACTER.search(text):
        raise ToolError(
            "Refused: the file is not UTF-8, and this would mix two encodings. Write each "
            "character beyond ASCII as its bytes in the file's encoding, such as \\xe9."
        )
    if _SHOWN_BYTE.search(old) and old in text:
        return old, new  # the file spells out an escape itself
    raw_old, raw_new = (
        _SHOWN_BYTE.sub(lambda shown: chr(0xDC00 + int(shown[1], 16)), one) for one in (old, new)
    )
    return raw_old, raw_new


def _refuse_new_markers(before: str, after: str) -> None:
    if after.count(MARKER) > before.count(MARKER):
        raise ToolError(
            f"Refused: {MARKER} stands for a real value, which this would overwrite or lose. "
            "Use edit_file on the text around it."
        )


def _no_longer_hidden(
    text: str, hidden: list[Span], result: str, redact: Redactor, file: str
) -> list[str]:
    """The secrets that an edit has removed, or else uncovered."""
    if not hidden:
        return []
    still = Counter(result[start:end] for start, end in _hidden_spans(result, redact, file))
    return list(Counter(text[start:end] for start, end in hidden) - still)


def _as_seen(text: str, redact: Redactor, file: str) -> str:
    return redact(_RAW_BYTE.sub("\ufffd", text), file)


def _hidden_spans(text: str, redact: Redactor, file: str) -> list[Span]:
    return redact.spans(_RAW_BYTE.sub("\ufffd", text), file)


def _visible_matches(text: str, old: str, hidden: list[Span]) -> Iterator[Span]:
    """A match that cuts into a secret would spoil it, or confirm a guess at it."""

    def cuts(position: int) -> bool:
        index = bisect_right(hidden, (position, position))
        return index > 0 and position < hidden[index - 1][1]

    return (span for span in _matches(text, old) if not any(map(cuts, span)))


def _matches(text: str, old: str) -> Iterator[Span]:
    """Where `old` is, whichever line endings either has.

    Only a plain literal is found in linear time in text that repeats itself. So the search is
    made with LF alone, and each place is moved on by the CRs that were dropped before it.
    """
    dropped = [crlf.start() - earlier for earlier, crlf in enumerate(re.finditer("\r\n", text))]
    for match in re.finditer(re.escape(old.replace("\r\n", "\n")), text.replace("\r\n", "\n")):
        start, end = match.span()
        yield start + bisect_left(dropped, start), end + bisect_left(dropped, end)


def _usual_ending(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _with_endings_at(text: str, start: int, end: int, new: str, usual: str) -> str:
    """Models write "\\n" whatever the file uses. Each line takes the ending that it replaces."""
    if "\n" not in new:
        return new
    endings = _LINE_END.findall(text, start, end)
    following = _LINE_END.search(text, end, end + 1000)
    nearby = following[0] if following else usual
    further = endings[-1] if endings else nearby
    supply = chain(endings, repeat(further))
    return _LINE_END.sub(lambda written: max(next(supply), written[0], key=len), new)
