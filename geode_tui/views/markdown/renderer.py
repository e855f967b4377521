"""Turns Markdown's blocks into rows: a whole text at once, or a text as it is written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from geode_tui.views.markdown.inline import inline_highlights
from geode_tui.views.markdown.tables import SourceLine, table_rows
from geode_tui.views.rows import Highlight, Row, Span, by_line, highlighted, row
from geode_tui.views.syntax import syntax_highlights

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LONGEST_PARSED = 400_000
"""A longer text is shown as it is."""
MOST_OPEN_LINES = 16
"""How many lines of a stream are parsed again when one more arrives."""

_CONTAINER_SIGNS = re.compile(r"(?:[ \t]*+(?:>|[-*+] |\d{1,9}[.)] ))*+[ \t]*+")
_BULLET = re.compile(r"(?<!\S)[-*+](?= )")
_HEADING_ROLES = {"h1": "title underlined", "h2": "title", "h3": "strong"}


@dataclass
class _Line:
    """A line of the source, and how to show it. Changes to `text` keep each sign's offset."""

    text: str
    highlights: list[Highlight]
    roles: str = ""
    indent: int = 0
    table: int | None = None
    """The number of the first line of the table that it is in."""


class MarkdownRenderer:
    """Turns Markdown into rows. `lead` goes before each, and tables are fitted to `width`."""

    def __init__(self, lead: Span = ("", ""), width: int = 76) -> None:
        self._lead = lead
        self._width = width - len(lead[0])

    def whole(self, text: str, highlights: Sequence[Highlight] = ()) -> list[Row]:
        """`highlights` are in order, with offsets into `text`."""
        lines = [_Line(*line) for line in by_line(text, highlights)]
        if len(text) <= LONGEST_PARSED:
            _mark_blocks(_parse(text), lines, self._width)
        rows = []
        for table, group in groupby(lines, lambda line: line.table):
            if table is None:
                rows += [self._row(line) for line in group]
            else:
                source: list[SourceLine] = [(line.text, line.highlights) for line in group]
                rows += [self._led(each) for each in table_rows(source, self._width)]
        return rows

    def _row(self, line: _Line) -> Row:
        spans = highlighted(line.text, line.highlights, line.roles)
        if not spans and line.roles == "block":
            spans = [(" ", "block")]  # so that an empty line of code has its background
        return self._led(row(*spans, indent=line.indent))

    def _led(self, inner: Row) -> Row:
        if not self._lead[0]:
            return inner
        return Row((self._lead, *inner.spans), len(self._lead[0]) + inner.indent, inner.clip)


class MarkdownStream:
    """Renders a text line by line, at a cost that does not grow with its length.

    `rows[:settled]` will not change again. A long table's columns may differ from one part to the
    next, until the finished text is rendered whole.
    """

    def __init__(self, renderer: MarkdownRenderer) -> None:
        self.rows: list[Row] = []
        self.settled = 0
        self._renderer = renderer
        self._opening: list[str] = []
        """The fence or the table's header that the open lines continue."""
        self._open_lines: list[str] = []
        self._fence: list[str] = []
        """The opening of the code block that the next line is in, if it is in one."""

    def add(self, lines: Sequence[str]) -> None:
        for line in lines:
            self._open_lines.append(line)
            if not line.strip() or len(self._open_lines) >= MOST_OPEN_LINES:
                self._settle()
        self.rows[self.settled :] = self._render(self._open_lines)
        opening = _still_open([*self._opening, *self._open_lines])
        self._fence = opening if len(opening) == 1 else []

    def unfinished(self, tail: str) -> Row:
        """The line that is still being written."""
        return self._renderer.whole("\n".join([*self._fence, tail or " "]))[-1]

    def _settle(self) -> None:
        self.rows[self.settled :] = self._render(self._open_lines)
        self.settled = len(self.rows)
        self._opening, self._open_lines = _still_open([*self._opening, *self._open_lines]), []

    def _render(self, lines: list[str]) -> list[Row]:
        if not lines:
            return []
        return self._renderer.whole("\n".join([*self._opening, *lines]))[len(self._opening) :]


def _still_open(lines: list[str]) -> list[str]:
    """The opening of the code block or table that one more line would belong to."""
    last = next((line for line in reversed(lines) if line.strip()), "")
    indent = last[: len(last) - len(last.lstrip())]
    for token in _parse("\n".join([*lines, f"{indent}| next"])):
        if token.map and token.map[0] < len(lines) < token.map[1]:
            if token.type == "fence":
                return [lines[token.map[0]].lstrip()]
            if token.type == "table_open":
                return lines[token.map[0] : token.map[0] + 2]
    return []


def _mark_blocks(tokens: Sequence["Token"], lines: list[_Line], width: int) -> None:
    quoted_until = 0
    for token in tokens:
        first, end = token.map or (0, 0)
        own = lines[first:end]
        if token.type == "paragraph_open":
            _mark_prose(own)
        elif token.type == "heading_open":
            _mark_heading(own[0], _HEADING_ROLES.get(token.tag, "strong em"))
        elif token.type == "fence":
            _mark_code(own, token.markup, token.info)
        elif token.type == "hr" and not token.level:
            own[0].text, own[0].roles = "─" * min(width, 40), "faint"
        elif token.type == "blockquote_open":
            quoted_until = max(quoted_until, end)
            for line in own:
                if not line.text.strip(" >"):
                    line.text, line.roles = line.text.replace(">", "▎"), "dim"
        elif token.type == "table_open" and first >= quoted_until:
            for line in own:
                line.table = first


def _mark_prose(lines: list[_Line]) -> None:
    source = "\n".join(line.text for line in lines)
    found = by_line(source, sorted(inline_highlights(source)))
    for line, (_, highlights) in zip(lines, found, strict=True):
        line.highlights[:0] = highlights
        signs = _CONTAINER_SIGNS.match(line.text)
        if signs and signs[0]:
            shown = _BULLET.sub("•", signs[0]).replace(">", "▎")
            line.text, line.indent = shown + line.text[len(shown) :], min(len(shown), 12)
            line.highlights.append((0, len(shown), "dim"))


def _mark_heading(line: _Line, roles: str) -> None:
    line.highlights[:0] = inline_highlights(line.text)
    if signs := re.match(r" *#+ *", line.text):
        line.highlights.append((0, signs.end(), "hidden"))
    line.roles = roles


def _mark_code(lines: list[_Line], fence: str, info: str) -> None:
    is_closed = len(lines) > 1 and set(lines[-1].text.strip(" \t\r>")) == {fence[0]}
    code = lines[1:-1] if is_closed else lines[1:]
    source, language = "\n".join(line.text for line in code), next(iter(info.split()), "")
    coloured = by_line(source, syntax_highlights(source, language))
    for line, (_, colours) in zip(code, coloured, strict=False):
        line.highlights[:0] = colours
        line.roles, line.indent = "block", 2
    for line in (lines[0], lines[-1]) if is_closed else lines[:1]:
        line.text, line.roles = line.text.replace(fence, "── ".ljust(len(fence)), 1), "block dim"


def _parse(text: str) -> list["Token"]:
    # To the parser a lone CR would end a line, and its line numbers would no longer be ours.
    return _parser().parse(text.replace("\r", " ") + "\n")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    blocks = ["fence", "blockquote", "hr", "list", "heading", "table"]
    return MarkdownIt("zero").enable(blocks).disable(["inline", "text_join"])
