"""Removes secrets from text. Hashes, ids and bank references are not secrets and stay."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from engine.base.secret_names import is_key_variable
from engine.base.secret_shapes import Span, likely_secrets
from engine.base.text import well_formed

MARKER = "[REDACTED:secret]"
SHORTEST_SECRET = 8
MOST_REMEMBERED = 1000

_SECRET_VARIABLE = re.compile(
    r"(?:^|_)(?:API_?KEY|(?:ACCESS|SECRET|PRIVATE)_KEY|SECRET|TOKEN|PASSWORD|PASSWD|PASS)$"
    r"|^PGPASSWORD$",
    re.IGNORECASE,
)
_PLACEHOLDERS = {"lm-studio", "not-needed", "no-key-required"}  # for local servers that want none
_PLAIN_WORD = re.compile(r"[a-z]{1,12}")
_SIGNATURE = re.compile(r"[\w+/=-]{200,}")


def is_secret_variable(name: str, value: str) -> bool:
    return bool(_SECRET_VARIABLE.search(name)) or is_key_variable(name, value)


class Redactor:
    """Replaces known values and well-known shapes with `MARKER`, keeping the line count."""

    def __init__(self, secrets: Iterable[str | None] = ()) -> None:
        self._known: list[str] = []
        self._remembered: dict[bytes, list[Span]] = {}
        # A password such as `postgres` is also a word, which must not vanish from every file.
        self.learn(
            value
            for name, value in os.environ.items()
            if is_secret_variable(name, value)
            and not ("PASS" in name and _PLAIN_WORD.fullmatch(value))
        )
        self.learn(secrets)

    def learn(self, secrets: Iterable[str | None]) -> None:
        values = {secret.strip() for secret in secrets if secret}
        long_enough = {value for value in values if len(value) >= SHORTEST_SECRET} - _PLACEHOLDERS
        self._known = sorted({*self._known, *long_enough})

    def __call__(self, text: str, file: str = "") -> str:
        """`file` is the path of the file that the text is from, if there is one."""
        text = well_formed(text)
        return _replaced(text, self.spans(text, file))

    def spans(self, text: str, file: str = "") -> list[Span]:
        """Where the secrets are, in order and not overlapping."""
        return _merged([*self._known_spans(text), *self._likely_spans(text)])

    def for_run(self, store: Path, earlier_stores: Iterable[Path] = ()) -> "Redactor":
        """This redactor, as the run that has `store` uses it."""
        return self

    def _likely_spans(self, text: str) -> list[Span]:
        """Cached, since the same file is redacted again for each edit and each diff."""
        key = sha256(text.encode(errors="surrogatepass")).digest()
        if (found := self._remembered.get(key)) is None:
            if len(self._remembered) >= MOST_REMEMBERED:
                self._remembered.clear()
            found = self._remembered[key] = list(likely_secrets(text))
        return found

    def remove_known(self, text: str) -> str:
        """Only the values that we know. For what a person must see whole to decide on it."""
        text = well_formed(text)
        return _replaced(text, _merged(self._known_spans(text)))

    def _known_spans(self, text: str) -> Iterator[Span]:
        for secret in self._known:
            start = text.find(secret)
            while start >= 0:
                yield start, start + len(secret)
                start = text.find(secret, start + len(secret))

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
        if isinstance(value, str) and self(f'{key}="{value[:200]}"').endswith(f'="{MARKER}"'):
            return MARKER
        return self.nested(value)


class NoRedaction(Redactor):
    """Hides nothing. What it returns is for a person's own screen, and must not be stored."""

    def spans(self, text: str, file: str = "") -> list[Span]:
        return []


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _replaced(text: str, spans: list[Span]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], MARKER, "\n" * text.count("\n", start, end)]
        done = end
    return "".join([*pieces, text[done:]])
