"""Removes secrets from text. Hashes, ids, placeholders and ordinary words are not secrets."""

import json
import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from hashlib import sha256
from itertools import accumulate
from pathlib import Path
from typing import Any

from engine.base.secrets.assignments import assigned_secrets
from engine.base.secrets.files import FileKind, kind_of_file, secrets_in_file
from engine.base.secrets.memory import SecretMemory
from engine.base.secrets.names import is_secret_variable
from engine.base.secrets.shapes import shaped_secrets
from engine.base.secrets.tables import secrets_in_table
from engine.base.secrets.values import MARKER, Span, looks_generated
from engine.base.text import well_formed

__all__ = ["MARKER", "NoRedaction", "Redactor", "is_secret_variable"]

SHORTEST_SECRET = 8
LONGEST_REMEMBERED = 4000
LONGEST_LEAD = 30
MOST_CACHED = 1000

_PLACEHOLDERS = {"lm-studio", "not-needed", "no-key-required"}  # for local servers that want none
# A password such as `postgres` is also a word, which must not vanish from every file.
_ALSO_A_WORD = re.compile(r"[A-Za-z][a-z]{0,11}(?:[ _-][a-z]{1,8})?")
_SIGNATURE = re.compile(r"[\w+/=-]{200,}")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;:]*[mK]")


class Redactor:
    """Replaces secrets with `MARKER`, keeping the line count.

    It finds the keys that it was given, and whatever the rules in `engine.base.secrets` recognise.
    Within a run (see `for_run`), it also finds what those rules have recognised before.
    """

    def __init__(self, secrets: Iterable[str | None] = ()) -> None:
        self._keys: set[str] = set()
        self._cache: dict[tuple[bytes, FileKind], list[Span]] = {}
        self._memory: SecretMemory | None = None
        self.learn(
            value
            for name, value in os.environ.items()
            if is_secret_variable(name, value)
            and not ("PASS" in name and _ALSO_A_WORD.fullmatch(value))
        )
        self.learn(secrets)

    def learn(self, secrets: Iterable[str | None]) -> None:
        """Add keys, which are hidden everywhere and in every run."""
        values = {secret.strip() for secret in secrets if secret}
        self._keys |= {value for value in values if len(value) >= SHORTEST_SECRET} - _PLACEHOLDERS

    def for_run(self, store: Path, earlier_stores: Iterable[Path] = ()) -> "Redactor":
        """This redactor with a memory, which is kept in a run's store. The two share their keys."""
        remembering = copy(self)
        remembering._memory = SecretMemory(store, earlier_stores)
        return remembering

    def __call__(self, text: str, file: str = "") -> str:
        """`file` is the path of the file that the text is from, if there is one."""
        text = well_formed(text)
        return _replaced(text, self.spans(text, file))

    def spans(self, text: str, file: str = "") -> list[Span]:
        """Where the secrets are, in order and not overlapping."""
        kind = kind_of_file(file) if file else FileKind.OTHER
        return _merged(_through_colours(text, lambda plain: self._find(plain, kind)))

    def _find(self, text: str, kind: FileKind) -> list[Span]:
        recognised = self._recognised(text, kind)
        remembered = []
        if self._memory:
            if recognised:
                self._memory.remember(_worth_remembering(text, recognised, kind))
            remembered = self._memory.spans(text)
        return [*self._key_spans(text), *recognised, *remembered]

    def _recognised(self, text: str, kind: FileKind) -> list[Span]:
        """Cached, since the same file is redacted again for each edit and each diff."""
        key = sha256(text.encode(errors="surrogatepass")).digest(), kind
        if (found := self._cache.get(key)) is None:
            if len(self._cache) >= MOST_CACHED:
                self._cache.clear()
            is_table = kind in (FileKind.TABLE, FileKind.CREDENTIALS_TABLE)
            is_settings = kind is not FileKind.OTHER and not is_table
            found = self._cache[key] = [
                *shaped_secrets(text),
                *assigned_secrets(text, is_settings_file=is_settings),
                *secrets_in_table(text, is_table_file=is_table),
                *secrets_in_file(text, kind),
            ]
        return found

    def remove_known(self, text: str) -> str:
        """Only the keys that we were given. For what a person must see whole to decide on it."""
        text = well_formed(text)
        return _replaced(text, _merged(self._key_spans(text)))

    def _key_spans(self, text: str) -> Iterator[Span]:
        for secret in tuple(self._keys):  # another thread may add one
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
                file = str(value.get("path", ""))
                return {self(key): self._member(key, item, file) for key, item in value.items()}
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

    def _member(self, key: str, value: Any, file: str) -> Any:
        """`file` is the path among a tool's arguments, whose text the others may be."""
        if not isinstance(value, str):
            return self.nested(value)
        if self(f'{key}="{value[:200]}"').endswith(f'="{MARKER}"'):
            return MARKER
        return self(value, file if key in ("content", "old", "new") else "")


class NoRedaction(Redactor):
    """Hides nothing. What it returns is for a person's own screen, and must not be stored."""

    def spans(self, text: str, file: str = "") -> list[Span]:
        return []


def _worth_remembering(text: str, spans: list[Span], kind: FileKind) -> Iterator[tuple[str, str]]:
    """Each value, after the text that must lead up to it. Only what could be a word needs any."""
    for start, end in spans:
        value = text[start:end]
        if len(value) > LONGEST_REMEMBERED:
            continue
        is_distinct = len(value) >= SHORTEST_SECRET and not _ALSO_A_WORD.fullmatch(value)
        if looks_generated(value) or (kind.holds_secrets and is_distinct):
            yield "", value
        elif kind.holds_secrets:
            lead = text[max(start - LONGEST_LEAD, 0) : start].rpartition("\n")[2].lstrip("+-")
            if len(lead.strip()) >= 3:
                yield lead, value


def _through_colours(text: str, find: Callable[[str], list[Span]]) -> list[Span]:
    """Search the text without its colour codes, which can stand inside a name or a value."""
    if "\x1b" not in text:
        return find(text)
    codes = list(_COLOUR_CODE.finditer(text))
    removed = [0, *accumulate(len(code[0]) for code in codes)]
    places = [code.start() - before for code, before in zip(codes, removed, strict=False)]
    return [
        (start + removed[bisect_right(places, start)], end + removed[bisect_left(places, end)])
        for start, end in find(_COLOUR_CODE.sub("", text))
    ]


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
