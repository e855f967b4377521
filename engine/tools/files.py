"""Reading and changing files, on the draft."""

import hashlib
import re

from engine.errors import ToolError
from engine.judging.redaction import MARKER
from engine.text import byte_size, count, decode, is_binary
from engine.tools.paging import page
from engine.tools.tool import ToolContext, ToolResult, tool
from engine.workspace.draft import Draft

LARGEST_FILE = 50_000_000


def read_bytes(draft: Draft, path: str) -> bytes:
    source = draft.source(path)
    if (size := source.stat().st_size) > LARGEST_FILE:
        raise ToolError(
            f"{path} is {byte_size(size)}, and file tools stop at {byte_size(LARGEST_FILE)}. "
            "Use run_shell to take a part of it."
        )
    return source.read_bytes()


@tool
def read_file(
    context: ToolContext, path: str, line: int = 1, lines: int | None = None, column: int = 1
) -> ToolResult:
    """Read a file. A long one comes in pages: `line` is where to start, `lines` how many."""
    draft = context.draft
    path = draft.resolve(path)
    data = read_bytes(draft, path)
    if path not in draft.changes:
        draft.last_read[path] = hashlib.sha256(data).hexdigest()
    if is_binary(data):
        raise ToolError(f"{path} is a binary file of {byte_size(len(data))}, or is not UTF-8.")
    text = page(context.redact(decode(data)), context.page_characters, line, column, lines)
    return ToolResult(
        text or "[The file is empty.]", source="draft" if path in draft.changes else "tool"
    )


# The tools that change the draft are coroutines, so that none outlives a cancelled run.
@tool
async def write_file(context: ToolContext, path: str, content: str) -> ToolResult:
    """Create a file, or replace all of one. Missing folders are made."""
    draft = context.draft
    path = draft.resolve(path)
    old = read_bytes(draft, path) if draft.kind(path) == "file" else b""
    seen = None if path in draft.changes else draft.last_read.get(path)
    if seen not in (None, hashlib.sha256(old).hexdigest()):
        raise ToolError(f"Conflict: {path} changed after you read it. Read it again first.")
    new = _with_endings_of(old, content.encode())
    if old.startswith(mark := "\ufeff".encode()) and not new.startswith(mark):
        new = mark + new
    _write(draft, path, old, new)
    return ToolResult(f"Wrote {path} ({count(len(new), 'byte')}).", source="draft")


@tool
async def edit_file(
    context: ToolContext, path: str, old: str, new: str, replace_all: bool = False
) -> ToolResult:
    """Replace the exact text `old` with `new`. It must occur once, unless `replace_all`."""
    draft = context.draft
    path = draft.resolve(path)
    data = read_bytes(draft, path)
    if not old:
        raise ToolError("`old` is empty. Give the text to replace, or use write_file.")
    # Models write "\n" whatever the file uses.
    pattern = re.compile(b"\r?\n".join(map(re.escape, re.split(b"\r?\n", old.encode()))))
    edited, found = pattern.subn(lambda match: _replacement(match, new.encode()), data)
    if not found:
        hint = " A redacted value cannot be matched: edit around it." if MARKER in old else ""
        raise ToolError(f"`old` does not occur in {path}.{hint}")
    if found > 1 and not replace_all:
        raise ToolError(f"`old` occurs {found} times in {path}. Add context, or set replace_all.")
    _write(draft, path, data, edited)
    return ToolResult(f"Edited {path} ({count(found, 'replacement')}).", source="draft")


@tool
async def move_file(context: ToolContext, source: str, destination: str) -> ToolResult:
    """Move or rename a file or folder. `destination` is the whole new path."""
    source = context.draft.resolve(source, follow=False)
    destination = context.draft.resolve(destination, follow=False)
    context.draft.move(source, destination)
    return ToolResult(f"Moved {source} to {destination}.", source="draft")


@tool
async def delete_file(context: ToolContext, path: str) -> ToolResult:
    """Delete a file, or a folder with all that is in it."""
    path = context.draft.resolve(path, follow=False)
    context.draft.remove(path)
    return ToolResult(f"Deleted {path}.", source="draft")


def _write(draft: Draft, path: str, old: bytes, new: bytes) -> None:
    if new.count(MARKER.encode()) > old.count(MARKER.encode()):
        raise ToolError(
            f"Refused: {MARKER} stands for a real value, which this would overwrite or lose. "
            "Use edit_file on the text around it."
        )
    draft.write(path, new)


def _with_endings_of(model: bytes, text: bytes) -> bytes:
    """Give text the CRLF line endings of `model`, if most of its lines have them."""
    if model.count(b"\r\n") * 2 > model.count(b"\n"):
        return re.sub(b"\r?\n", b"\r\n", text)
    return text


def _replacement(match: re.Match[bytes], new: bytes) -> bytes:
    data = match.string
    line_end = data.find(b"\n", max(match.end() - 1, 0))
    neighbourhood = data[match.start() : line_end + 1] if line_end >= 0 else data
    return _with_endings_of(neighbourhood, new)
