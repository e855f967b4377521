"""Listing and searching the draft."""

import json
import os
import re
import time
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.base.text import byte_size, count
from engine.records.observations import Observation
from engine.tools.outside import locate
from engine.tools.tool import ToolContext, tool
from engine.tools.traits import Traits
from engine.tools.walk import FileWalk
from engine.workspace.draft import Draft
from engine.workspace.entries import EntryKind

if TYPE_CHECKING:
    from engine.tools.query import MatchingLine

_DRAFT_MARK = " [draft]"
"""Ends each line that shows the agent's own writing, which is not evidence."""
MOST_RESULTS = 200
MOST_COUNTED = 5_000
LONGEST_LINE = 240
NOTES_ROOM = 480

_LOOKS_LIKE_A_REGEX = re.compile(r"\||\.[*+]|\\[bdsw.(]|^\^|\$$")


def _found_something(seen: Observation) -> bool:
    """A result has a line for each find, and then one line of totals."""
    return "\n" in seen.output


def _without_draft_lines(output: str) -> str:
    return "\n".join(line for line in output.split("\n") if not line.endswith(_DRAFT_MARK))


_FINDS_FILES = Traits(
    activity="search",
    reads="workspace",
    writes="nothing",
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
    draft, path = locate(context, path)
    skip = max(skip, 0)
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
    encoding: str | None = None,
) -> str:
    """Find lines that contain `query` in text and documents. `pattern` is a glob like *.py."""
    from engine.tools.query import Query
    from engine.tools.searching import Search

    draft, path = locate(context, path)
    walk = FileWalk(draft, path, pattern, ignored)
    search = Search(walk, Query(query, regex, match_case), context.redact, encoding)
    found = [_result_line(draft, *match) for match in islice(search, MOST_RESULTS + 1)]
    lines = _fit(found, context)
    total = f"{count(len(lines), 'matching line')} in {count(search.files, 'file')} searched."
    if len(lines) < len(found):
        total = f"CUT: only the first {len(lines)} matching lines. Narrow the query or the path."
    if not found and not regex and _LOOKS_LIKE_A_REGEX.search(query):
        total += " The query was taken literally. If it is a regex, set regex=true."
    if search.in_unknown_encodings:
        files = count(search.in_unknown_encodings, "non-UTF-8 file")
        total += f" Only ASCII can match in {files}, without the right `encoding`."
    if search.documents_left:
        documents = count(search.documents_left, "document")
        total += f" INCOMPLETE: no time for {documents}. The same search again goes further."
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
    change = draft.changes.get(path)
    if change and draft.is_own(path):
        return time.time()
    try:
        place = change.after.origin if change and change.after else path
        return os.lstat(f"{draft.root}/{place}").st_mtime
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


def _result_line(draft: Draft, path: str, line: "MatchingLine") -> str:
    mark = _DRAFT_MARK if draft.is_own(path) else ""
    return (
        f"{_one_line(path)}:{line.place or line.number}: {_excerpt(line.text, line.offset)}{mark}"
    )


def _excerpt(line: str, at: int) -> str:
    start = max(0, min(at - LONGEST_LINE // 3, len(line) - LONGEST_LINE))
    end = start + LONGEST_LINE
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"
