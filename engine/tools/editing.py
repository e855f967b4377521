"""Changing a file's bytes without harm to what the model could not see or cannot type.

That is secrets, line endings, the encoding and a byte-order mark.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat

from engine.base.errors import ToolError
from engine.base.redaction import MARKER, Redactor
from engine.base.text import LINE_NUMBER, count, with_line_feeds
from engine.records.observations import Replacements
from engine.tools.encodings import encode_as, text_to_change
from engine.tools.near_misses import nearly_matching_lines, spelled_out

Span = tuple[int, int]

LONGEST_QUOTED = 2_000
MOST_PLACES_NAMED = 8

_BYTE_ORDER_MARK = "\ufeff"
_LINE_END = re.compile(r"\r?\n")
_TO_REPLACE_ALL = "Use edit_file, or delete_file first if all of it should go."


def rewritten(
    data: bytes, content: str, redact: Redactor, file: str = "", *, keep_crlf: bool = True
) -> bytes:
    """`content` in place of a whole file, in that file's conventions."""
    try:
        text, encoding = text_to_change(data, None)
    except ToolError:
        raise ToolError(f"Refused: the file is not UTF-8 text. {_TO_REPLACE_ALL}") from None
    _refuse_line_numbers(text, content)
    _refuse_new_markers(text, content)
    if keep_crlf and _usual_ending(text) == "\r\n":
        content = _LINE_END.sub("\r\n", content)
    if any(text[start:end] not in content for start, end in redact.spans(text, file)):
        raise ToolError(f"Refused: this would lose a secret in the file. {_TO_REPLACE_ALL}")
    if text.startswith(_BYTE_ORDER_MARK):
        content = _BYTE_ORDER_MARK + content.removeprefix(_BYTE_ORDER_MARK)
    return encode_as(content, encoding)


def edited(
    data: bytes,
    old: str,
    new: str,
    every: bool,
    redact: Redactor,
    file: str = "",
    encoding: str | None = None,
) -> tuple[bytes, Replacements]:
    """The bytes with `old` replaced, and where it was."""
    stored, encoding = text_to_change(data, encoding)
    text = with_line_feeds(stored)
    hidden = redact.spans(text, file)
    matches = list(_visible_matches(text, old, hidden))
    if not matches:
        hint = " A redacted value cannot be matched: edit around it." if hidden else ""
        raise ToolError(_why_absent(redact(text, file), old) + hint)
    if len(matches) > 1 and not every:
        raise ToolError(
            f"`old` occurs {len(matches)} times, at {_places(text, matches)}. "
            "Add context, or set replace_all."
        )
    _refuse_line_numbers(text, new)
    pieces, done, usual = [], 0, _usual_ending(text)
    for start, end in matches:
        pieces += [text[done:start], _with_endings_at(text, start, end, new, usual)]
        done = end
    result = "".join([*pieces, text[done:]])
    _refuse_new_markers(text, result)
    if secrets := _no_longer_hidden(text, hidden, result, redact, file):
        before, after = redact(text, file), redact(result, file)
        if any(after.count(s) > before.count(s) for s in secrets if s not in new):
            raise ToolError("Refused: this would uncover a secret. Keep the name in front of it.")
    if text != stored:
        result = _LINE_END.sub("\r", result)
    first_line = text.count("\n", 0, matches[0][0]) + 1
    return encode_as(result, encoding), Replacements(first_line, len(matches))


def hidden_text_note(data: bytes, redact: Redactor, file: str, encoding: str | None = None) -> str:
    """What `replace_all` may have missed. Saying whether it did would confirm a guess."""
    text, _ = text_to_change(data, encoding)
    if not (hidden := redact.spans(with_line_feeds(text), file)):
        return ""
    values = count(len(hidden), "hidden value")
    return f" The file has {values}, in which `old` was not looked for and may remain."


def _why_absent(shown: str, old: str) -> str:
    """`shown` is the file's redacted text, so that a near miss at a secret gets no hint."""
    if LINE_NUMBER.search(old) and not LINE_NUMBER.search(shown):
        return "`old` has read_file's line numbers, which are not in the file. Leave them out."
    if nearly := nearly_matching_lines(shown, old):
        number, passage = nearly
        quoted = f" The file has: {spelled_out(passage)}" if len(passage) < LONGEST_QUOTED else ""
        return (
            f"`old` does not occur exactly. From line {number}, the text differs from it only in "
            f"white space, quotes, dashes or how accents are stored.{quoted}"
        )
    return f"`old` does not occur in the file.{_where_it_departs(shown, old)}"


def _where_it_departs(shown: str, old: str) -> str:
    """For an `old` of several lines whose start occurs once: the file's line that it gets wrong."""
    shown, wanted = shown.replace("\r\n", "\n"), old.replace("\r\n", "\n").split("\n")

    def start(lines: int) -> str:
        return "\n".join(wanted[:lines]) + "\n"

    right = bisect_left(range(1, len(wanted)), True, key=lambda lines: start(lines) not in shown)
    if not right or shown.count(start(right)) != 1:
        return ""
    before, _, after = shown.partition(start(right))
    number, line = before.count("\n") + right + 1, after[:LONGEST_QUOTED].partition("\n")[0]
    return f" It starts right, but line {number} of the file is: {spelled_out(line)}."


def _places(text: str, matches: list[Span]) -> str:
    numbers = dict.fromkeys(text.count("\n", 0, at) + 1 for at, _ in matches[:MOST_PLACES_NAMED])
    more = ", …" if len(matches) > MOST_PLACES_NAMED else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}{more}"


def _refuse_line_numbers(before: str, written: str) -> None:
    numbers = [int(label[:-1]) for label in LINE_NUMBER.findall(written) if len(label) < 12]
    is_a_run = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    is_every_line = len(numbers) == written.rstrip("\n").count("\n") + 1
    if is_a_run and is_every_line and not LINE_NUMBER.search(before):
        raise ToolError("Refused: this would write read_file's line numbers. Leave them out.")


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
    still = Counter(result[start:end] for start, end in redact.spans(result, file))
    return list(Counter(text[start:end] for start, end in hidden) - still)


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
