"""Finds emphasis, code and links in a paragraph, by their offsets in its source."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from geode_tui.views.rows import Highlight

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

    Rule = Callable[[StateInline, bool], bool]

_SIGNS = re.compile(r"[*_`~\[\\]")
_URL = re.compile(r"https?://[^\s<>()\[\]`\"*|]*[^\s<>()\[\]`\"*|.,;:!?']")
_PART_OF_A_NAME = re.compile(r"[A-Za-z0-9/]|\.[a-z]")
_EMPHASIS = {"strong": "strong", "em": "em", "s": "struck"}


def inline_highlights(source: str) -> list[Highlight]:
    found: list[Highlight] = [(*url.span(), "url") for url in _URL.finditer(source)]
    if not _SIGNS.search(source):
        return found
    position, opened = 0, []
    for token in _parser().inline.parse(source, _parser(), {}, []):
        start = position
        position = token.meta.get("end", start + len(token.markup or token.content))
        if token.type == "code_inline":
            found += _between_signs(start, position, len(token.markup), "code")
        elif token.type == "text_special" and len(token.content) == 1 and token.content in "*_`|":
            found.append((start, start + 1, "faint"))
        elif token.type == "link_open":
            opened.append(start)
            position += 1
        elif token.type == "link_close":
            found += _link(opened.pop(), start, position)
        elif token.nesting == 1:
            opened.append(start)
        elif token.nesting == -1:
            first = opened.pop()
            if _is_emphasis(source, first, position):
                found += _between_signs(first, position, len(token.markup), _EMPHASIS[token.tag])
    return found


def _between_signs(start: int, end: int, sign_length: int, role: str) -> list[Highlight]:
    first, last = start + sign_length, end - sign_length
    # Not every terminal can strike text out, and without its signs it would read as still true.
    sign_role = "dim" if role == "struck" else "hidden"
    return [(start, first, sign_role), (first, last, role), (last, end, sign_role)]


def _link(start: int, text_end: int, end: int) -> list[Highlight]:
    """`[text](target)` is shown as `text (target)`."""
    return [
        (start, start + 1, "hidden"),
        (start + 1, text_end, "link"),
        (text_end, text_end + 1, "blank"),
        (text_end + 1, end, "dim"),
    ]


def _is_emphasis(source: str, start: int, end: int) -> bool:
    """Markdown finds emphasis in `2*3*4` and `__init__.py`, where the signs are meant."""
    if re.fullmatch(r"__[a-z_]+__", source[start:end]):
        return False
    before, after = source[max(start - 1, 0) : start], source[end : end + 2]
    return not (_PART_OF_A_NAME.match(before) or _PART_OF_A_NAME.match(after.removeprefix("/")))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt, rules_inline

    parser = MarkdownIt("zero").enable(["emphasis", "strikethrough", "escape", "backticks", "link"])
    parser.inline.ruler.at("backticks", _noting_end(rules_inline.backtick))
    parser.inline.ruler.at("link", _noting_end(rules_inline.link))
    parser.inline.ruler.at("escape", _noting_end(rules_inline.escape))
    return parser


def _noting_end(rule: "Rule") -> "Rule":
    """The parser keeps no offsets, and the tokens of these rules do not show their length."""

    def noting(state: "StateInline", silent: bool) -> bool:
        known = len(state.tokens)
        matched = rule(state, silent)
        if len(state.tokens) > known:
            state.tokens[-1].meta["end"] = state.pos
        return matched

    return noting
