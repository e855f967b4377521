"""A looser form of a query, which rules files out before they are redacted.

A search matches redacted text, and redacting is slow. So a quick pass over the raw bytes comes
first. That pass must keep every file whose redacted text matches: otherwise the results would
depend on a secret, and could confirm a guess at it. The looser query therefore keeps only the
parts that must match outside a redaction marker, and lets anything stand between them.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import regex

from engine.base.redaction import MARKER

GAP = ".*"

Piece = tuple[Any, Any]
"""One item of a parsed regex: its operator and that operator's argument."""

# The ends of a marker, and what stands for a byte that is not valid text.
_NOT_IN_THE_FILE = MARKER[0] + MARKER[-1] + "\ufffd"
_CLASSES = {"CATEGORY_DIGIT": r"\d", "CATEGORY_WORD": r"\w", "CATEGORY_SPACE": r"\s"}
# Python's parser reads these otherwise than the `regex` package, which runs the search.
_READ_DIFFERENTLY = re.compile(r"\[\[|\[:|(?<!\\)\{[^}]*[a-z]|\[[^]]*(?:--|&&|~~|\|\|)")


def loosened(query: str) -> str | None:
    """A regex for both ripgrep and Python, or None if no file can be ruled out."""
    if _READ_DIFFERENTLY.search(query):
        return None
    try:
        return _required(_parser.parse(query))
    except (re.error, regex.error, RecursionError, OverflowError, TimeoutError):
        return None


def _required(pieces: Iterable[Piece]) -> str | None:
    parts: list[str | None] = []
    for is_plain, run in groupby(pieces, key=lambda piece: _plain(piece) is not None):
        if not is_plain:
            parts += map(_required_inside, run)
        elif (source := _plain_sequence(run)) and not _matches_in_marker(source):
            parts.append(source)
    return GAP.join(filter(None, parts)) or None


def _matches_in_marker(source: str) -> bool:
    return bool(regex.search(source, MARKER, regex.IGNORECASE, timeout=0.1))


def _required_inside(piece: Piece) -> str | None:
    operator, argument = piece
    match operator.name:
        case "SUBPATTERN":
            return _required(argument[-1])
        case "MAX_REPEAT" | "MIN_REPEAT" if argument[0] > 0:
            return _required(argument[-1])
        case "BRANCH":
            return _any_of([_required(branch) for branch in argument[-1]])
    return None


def _plain(piece: Piece) -> str | None:
    """A piece written out again, if it needs no context and cannot match a marker's ends."""
    operator, argument = piece
    match operator.name:
        case "LITERAL" | "IN":
            members = [_member(one) for one in (argument if operator.name == "IN" else [piece])]
            if None in members:
                return None
            one_of = f"[{''.join(filter(None, members))}]"
            return None if re.search(one_of, _NOT_IN_THE_FILE) else one_of
        case "SUBPATTERN":
            return _any_of([_plain_sequence(argument[-1])])
        case "BRANCH":
            return _any_of([_plain_sequence(branch) for branch in argument[-1]])
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, body = argument
            source = _plain_sequence(body)
            return source and f"(?:{source}){{{least},{'' if most == _parser.MAXREPEAT else most}}}"
    return None


def _plain_sequence(pieces: Iterable[Piece]) -> str | None:
    sources = [_plain(piece) for piece in pieces]
    return None if None in sources else "".join(filter(None, sources))


def _any_of(choices: list[str | None]) -> str | None:
    return None if None in choices else f"(?:{'|'.join(choice or '' for choice in choices)})"


def _member(piece: Piece) -> str | None:
    operator, argument = piece
    match operator.name:
        case "LITERAL":
            return f"\\U{argument:08x}"
        case "RANGE":
            return "-".join(f"\\U{end:08x}" for end in argument)
        case "CATEGORY":
            return _CLASSES.get(argument.name)
    return None
