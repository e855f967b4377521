"""What a search looks for, and the lines of a text that have it."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from engine.base.errors import ToolError
from engine.tools.near_misses import lookalikes
from engine.tools.prefilter import loosened
from engine.workspace.paths import spellings

LONGEST_QUERY = 1_000
MOST_REPEATS = 100_000

_NAMES_A_LINE_BREAK = regex.compile(r"\n|\\[nR]|\(\?[a-z]*s")


class MatchingLine(NamedTuple):
    """A line of a text, counted from 1, and where in the line its first match starts."""

    number: int
    text: str
    offset: int
    place: str = ""
    """In a document, the page or sheet."""


class Query:
    """A literal text or a regex. A match stays within a line, unless the query names a break."""

    def __init__(self, text: str, is_regex: bool, match_case: bool) -> None:
        if not 0 < len(text) <= LONGEST_QUERY:
            raise ToolError(f"The query needs 1 to {LONGEST_QUERY:,} characters.")
        if is_regex:
            _check_repeats(text)
        source = text if is_regex else "|".join(map(_literal, spellings(text)))
        try:
            self._pattern = regex.compile(source, regex.M | (0 if match_case else regex.I))
        except regex.error as error:
            raise ToolError(f"The query is not a valid regex: {error}.") from None
        self.is_ascii = text.isascii()
        self.may_ignore_case = not match_case or (is_regex and "(?" in text)
        self._spans_lines = bool(_NAMES_A_LINE_BREAK.search(text)) if is_regex else "\n" in text
        self.prefilter = None if self._spans_lines else loosened(source)
        """A regex that a file's raw text must match, if its redacted text is to match."""
        self._prefilter = regex.compile(self.prefilter or "", regex.I * self.may_ignore_case)

    def may_match(self, raw_text: str, timeout: float) -> bool:
        return bool(self._prefilter.search(raw_text, timeout=timeout))

    def lines_in(self, text: str, timeout: float) -> Iterator[MatchingLine]:
        text = text.replace("\r\n", "\n")
        last = len(text) - text.endswith("\n")
        position, number = 0, 1
        while text and position <= last:
            match = self._pattern.search(text, position, last, timeout=timeout)
            if match is None:
                return
            start = text.rfind("\n", 0, match.start()) + 1
            end = text.find("\n", match.start())
            if end < 0:
                end = last
            number += text.count("\n", position, start)
            if match.end() > end and not self._spans_lines:
                match = self._pattern.search(text, start, end, timeout=timeout)
            if match:
                yield MatchingLine(number, text[start:end], match.start() - start)
            position, number = end + 1, number + 1


def _literal(text: str) -> str:
    """Among words, a curly quote passes for a straight one. Signs alone mean just themselves."""
    if not any(map(str.isalnum, text)):
        return regex.escape(text)
    return "".join(
        f"[{regex.escape(group)}]" if len(group) > 1 else regex.escape(group)
        for group in map(lookalikes, text)
    )


def _check_repeats(source: str) -> None:
    """The library unrolls counted repeats while compiling, with no time-out."""
    repeats = 1
    for least in regex.findall(r"\{(\d+)", source):
        repeats *= max(int(least), 1)
        if repeats > MOST_REPEATS:
            raise ToolError("The regex has too many counted repeats. Use + or * for some.")
