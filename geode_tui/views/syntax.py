"""Syntax colours, as roles. A theme decides how each looks."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from geode_tui.views.rows import Highlight

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LONGEST_CODE = 50_000
LONGEST_LINE = 1000
"""Longer code stays plain, since some lexers take quadratic time."""

_ROLES = {
    "Comment": "dim",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Name.Tag": "keyword",
    "Name.Function": "name",
    "Name.Class": "name",
    "Name.Builtin": "name",
    "Name.Decorator": "name",
    "Name.Attribute": "name",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Generic.Inserted": "good",
    "Generic.Deleted": "bad",
    "Generic.Subheading": "dim",
    "Generic.Prompt": "dim",
}


def syntax_highlights(code: str, language: str) -> list[Highlight]:
    """`language` is a name such as `python`, or a file's ending such as `py`."""
    if len(code) > LONGEST_CODE or max(map(len, code.split("\n"))) > LONGEST_LINE:
        return []
    lexer = _lexer(language.lower())
    if lexer is None:
        return []
    highlights, start = [], 0
    # The offsets that lexers give are unreliable, where one hands part of the text to another.
    for _, kind, text in lexer.get_tokens_unprocessed(code + "\n"):
        if not code.startswith(text.removesuffix("\n"), start):
            break
        if role := _role(kind):
            highlights.append((start, min(start + len(text), len(code)), role))
        start += len(text)
    return [(start, end, role) for start, end, role in highlights if start < end]


@lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    known = [(names, patterns) for _, names, patterns, _ in get_all_lexers(plugins=False) if names]
    by_name = [names for names, _ in known if language in names]
    by_ending = [names for names, patterns in known if f"*.{language}" in patterns]
    found = by_name or by_ending
    return get_lexer_by_name(found[0][0]) if found else None


@cache
def _role(kind: tuple[str, ...]) -> str:
    return _ROLES.get(".".join(kind[:2])) or _ROLES.get(".".join(kind[:1]), "")
