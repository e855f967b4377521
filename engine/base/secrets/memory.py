"""Remembers the secrets that a thread has met, without keeping a copy of them."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from engine.base.files import make_private_folder
from engine.base.secrets.values import Span

FILE_NAME = "secrets.jsonl"
CLUE_LENGTH = 3
MOST_SEARCHED_SINGLY = 100
"""With more clues than this, one pass over the text is quicker than a search for each."""


class Fingerprint(NamedTuple):
    """Enough of a text to find it again, and too little to read it from."""

    clue: str
    """Three characters from its middle, which say where to compare hashes."""
    length: int
    lead: int
    """How many of its first characters are not the secret, such as those of `PASSWORD=`."""
    digest: str


class SecretMemory:
    """The fingerprints of a run and of the earlier runs in its thread.

    Each run adds to an owner-only file in its own store, so that other processes know them too.
    """

    def __init__(self, store: Path, earlier_stores: Iterable[Path] = ()) -> None:
        self._file = store / FILE_NAME
        self._bytes_read = 0
        self._lock = Lock()  # tools redact in threads
        self._fingerprints: set[Fingerprint] = set()
        self._sizes_by_clue: dict[str, set[tuple[int, int]]] = {}
        for earlier in earlier_stores:
            self._load(earlier / FILE_NAME)

    def remember(self, secrets: Iterable[tuple[str, str]]) -> None:
        """Each is a lead, which can be empty, and a value that is to be found only after it."""
        prints = {_fingerprint(lead + value, len(lead)) for lead, value in secrets}
        with self._lock:
            self._catch_up()
            if new := prints - self._fingerprints:
                for fingerprint in new:
                    self._add(fingerprint)
                self._save(new)

    def spans(self, text: str) -> list[Span]:
        spans = []
        with self._lock:
            self._catch_up()
            for place in self._places_of_clues(text):
                for length, lead in self._sizes_by_clue[text[place : place + CLUE_LENGTH]]:
                    start = max(place - _clue_offset(length), 0)
                    if _fingerprint(text[start : start + length], lead) in self._fingerprints:
                        spans.append((start + lead, min(start + length, len(text))))
        return spans

    def _places_of_clues(self, text: str) -> Iterator[int]:
        clues = self._sizes_by_clue
        if len(clues) > MOST_SEARCHED_SINGLY:
            yield from (at for at in range(len(text)) if text[at : at + CLUE_LENGTH] in clues)
            return
        for clue in clues:
            place = text.find(clue)
            while place >= 0:
                yield place
                place = text.find(clue, place + 1)

    def _add(self, fingerprint: Fingerprint) -> None:
        self._fingerprints.add(fingerprint)
        sizes = self._sizes_by_clue.setdefault(fingerprint.clue, set())
        sizes.add((fingerprint.length, fingerprint.lead))

    def _catch_up(self) -> None:
        """A message to a run that is under way can add to its file, from any process."""
        with suppress(OSError):
            if os.stat(self._file).st_size > self._bytes_read:
                self._bytes_read += self._load(self._file, self._bytes_read)

    def _load(self, file: Path, offset: int = 0) -> int:
        """Takes in the whole lines after `offset`, and returns their size."""
        try:
            with file.open("rb") as opened:
                opened.seek(offset)
                lines = opened.read()
        except OSError:
            return 0
        for line in lines.splitlines():
            with suppress(ValueError, TypeError):  # a line that a crash cut short
                self._add(Fingerprint(*json.loads(line)))
        return lines.rfind(b"\n") + 1

    def _save(self, fingerprints: Iterable[Fingerprint]) -> None:
        lines = "".join(f"\n{json.dumps(fingerprint)}" for fingerprint in fingerprints)
        # Redacting must work on a full disk. The ledger is on that disk too, and stops the run.
        with suppress(OSError):
            make_private_folder(self._file.parent)
            self._file.touch(0o600)
            with self._file.open("a") as file:
                file.write(f"{lines}\n")


def _fingerprint(text: str, lead: int) -> Fingerprint:
    middle = _clue_offset(len(text))
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
    return Fingerprint(text[middle : middle + CLUE_LENGTH], len(text), lead, digest)


def _clue_offset(length: int) -> int:
    return (length - CLUE_LENGTH) // 2
