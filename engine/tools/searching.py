"""One search through the files of a walk.

It matches redacted text, so that no query can show a secret or test a guess at one. For the same
reason, none of its counts depends on what the raw bytes matched.
"""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

from engine.base.errors import ToolError
from engine.base.redaction import Redactor
from engine.base.text import as_utf8, is_binary, is_utf8, with_line_feeds
from engine.tools.documents import DOCUMENT_SUFFIXES, is_pdf, readable_format
from engine.tools.documents.conversion import parts_to_search
from engine.tools.documents.parts import Part
from engine.tools.encodings import codec_name, decode_as, evident_encoding
from engine.tools.query import MatchingLine, Query
from engine.tools.reading import LARGEST_FILE
from engine.tools.ripgrep import scanning
from engine.tools.walk import FileWalk, WalkEntry

MOST_CHECKED_FOR_SECRETS = 50_000
"""After this many characters, a search assumes that some of its text is hidden."""
DOCUMENTS_AT_ONCE = 4


class _Unsearchable(Exception):
    """A file cannot be searched. The message says what it is, such as `binary file`."""


class Search:
    """Yields each matching line with its file's path, and keeps count of what it has read."""

    def __init__(
        self, walk: FileWalk, query: Query, redact: Redactor, encoding: str | None = None
    ) -> None:
        """`encoding` is for the files that are not UTF-8."""
        self.files = 0
        self.in_unknown_encodings = 0
        """How many files that are not UTF-8 had a match, or could hide one."""
        self.may_have_hidden_text = False
        self.documents_left = 0
        """How many there was no time to read."""
        self._characters_checked = 0
        self._walk, self._query, self._redact = walk, query, redact
        self._encoding = encoding and codec_name(encoding)

    def __iter__(self) -> Iterator[tuple[str, MatchingLine]]:
        walk = self._walk
        entries, raw_matches = self._scanned_entries()
        documents = []
        try:
            for path, kind in entries:
                if kind == "file" and path.lower().endswith(DOCUMENT_SUFFIXES):
                    if walk.shows(path, kind):
                        documents.append(path)
                elif path in raw_matches and walk.is_untouched(path):
                    yield from self._in_scanned_file(path, raw_matches[path])
                elif kind == "file" and walk.shows(path, kind):
                    yield from self._in_other_file(path)
                elif kind == "link" and walk.shows(path, kind):
                    walk.skipped["link"] += 1
            yield from self._in_documents(documents)  # last, since they are slow to read
        except TimeoutError:
            walk.out_of_time = True

    def _scanned_entries(self) -> tuple[Iterator[WalkEntry], dict[str, bool]]:
        """The walk's entries, and for those that ripgrep read, whether they may match."""
        walk, query = self._walk, self._query
        entries = walk.entries()
        if query.prefilter is None or not walk.is_in_a_real_folder:
            return entries, {}
        with scanning(
            walk,
            query.prefilter,
            ignore_case=query.may_ignore_case,
            or_beyond_ascii=bool(self._encoding) or not query.is_ascii,
        ) as scan:
            # Half of the time is kept for reading the files that match.
            kept = walk.seconds_left / 2
            ahead = []
            for entry in entries:
                ahead.append(entry)
                if len(ahead) % 100 == 0 and not (scan.is_running and walk.seconds_left > kept):
                    break
            return chain(ahead, entries), scan.matches(timeout=walk.seconds_left - kept)

    def _in_scanned_file(self, path: str, may_match: bool) -> Iterator[tuple[str, MatchingLine]]:
        self.files += 1
        is_wanted = may_match or not self.may_have_hidden_text
        if is_wanted and not self._walk.is_ignored(path, "file"):
            with suppress(_Unsearchable):
                yield from self._lines(path, self._read(path))

    def _in_other_file(self, path: str) -> Iterator[tuple[str, MatchingLine]]:
        try:
            data = self._read(path)
        except _Unsearchable as what:
            self._walk.skipped[str(what)] += 1
        else:
            self.files += 1
            yield from self._lines(path, data)

    def _in_documents(self, paths: list[str]) -> Iterator[tuple[str, MatchingLine]]:
        with ThreadPoolExecutor(DOCUMENTS_AT_ONCE) as pool:
            for start in range(0, len(paths), DOCUMENTS_AT_ONCE):
                batch = paths[start : start + DOCUMENTS_AT_ONCE]
                readings = [pool.submit(self._document_parts, path) for path in batch]
                for path, reading in zip(batch, readings, strict=True):
                    try:
                        parts = reading.result()
                    except _Unsearchable as what:
                        self._walk.skipped[str(what)] += 1
                    except TimeoutError:
                        self.documents_left += 1
                    else:
                        yield from self._in_parts(path, parts)

    def _document_parts(self, path: str) -> list[Part]:
        """Empty, for a file that only has a document's name."""
        if not self._walk.seconds_left:
            raise TimeoutError
        try:
            location = Path(self._walk.location(path))
            if location.stat().st_size > LARGEST_FILE:
                raise _Unsearchable("oversized file")
            data = location.read_bytes()
            kind = readable_format(path, data)
            return parts_to_search(data, kind, self._walk.seconds_left) if kind else []
        except TimeoutError:  # which is an OSError
            raise
        except (OSError, ToolError):
            raise _Unsearchable("unreadable document") from None

    def _in_parts(self, path: str, parts: list[Part]) -> Iterator[tuple[str, MatchingLine]]:
        if not parts:
            yield from self._in_other_file(path)
            return
        self.files += 1
        for part in parts:
            if part.is_unread:
                self._walk.skipped["scanned page"] += 1
                continue
            # Without our own heading, and with a page's columns drawn close to fit an excerpt.
            text = part.text.partition("\n")[2] if part.place else part.text
            for _, line in self._lines(path, re.sub("   +", "  ", text).encode()):
                yield path, line._replace(place=part.place)

    def _read(self, path: str) -> bytes:
        if not self._walk.seconds_left:
            raise TimeoutError
        try:
            with open(self._walk.location(path), "rb", buffering=0) as file:
                start = file.read(8192)
                if is_binary(as_utf8(start)) or is_pdf(start):
                    raise _Unsearchable("binary file")
                if os.fstat(file.fileno()).st_size > LARGEST_FILE:
                    raise _Unsearchable("oversized file")
                return start + file.read()
        except (OSError, ToolError):
            raise _Unsearchable("unreadable file") from None

    def _lines(self, path: str, data: bytes) -> Iterator[tuple[str, MatchingLine]]:
        walk, query = self._walk, self._query
        text, is_garbled = self._decoded(data)
        text = with_line_feeds(text)
        self._check_for_hidden_text(path, text)
        lines: Iterator[MatchingLine] = iter(())
        if query.may_match(text, walk.seconds_left):
            lines = query.lines_in(self._redact(text, path), walk.seconds_left)
        first = next(lines, None)
        if is_garbled and (first or not query.is_ascii):
            self.in_unknown_encodings += 1
        for line in chain([first], lines) if first else ():
            yield path, line

    def _decoded(self, data: bytes) -> tuple[str, bool]:
        """The text, and whether some of it could not be read."""
        if self._encoding and not evident_encoding(data):
            with suppress(ToolError):
                return decode_as(data, self._encoding), False
        data = as_utf8(data)
        return data.decode("utf-8-sig", "replace"), not is_utf8(data)

    def _check_for_hidden_text(self, path: str, text: str) -> None:
        """The query plays no part, since saying that it matched hidden text confirms a guess."""
        if not self.may_have_hidden_text:
            self._characters_checked += len(text)
            too_much = self._characters_checked > MOST_CHECKED_FOR_SECRETS
            self.may_have_hidden_text = too_much or bool(self._redact.spans(text, path))
