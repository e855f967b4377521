"""Listing and searching the draft."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.base.redaction import MARKER
from engine.base.text import byte_size, count, decode, is_binary
from engine.records.observations import Observation
from engine.tools.documents import is_pdf
from engine.tools.reading import LARGEST_FILE
from engine.tools.tool import ToolContext, tool
from engine.tools.traits import Traits
from engine.tools.walk import FileWalk
from engine.workspace.draft import Draft
from engine.workspace.entries import EntryKind
from engine.workspace.paths import spellings

if TYPE_CHECKING:
    from regex import Pattern

_DRAFT_MARK = " [draft]"
"""Ends each line that shows the agent's own writing, which is not evidence."""
MOST_RESULTS = 200
MOST_COUNTED = 5_000
LONGEST_LINE = 240
LONGEST_QUERY = 1_000
MOST_REPEATS = 100_000
NOTES_ROOM = 420
MOST_CHECKED_FOR_SECRETS = 200_000
"""After this many characters, a search assumes that some of its text is hidden."""


def _found_something(seen: Observation) -> bool:
    """A result has a line for each find, and then one line of totals."""
    return "\n" in seen.output


def _without_draft_lines(output: str) -> str:
    return "\n".join(line for line in output.split("\n") if not line.endswith(_DRAFT_MARK))


_FINDS_FILES = Traits(
    activity="search",
    reads="workspace",
    writes="nothing",
    asks=False,
    private_when=_found_something,
    without_own_writing=_without_draft_lines,
)


@tool(traits=_FINDS_FILES)
def list_files(
    context: ToolContext,
    path: str = ".",
    pattern: str | None = None,
    newest_first: bool = False,
    ignored: bool = False,
    skip: int = 0,
) -> str:
    """List what is below a folder, with sizes and times. `pattern` is a glob such as *.csv."""
    draft, skip = context.draft, max(skip, 0)
    walk = FileWalk(draft, path, pattern, ignored)
    if newest_first:
        found = [entry for entry in walk if entry[1] != "folder"]
        found.sort(key=lambda entry: -_modified(draft, entry[0]))
    else:
        found = list(islice(walk, skip + MOST_COUNTED + 1))
    lines = _fit((_describe(draft, *entry) for entry in found[skip:]), context)
    end = skip + len(lines)
    if not newest_first and len(found) > skip + MOST_COUNTED:
        total = f"over {count(len(found) - 1, 'path')}"
    else:
        folders = sum(kind == "folder" for _, kind in found)
        total = count(len(found) - folders, "file")
        total += f" and {count(folders, 'folder')}" if folders else ""
    if end < len(found):
        total = f"CUT: {skip + 1}-{end} of {total}. Go on with skip={end}, or narrow the path"
    shown = lines if newest_first else sorted(lines)
    return _with_totals(shown, f"{total}.", walk)


@tool(traits=_FINDS_FILES)
def search_files(
    context: ToolContext,
    query: str,
    path: str = ".",
    pattern: str | None = None,
    regex: bool = False,
    match_case: bool = False,
    ignored: bool = False,
) -> str:
    """Find lines that contain `query` in text files. `pattern` is a glob such as *.py."""
    search = _Search(context, query, regex, match_case)
    walk = FileWalk(context.draft, path, pattern, ignored)
    found = list(islice(search.lines(walk), MOST_RESULTS + 1))
    lines = _fit(found, context)
    total = f"{count(len(lines), 'matching line')} in {count(search.files, 'file')} searched."
    if len(lines) < len(found):
        total = f"CUT: only the first {len(lines)} matching lines. Narrow the query or the path."
    if search.in_other_encodings:
        total += f" Only ASCII can match in {count(search.in_other_encodings, 'non-UTF-8 file')}."
    if search.may_have_hidden_text:
        total += " Text hidden as a secret cannot match."
    return _with_totals(lines, total, walk)


def _with_totals(lines: list[str], total: str, walk: FileWalk) -> str:
    totals = " ".join([total, *walk.notes()])
    return "\n".join([*lines, f"[{totals}]"])


def _fit(lines: Iterable[str], context: ToolContext) -> list[str]:
    """The first lines that fit on a page, and at least one."""
    room = context.page_characters - NOTES_ROOM
    kept: list[str] = []
    for line in islice(lines, MOST_RESULTS):
        room -= len(line) + 1
        if room < 0 and kept:
            break
        kept.append(line)
    return kept


def _one_line(path: str) -> str:
    """Quote a name with a line break in it, which would otherwise look like more results."""
    return path if path.isprintable() else json.dumps(path)


def _modified(draft: Draft, path: str) -> float:
    if path in draft.changes:
        return time.time()
    try:
        return os.lstat(f"{draft.root}/{path}").st_mtime
    except OSError:
        return 0


def _describe(draft: Draft, path: str, kind: EntryKind) -> str:
    name, mark = _one_line(path), _DRAFT_MARK if draft.is_own(path) else ""
    if kind == "folder":
        return f"{name}/{mark}"
    if kind != "file":
        return f"{name}  {'link' if kind == 'link' else 'special file'}{mark}"
    try:
        status = draft.source(path).stat()
        when = time.strftime("  %Y-%m-%d %H:%M", time.localtime(status.st_mtime))
    except (OSError, OverflowError, ToolError):
        return f"{name}  unreadable{mark}"
    return f"{name}  {byte_size(status.st_size)}{mark or when}"


class _Search:
    """Matches against redacted text, so that no query can show a secret or test a guess at one."""

    def __init__(self, context: ToolContext, query: str, is_regex: bool, match_case: bool) -> None:
        self.files = 0
        self.in_other_encodings = 0
        self.may_have_hidden_text = False
        self._characters_checked = 0
        self._context = context
        self._pattern = _compile(query, is_regex, match_case)
        # Redacting is slow, so skip a file with no raw match, unless redacting could create one.
        self._needs_raw_match = not (is_regex or _could_overlap_marker(query))
        self._is_ascii = query.isascii()

    def lines(self, walk: FileWalk) -> Iterator[str]:
        try:
            for path, kind in walk:
                if kind == "link":
                    walk.skipped["link"] += 1
                elif kind == "file" and (text := self._read(path, walk)) is not None:
                    self.files += 1
                    self._check_for_hidden_text(path, text)
                    if not self._needs_raw_match or self._pattern.search(text):
                        yield from self._lines_in(path, self._context.redact(text, path), walk)
        except TimeoutError:
            walk.out_of_time = True

    def _check_for_hidden_text(self, path: str, text: str) -> None:
        """The query plays no part, since saying that it matched hidden text confirms a guess."""
        if not self.may_have_hidden_text:
            self._characters_checked += len(text)
            too_much = self._characters_checked > MOST_CHECKED_FOR_SECRETS
            self.may_have_hidden_text = too_much or bool(self._context.redact.spans(text, path))

    def _read(self, path: str, walk: FileWalk) -> str | None:
        draft = walk.draft
        source = draft.source(path) if draft.is_own(path) else f"{draft.root}/{path}"
        try:
            with open(source, "rb", buffering=0) as file:
                if is_binary(start := file.read(8192)) or is_pdf(start):
                    reason = "binary file"
                elif os.fstat(file.fileno()).st_size > LARGEST_FILE:
                    reason = "oversized file"
                else:
                    data = start + file.read()
                    text = decode(data)
                    if not self._is_ascii and len(text.encode()) > len(data):  # it has escapes
                        self.in_other_encodings += 1
                    return text
        except OSError:
            reason = "unreadable file"
        walk.skipped[reason] += 1
        return None

    def _lines_in(self, path: str, text: str, walk: FileWalk) -> Iterator[str]:
        text = text.replace("\r\n", "\n")
        mark = _DRAFT_MARK if walk.draft.is_own(path) else ""
        last = len(text) - text.endswith("\n")
        position, number = 0, 1
        while text and position <= last:
            match = self._pattern.search(text, position, last, timeout=walk.seconds_left)
            if match is None:
                return
            start = text.rfind("\n", 0, match.start()) + 1
            end = text.find("\n", match.start())
            if end < 0:
                end = last
            number += text.count("\n", position, start)
            excerpt = _excerpt(text[start:end], match.start() - start)
            yield f"{_one_line(path)}:{number}: {excerpt}{mark}"
            position, number = end + 1, number + 1


def _could_overlap_marker(query: str) -> bool:
    query, marker = query.casefold(), MARKER.casefold()
    return (
        query in marker
        or marker in query
        or query.endswith(tuple(marker[:end] for end in range(1, len(marker))))
        or query.startswith(tuple(marker[start:] for start in range(1, len(marker))))
    )


def _compile(query: str, is_regex: bool, match_case: bool) -> "Pattern[str]":
    import regex

    if not 0 < len(query) <= LONGEST_QUERY:
        raise ToolError(f"The query needs 1 to {LONGEST_QUERY:,} characters.")
    if is_regex:
        repeats = 1  # the library unrolls counted repeats while compiling, with no time-out
        for least in regex.findall(r"\{(\d+)", query):
            repeats *= max(int(least), 1)
            if repeats > MOST_REPEATS:
                raise ToolError("The regex has too many counted repeats. Use + or * for some.")
    flags = regex.MULTILINE | (0 if match_case else regex.IGNORECASE)
    source = query if is_regex else "|".join(map(regex.escape, spellings(query)))
    try:
        return regex.compile(source, flags)
    except regex.error as error:
        raise ToolError(f"The query is not a valid regex: {error}.") from None


def _excerpt(line: str, at: int) -> str:
    start = max(0, min(at - LONGEST_LINE // 3, len(line) - LONGEST_LINE))
    end = start + LONGEST_LINE
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"
