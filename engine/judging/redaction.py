"""Removes secrets from text. Hashes, ids and bank references are not secrets and stay."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from engine.text import well_formed

MARKER = "[REDACTED:secret]"
SHORTEST_SECRET = 8

_SECRET_VARIABLE = re.compile(
    r"(?:^|_)(?:API_?KEY|(?:ACCESS|SECRET|PRIVATE)_KEY|SECRET|TOKEN|PASSWORD|PASSWD|PASS)$|^PGPASSWORD$",
    re.IGNORECASE,
)

# Each shape starts with a literal, which lets `re` skip through ordinary text at C speed.
_TOKEN_SHAPES = [
    re.compile(rf"{start}(?<![A-Za-z0-9]{start}){rest}")
    for start, rest in [
        ("sk-", r"(?=[\w-]{0,80}[\dA-Z])[\w-]{20,}"),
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
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)"
    r"((?:[\w+/=\\\s:,]|-(?!----)){40,}+)"
)
_URL_PASSWORD = re.compile(r"(://[^\s:/@\"']{0,200}:)(?![$<{\[*])[^\s/@\"']{1,200}(?=@)")
_AUTH_HEADER = re.compile(r"([Bb]earer +|ion: Basic +)(?=[\w.~+/-]{0,80}[\dA-Z])[\w.~+/-]{16,}=*")

_SECRET_WORDS = ("key", "secret", "token", "pass")
_SECRET_NAME = re.compile(
    r"(?:(?:api|access|secret|private)[_-]?key|secret|(?<!page_)(?<!page)(?<!next_)(?<!max_)token"
    r"|passw(?:or)?d|passphrase|_pass|key_base)(?:\\?[\"'])?[ \t]{0,20}[:=][ \t]{0,20}"
)
_QUOTED_VALUE = re.compile(r"\\?[\"']([^\s\"'\\]{6,})\\?[\"']")
_BARE_VALUE = re.compile(r"([^\s\"'\\,;&()\[\]{}<>`=][^\s\"'\\,;&()\[\]{}<>`]{5,}+)(?![(\[])")
_QUOTED_PHRASE = re.compile(r"[\"']([^\n\"'\\]{6,200})[\"']")
_REST_OF_LINE = re.compile(r"([^\s\"'\\(]{6,4096}+)(?=\r?$)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"[$<{%\[*/~]|https?:|[A-Z]+(?:_[A-Z]+)+$")
_SIGNATURE = re.compile(r"[\w+/=-]{200,}")
_ASCII_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


def is_secret_variable(name: str) -> bool:
    return bool(_SECRET_VARIABLE.search(name))


class Redactor:
    """Replaces known values and well-known shapes with `MARKER`, keeping the line count."""

    def __init__(self, secrets: Iterable[str | None] = ()) -> None:
        self._known: list[str] = []
        self.learn(value for name, value in os.environ.items() if is_secret_variable(name))
        self.learn(secrets)

    def learn(self, secrets: Iterable[str | None]) -> None:
        values = {secret.strip() for secret in secrets if secret}
        long_enough = {value for value in values if len(value) >= SHORTEST_SECRET}
        self._known = sorted({*self._known, *long_enough}, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        text = self.remove_known(text)
        for shape in _TOKEN_SHAPES:
            text = shape.sub(MARKER, text)
        text = _PRIVATE_KEY.sub(lambda key: key[1] + MARKER + "\n" * key[2].count("\n"), text)
        text = _URL_PASSWORD.sub(rf"\1{MARKER}", text)
        if "earer " in text or "Basic " in text:
            text = _AUTH_HEADER.sub(rf"\1{MARKER}", text)
        return _redact_assignments(text)

    def remove_known(self, text: str) -> str:
        text = well_formed(text)
        for secret in self._known:
            text = text.replace(secret, MARKER + "\n" * secret.count("\n"))
        return text

    def json(self, text: str) -> str:
        """Redact JSON so that it stays JSON. Text with nothing to remove comes back unchanged."""
        try:
            value = json.loads(text)
            cleaned = self.nested(value)
        except (ValueError, RecursionError):
            return self(text)
        return self.remove_known(
            text if cleaned == value else json.dumps(cleaned, ensure_ascii=False)
        )

    def nested(self, value: Any) -> Any:
        match value:
            case str():
                return self(value)
            case list():
                return [self.nested(item) for item in value]
            case dict():
                return {self(key): self._member(key, item) for key, item in value.items()}
        return value

    def signed(self, value: Any) -> Any:
        """Like `nested`, but sparing signatures, which a chance match would ruin."""
        match value:
            case str():
                return self.remove_known(value) if _SIGNATURE.fullmatch(value) else self(value)
            case list():
                return [self.signed(item) for item in value]
            case dict():
                return {key: self.signed(item) for key, item in value.items()}
        return value

    def _member(self, key: str, value: Any) -> Any:
        if isinstance(value, str) and _redact_assignments(f'{key}="{value[:200]}"').endswith(
            f'="{MARKER}"'
        ):
            return MARKER
        return self.nested(value)


def _redact_assignments(text: str) -> str:
    """Values given to names such as `password`, unless they are plainly code."""
    lowered = text.lower() if text.isascii() else text.translate(_ASCII_LOWER)
    if not any(word in lowered for word in _SECRET_WORDS):
        return text
    pieces, done = [], 0
    for name in _SECRET_NAME.finditer(lowered):
        if name.start() >= done and (value := _secret_value(text, *name.span())):
            pieces += [text[done : value.start(1)], MARKER]
            done = value.end(1)
    return "".join([*pieces, text[done:]])


def _secret_value(text: str, name_start: int, value_start: int) -> re.Match[str] | None:
    name = text[name_start:value_start]
    is_variable = name.isupper() and name.endswith("=") and " " not in name
    quoted = (_QUOTED_PHRASE if is_variable else _QUOTED_VALUE).match(text, value_start)
    value = (
        quoted
        or (_REST_OF_LINE.match(text, value_start) if is_variable else None)
        or _QUOTED_VALUE.match(text, value_start)
        or _BARE_VALUE.match(text, value_start, value_start + 4096)
    )
    if value is None or _PLACEHOLDER.match(value[1]):
        return None
    is_password = quoted is not None and not name.lower().startswith(("token", "_pass"))
    return value if is_variable or is_password or not _is_identifier(value[1]) else None


def _is_identifier(value: str) -> bool:
    """`self.token` and `new_password` are code; `hunter2024` and `xKfPqzRw` are not."""
    return all(
        part.isidentifier()
        and sum(map(str.isdigit, part)) == 0
        and (part.isupper() or sum(map(str.isupper, part)) <= len(part) / 4)
        for part in value.rstrip(".:").split(".")
    )
