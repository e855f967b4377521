"""Reading and changing files, on the draft."""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from engine.base.errors import ToolError
from engine.base.text import byte_size, count, decode
from engine.tools.conversion import to_text
from engine.tools.documents import document_format, is_table, is_wide_text, why_unreadable
from engine.tools.editing import edited, hidden_text_note, rewritten
from engine.tools.images import as_image, checked_size
from engine.tools.paging import RecentTexts, page
from engine.tools.spreadsheets import row_count_note
from engine.tools.tool import ToolContext, ToolResult, tool
from engine.tools.traits import Traits
from engine.workspace.draft import Draft

LARGEST_FILE = 50_000_000
WORTH_A_THREAD = 20_000

T = TypeVar("T")

_CHANGES_FILES = Traits(activity="edit", reads="nothing", writes="draft", asks=False)

_recent = RecentTexts()


def read_bytes(draft: Draft, path: str) -> bytes:
    source = draft.source(path)
    if (size := source.stat().st_size) > LARGEST_FILE:
        raise ToolError(
            f"{path} is {byte_size(size)}, and file tools stop at {byte_size(LARGEST_FILE)}. "
            "Use run_shell to take a part of it."
        )
    try:
        return source.read_bytes()
    except OSError as error:
        raise ToolError(f"Cannot read {path}: {error.strerror}.") from None


@tool(
    traits=Traits(
        activity="read",
        reads="workspace",
        writes="nothing",
        asks=False,
        private_when=lambda seen: not seen.failed,
    )
)
async def read_file(
    context: ToolContext, path: str, line: int = 1, lines: int | None = None, column: int = 1
) -> ToolResult:
    """Read text, PDF, xlsx or an image. A long file comes in pages: `line` is where to start."""
    draft = context.draft
    path = draft.resolve(path)
    if draft.kind(path) is None:
        draft.last_read.pop(path, None)
    data = await _in_thread_if_large(draft.source(path).stat().st_size, read_bytes, draft, path)
    # A later page does not show what changed on an earlier one.
    if (line, column) == (1, 1) or path not in draft.last_read:
        draft.last_read[path] = _base_version(draft, path, data)
    try:
        result = await _shown(context, path, data, line, column, lines)
    except ToolError as error:
        raise ToolError(f"Cannot read {path}. {error}") from None
    return replace(result, source="draft") if draft.is_own(path) else result


# The draft is never changed in a thread, which could outlive a cancelled run.
@tool(traits=replace(_CHANGES_FILES, label_arguments=("path",)))
async def write_file(context: ToolContext, path: str, content: str) -> ToolResult:
    """Create a file, or replace all of one. Missing folders are made."""
    draft = context.draft
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Write a file in it, and the folder is made.")
    path = draft.resolve(path)
    old = read_bytes(draft, path) if draft.kind(path) == "file" else b""
    _refuse_if_stale(draft, path)
    if document_format(path, old):
        raise ToolError(f"{path} is not plain text. Use delete_file first if it should go.")
    new = rewritten(old, content, context.redact, path)
    draft.write(path, new)
    return ToolResult(f"Wrote {path} ({count(len(new), 'byte')}).", source="draft")


@tool(traits=replace(_CHANGES_FILES, label_arguments=("path",)))
async def edit_file(
    context: ToolContext, path: str, old: str, new: str, replace_all: bool = False
) -> ToolResult:
    """Replace the exact text `old` with `new`. It must occur once, unless `replace_all`."""
    draft = context.draft
    path = draft.resolve(path)
    data = read_bytes(draft, path)
    if not old:
        raise ToolError("`old` is empty. Give the text to replace, or use write_file.")
    if document_format(path, data) or as_image(data) or is_wide_text(data):
        raise ToolError(f"{path} is a document, an image or UTF-16. Change it with run_shell.")
    result, found = await asyncio.to_thread(
        edited, data, old, new, replace_all, context.redact, path
    )
    if read_bytes(draft, path) != data:
        raise ToolError(f"Conflict: {path} changed during the edit. Read it again first.")
    if result == data:
        raise ToolError(f"That edit leaves {path} as it is. Line endings follow the file's.")
    note = hidden_text_note(data, context.redact, path) if replace_all else ""
    draft.write(path, result)
    return ToolResult(f"Edited {path} ({count(found, 'replacement')}).{note}", source="draft")


@tool(traits=_CHANGES_FILES)
async def move_file(context: ToolContext, source: str, destination: str) -> ToolResult:
    """Move or rename a file or folder. `destination` is the whole new path."""
    draft = context.draft
    source = draft.resolve(source, follow=False)
    if destination.endswith("/") and (
        draft.kind(source) != "folder" or draft.kind(draft.resolve(destination)) == "folder"
    ):
        destination += source.rpartition("/")[2]
    destination = draft.resolve(destination, follow=False)
    if draft.kind(destination) == "folder":
        raise ToolError(f"{destination or '.'} is a folder. To move into it, end it with /.")
    draft.move(source, destination)
    return ToolResult(f"Moved {source} to {destination}.", source="draft")


@tool(traits=_CHANGES_FILES)
async def delete_file(context: ToolContext, path: str) -> ToolResult:
    """Delete a file, or a folder with all that is in it."""
    draft = context.draft
    path = draft.resolve(path, follow=False)
    if draft.kind(path) == "file":
        _refuse_if_stale(draft, path)
    draft.remove(path)
    return ToolResult(f"Deleted {path}.", source="draft")


async def _shown(
    context: ToolContext, path: str, data: bytes, line: int, column: int, lines: int | None
) -> ToolResult:
    if image := as_image(data):
        if not context.vision:
            raise ToolError("It is an image, and this model is not set to take images (`vision`).")
        width, height = checked_size(image)
        return ToolResult(f"[Image {path}, {width}×{height} pixels.]", images=(image,))
    key = (context.draft.store, path, hashlib.sha256(data).digest())
    text, note = _recent.get(key) or await _text_and_note(context, path, data)
    if len(text) > context.page_characters or document_format(path, data):
        _recent.keep(key, text, note)
    shown = page(text, context.page_characters - len(note), line, column, lines)
    if note and not shown.endswith("\n"):
        shown += "\n"
    return ToolResult(shown + note or "[The file is empty.]")


async def _text_and_note(context: ToolContext, path: str, data: bytes) -> tuple[str, str]:
    """The whole text, redacted, and what goes below each page of it."""
    note = ""
    if kind := document_format(path, data):
        text = await to_text(data, kind)
    elif cause := why_unreadable(data):
        raise ToolError(cause)
    elif (text := decode(data)) and is_table(path):
        note = await asyncio.to_thread(row_count_note, text)
    return await _in_thread_if_large(len(text), context.redact, text, path), note


async def _in_thread_if_large(size: int, work: Callable[..., T], *arguments: object) -> T:
    """For a small file, handing over to a thread takes longer than the work."""
    return await asyncio.to_thread(work, *arguments) if size > WORTH_A_THREAD else work(*arguments)


def _base_version(draft: Draft, path: str, data: bytes) -> str:
    """The hash of the workspace's file that the draft's version, `data`, rests on."""
    if change := draft.changes.get(path):
        return change.before.content if change.before else ""
    return hashlib.sha256(data).hexdigest()


def _refuse_if_stale(draft: Draft, path: str) -> None:
    """Replacing a whole file from an old reading would undo someone's edit since."""
    if seen := draft.last_read.get(path):
        data = read_bytes(draft, path) if draft.kind(path) == "file" else b""
        if seen != _base_version(draft, path, data):
            raise ToolError(f"Conflict: {path} changed after you read it. Read it again first.")
