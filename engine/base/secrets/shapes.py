"""Finds secrets by their shape: vendors' tokens, private keys, and passwords in URLs and commands.

A miss leaks a secret, and a false match hides ordinary text and stops it from being edited, so each
rule has its exceptions. Every pattern is linear in the length of the text.
"""

import re
from collections.abc import Iterator

from engine.base.secrets.values import Span, is_placeholder

KEY_REACH = 16_000
"""How far a private key's lines may lie from a lone BEGIN or END line."""

_TOKEN_SHAPES = [
    ("sk-", r"(?=[\w-]{0,60}?(?:[A-Za-z]{20}|(?=[A-Za-z]{0,9}\d)[A-Za-z\d]{10}))[\w-]{16,}"),
    ("sk_", r"(?:live|test)_\w{16,}"),
    ("rk_live_", r"\w{16,}"),
    ("whsec_", r"[A-Za-z0-9+/]{24,}"),
    ("gsk_", r"[A-Za-z0-9]{40,}"),
    ("xai-", r"[A-Za-z0-9]{40,}"),
    ("dop_v1_", r"[0-9a-f]{64}"),
    ("shpat_", r"[0-9a-f]{32}"),
    (r"hvs\.", r"(?=[A-Za-z]{0,40}\d)[\w-]{24,}"),
    (r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    (r"ya29\.", r"[\w.-]{30,}"),
    ("GOCSPX-", r"[\w-]{28}"),
    ("AGE-SECRET-KEY-", r"1[A-Z0-9]{58}"),
    ("LS0tLS1CRUdJTiB", r"(?:SU0EgUFJJ|QUklW|FQyBQUklW|PUEVOU1NI)[\w+/]+=*"),  # a PEM in base64
    ("xapp-", r"\d-[\w-]{20,}"),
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


def _tokens_starting_with(letter: str) -> re.Pattern[str]:
    """A pattern that starts with a literal lets `re` skip through ordinary text at C speed."""
    shapes = [
        rf"{start[1:]}(?<![A-Za-z0-9]{start}){rest}"
        for start, rest in _TOKEN_SHAPES
        if start[0] == letter
    ]
    return re.compile(f"{letter}(?:{'|'.join(shapes)})")


_TOKENS = [_tokens_starting_with(letter) for letter in {start[0] for start, _ in _TOKEN_SHAPES}]
_BEARER = r"(?=[\w.~+/-]{0,80}[\dA-Z])([\w.~+/-]{16,}=*)"
_ARGUMENT = r"[^,()\n]{1,200}, ?"
_CLAIMS = r"(?:\{[^{}]{0,400}\}|[\w.]{1,80}), ?"
_QUOTED_ARGUMENT = r"[\"']([^\"'\n]{6,200})[\"']"
_AFTER_A_PREFIX = [
    re.compile(r"://[^\s:/\[\"',?]{0,200}:(?![$<{\[])([^\s/\"',?]{1,200})@"),
    re.compile(rf"earer(?<=[Bb]earer) +{_BEARER}"),
    re.compile(rf"ization[\"']?: ?[\"']?(?i:basic|token) +{_BEARER}"),
    re.compile(r"://((?=[A-Za-z]{0,40}\d)[A-Za-z0-9]{32,200})@"),
    re.compile(r"/(?:services/T\w{8,12}/B\w{8,12}|api/webhooks/\d{17,20})/([\w-]{24,})"),
    re.compile(r"curl [^\n]{0,200}?(?<= )(?:-u|--user) [\"']?[\w.@-]{1,99}:(?![$<{\[])([^\s\"']+)"),
    re.compile(r"Cookie: ([\w.-]{1,99}=[\w%][^\s\"']{15,}(?: [\w.-]{1,99}=[^\s\"']+)*)"),
    re.compile(r"mysql[^\n|;]{0,200}? -p[\"']?(?![$<{\[])([^\s\"']{4,200})"),
    re.compile(r"sshpass -p ?[\"']?(?![$<{\[])([^\s\"']{4,200})"),
    # Calls that take a password after a user's name, or after a host and a user's name.
    re.compile(rf"login(?<=\.login)\({_ARGUMENT}{_QUOTED_ARGUMENT}\)"),
    re.compile(rf"mysql(?:i|i?_connect)\({_ARGUMENT * 2}{_QUOTED_ARGUMENT}"),
    re.compile(rf"PDO\({_ARGUMENT * 2}{_QUOTED_ARGUMENT}"),
    re.compile(rf"getConnection\({_ARGUMENT * 2}{_QUOTED_ARGUMENT}"),
    re.compile(rf"BasicAuth\({_ARGUMENT}{_QUOTED_ARGUMENT}"),
    re.compile(rf"auth ?= ?\({_ARGUMENT}{_QUOTED_ARGUMENT}\)"),
    re.compile(rf"jwt\.(?:sign|verify|encode|decode)\({_CLAIMS}{_QUOTED_ARGUMENT}"),
    re.compile(rf"ConvertTo-SecureString (?:-\w+ ){{0,3}}(?!.[$<]){_QUOTED_ARGUMENT}"),
    re.compile(r"IDENTIFIED BY '(?![$<{\[*%])([^'\n]{1,200})'"),
]
_GO_DATABASE_ADDRESS = re.compile(r"(?<!REDACTED):(?![$<{\[])([^\s:/\"']{1,200})@tcp\(")

_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(
    r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{40,}+={0,2}|[A-Za-z0-9+/]{2,}+={1,2}(?=\r?$|\\[nr])"
    r"|[A-Za-z0-9+/]{4,}+(?=(?:\r?\n|\\n)[ \t]*-----END))",
    re.MULTILINE,
)


def shaped_secrets(text: str) -> Iterator[Span]:
    addresses = [_GO_DATABASE_ADDRESS] if "@tcp(" in text else []  # colons are common
    for shapes, group in ((_TOKENS, 0), (_AFTER_A_PREFIX, 1), (addresses, 1)):
        for shape in shapes:
            for match in shape.finditer(text):
                if not is_placeholder(match[group]):
                    yield match.span(group)
    yield from _private_keys(text)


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
            if not _is_hash(line[0]) and "XXXX" not in line[0]:
                yield line.span()
        done = end


def _is_hash(text: str) -> bool:
    return len(text) >= 40 and not text.strip("0123456789abcdef")
