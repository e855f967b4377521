"""Recognises secrets whose values we do not know: by their shape, or by the name that they have.

A miss leaks a secret, and a false match hides ordinary text and stops it from being edited, so each
rule has its exceptions. Every pattern is linear in the length of the text.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

KEY_REACH = 16_000
"""How far a private key's lines may lie from a lone BEGIN or END line."""

# Each shape starts with a literal, which lets `re` skip through ordinary text at C speed.
_TOKENS = [
    re.compile(rf"{start}(?<![A-Za-z0-9]{start}){rest}")
    for start, rest in [
        ("sk-", r"(?=[\w-]{0,60}?(?:[A-Za-z]{20}|(?=[A-Za-z]{0,9}\d)[A-Za-z\d]{10}))[\w-]{16,}"),
        ("sk_", r"(?:live|test)_\w{16,}"),
        ("gh", r"[pousr]_[A-Za-z0-9]{30,}"),
        ("github_pat_", r"\w{30,}"),
        ("glpat-", r"[\w-]{20,}"),
        ("hf_", r"[A-Za-z0-9]{30,}"),
        ("npm_", r"[A-Za-z0-9]{30,}"),
        ("pypi-", r"AgE[\w-]{30,}"),
        ("tvly-", r"[\w-]{20,}"),
        ("xox", r"[abeprs]-[\w-]{10,}"),
        ("AKIA", r"[A-Z0-9]{16}\b"),
        ("ASIA", r"[A-Z0-9]{16}\b"),
        ("AIza", r"[\w-]{35}"),
        ("eyJ", r"(?<![_-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    ]
]
_BEARER = r"(?=[\w.~+/-]{0,80}[\dA-Z])([\w.~+/-]{16,}=*)"
_AFTER_A_PREFIX = [
    re.compile(r"://[^\s:/@\"']{0,200}:(?![$<{\[*])([^\s/\"',?]{1,200})@"),
    re.compile(rf"earer(?<=[Bb]earer) +{_BEARER}"),
    re.compile(rf"ion: Basic +{_BEARER}"),
]

_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(
    r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{40,}+={0,2}|[A-Za-z0-9+/]{2,}+={1,2}(?=\r?$|\\[nr])"
    r"|[A-Za-z0-9+/]{4,}+(?=(?:\r?\n|\\n)[ \t]*-----END))",
    re.MULTILINE,
)

_NAME_HINTS = ("key", "secret", "token", "pass", "pwd")
_NAME = re.compile(
    r"(?P<word>(?:api|access|secret|private)[_-]?key|key_base|secret|token"
    r"|passw(?:or)?d|passphrase|_pass|pwd)"
    r"(?:(?:\\?[\"'])?[ \t]{0,20}(?:: ?\w{3,12} ?=(?!=)|=>|:=|=(?!=)|:(?!:))[ \t]{0,20}|>)"
)
_PAGING_NAME = re.compile(r"(?:page|next|max|continuation|start|end|[bep]os|pad)_?$", re.IGNORECASE)
_QUOTED = re.compile(r"(\\?[\"'`])(?P<value>(?:(?!\1)[^\n]){6,2000}+)\1")
_VARIABLE_VALUE = re.compile(r"(?P<value>[^\s\"'\\]{6,2000}+)(?=[ \t]*(?:\r?$| #))", re.MULTILINE)
_BARE = re.compile(r"(?P<value>[^\s\"'\\,;&()\[\]{}<>`]{6,2000}+)(?![(\[])")
_NO_SECRET = re.compile(
    r"\$\{.*|\$\(.*|\$[A-Za-z_]+|\{.*\}|<.*>|%\(.*|%\w+%|\[.*|\*+|[xX.]+"  # placeholders
    r"|[A-Z]+(?:_[A-Z]+)+"  # the name of a variable
    r"|(?:https?|github|file|npm|workspace):.*|(?:~|\.{0,2})/[a-z0-9_./-]*"  # a place
    r"|[\^~<>=v ]*\d+\.\d+\.[\dx*]+.{0,12}"  # a version
    r"|[\w.]+[(\[].*[)\]],?"  # a call
)
_CODE = re.compile(r"[A-Za-z]+|(?=.*[._:|?!-])(?:[A-Za-z]*+\d?(?:[._:|?!-]++|$))++")
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


def likely_secrets(text: str) -> Iterator[Span]:
    for shape in _TOKENS:
        yield from (match.span() for match in shape.finditer(text))
    for shape in _AFTER_A_PREFIX:
        yield from (match.span(1) for match in shape.finditer(text))
    yield from _private_keys(text)
    yield from _named_values(text)


def _private_keys(text: str) -> Iterator[Span]:
    """A key's lines, also when `grep` has put something before each or `tail` has cut its start."""
    edges, done = list(_KEY_EDGE.finditer(text)), 0
    for edge, following in zip(edges, [*edges[1:], None], strict=False):
        if edge[1] == "BEGIN":
            start, end = edge.end(), following.end() if following else len(text)
            end = min(end, start + KEY_REACH)
        else:
            start, end = max(done, edge.start() - KEY_REACH), edge.end()
        for line in _KEY_LINE.finditer(text, start, end):
            if not _is_hash(line[0]):
                yield line.span()
        done = end


def _is_hash(text: str) -> bool:
    return len(text) >= 40 and not text.strip("0123456789abcdef")


def _named_values(text: str) -> Iterator[Span]:
    lowered = text.lower() if text.isascii() else text.translate(_ASCII_LOWER)
    if any(hint in lowered for hint in _NAME_HINTS):
        done = 0
        for name in _NAME.finditer(lowered):
            if name.start() >= done and (value := _secret_value(text, name)):
                yield value.span("value")
                done = value.end()


def _secret_value(text: str, name: re.Match[str]) -> re.Match[str] | None:
    word, start = text[slice(*name.span("word"))], name.end()
    before, joint = text[max(name.start() - 14, 0) : name.start()], text[name.end("word") : start]
    is_constant, is_token = word.isupper(), word.lower() == "token"
    if is_token and (_PAGING_NAME.search(before) or (word.islower() and before[-1:].isalpha())):
        return None  # next_page_token, jsonwebtoken
    if joint == ">" and (before.rfind("<") <= before.rfind(">") or "</" in before):
        return None
    quoted = _QUOTED.match(text, start)
    in_env_file = is_constant and joint == "="
    value = (
        quoted or (in_env_file and _VARIABLE_VALUE.match(text, start)) or _BARE.match(text, start)
    )
    if not value or _NO_SECRET.fullmatch(found := value["value"]):
        return None
    has_digit = any(map(str.isdigit, found))
    if in_env_file:
        is_secret = True
    elif quoted and " " in found:
        is_secret = has_digit and word.lower().startswith("pass") and len(found) <= 64
    elif quoted and not is_token and word != "_pass":
        is_secret = found.lower().strip(":") != word.lower()
    elif is_constant and joint.strip() == ":" and found.isalpha() and found.islower():
        is_secret = found not in ("string", "number", "boolean")
    else:
        is_secret = _looks_random(found.rstrip(".:"), digits_count=not is_token)
    return value if is_secret else None


def _looks_random(value: str, *, digits_count: bool) -> bool:
    """`self.oauth2_token` and `Token::Ident` are code; `hunter2024` and `xKfPqzRw` are not."""
    if value.isdigit():
        return digits_count
    if len(value) > 200 or not _CODE.fullmatch(value):
        return any(map(str.isdigit, value)) or len(value) > 200
    return not value.isupper() and sum(map(str.isupper, value)) > len(value) / 3
