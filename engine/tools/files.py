"""Changing files, on the draft."""

import asyncio
from dataclasses import replace

from engine.base.errors import ToolError
from engine.base.text import count
from engine.tools.documents import document_format
from engine.tools.editing import edited, hidden_text_note, rewritten
from engine.tools.images import as_image
from engine.tools.near_misses import require_existing
from engine.tools.reading import read_bytes
from engine.tools.tool import ToolContext, ToolResult, tool
from engine.tools.traits import Traits
from engine.workspace.draft import Draft
from engine.workspace.paths import is_within

_CHANGES_FILES = Traits(activity="edit", reads="nothing", writes="draft", asks=False)


# The draft is never changed in a thread, which could outlive a cancelled run.
@tool(traits=replace(_CHANGES_FILES, label_arguments=("path",)))
async def write_file(
    context: ToolContext, path: str, content: str, keep_crlf: bool = True
) -> ToolResult:
    """Create a file, or replace all of one. Missing folders are made."""
    draft = context.draft
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Write a file in it, and the folder is made.")
    path = draft.resolve(path)
    old = read_bytes(draft, path) if draft.kind(path) == "file" else b""
    _refuse_if_unseen(draft, path)
    if document_format(path, old):
        raise ToolError(f"{path} is not plain text. Use delete_file first if it should go.")
    new = rewritten(old, content, context.redact, path, keep_crlf=keep_crlf)
    draft.write(path, new)
    draft.readings.note(path, draft.version(path))
    is_converted = keep_crlf and b"\r" in new and "\r" not in content
    note = (
        " It keeps its CRLF line endings. For LF, set keep_crlf to false." if is_converted else ""
    )
    return ToolResult(f"Wrote {path} ({count(len(new), 'byte')}).{note}", source="draft")


@tool(traits=replace(_CHANGES_FILES, label_arguments=("path",)))
async def edit_file(
    context: ToolContext,
    path: str,
    old: str,
    new: str,
    replace_all: bool = False,
    encoding: str | None = None,
) -> ToolResult:
    """Replace the exact text `old` with `new`. It must occur once, unless `replace_all`."""
    draft = context.draft
    path = draft.resolve(path)
    data = read_bytes(draft, path)
    if not old:
        raise ToolError("`old` is empty. Give the text to replace, or use write_file.")
    if document_format(path, data) or as_image(data):
        raise ToolError(f"{path} is a document or an image. Change it with run_shell.")
    result, found = await asyncio.to_thread(
        edited, data, old, new, replace_all, context.redact, path, encoding
    )
    if read_bytes(draft, path) != data:
        raise ToolError(f"Conflict: {path} changed during the edit. Read it again first.")
    if result == data:
        raise ToolError(f"That edit leaves {path} as it is. Line endings follow the file's.")
    note = hidden_text_note(data, context.redact, path, encoding) if replace_all else ""
    draft.write(path, result)
    text = f"Edited {path} ({count(found.count, 'replacement')}).{note}"
    return ToolResult(text, source="draft", replacements=found)


@tool(traits=_CHANGES_FILES)
async def move_file(context: ToolContext, source: str, destination: str) -> ToolResult:
    """Move or rename a file or folder. `destination` is the whole new path."""
    draft = context.draft
    source = draft.resolve(source, follow=False)
    require_existing(draft, source)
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
    require_existing(draft, path)
    for known in draft.readings.versions:
        if is_within(known, path) and draft.kind(known) == "file":
            _refuse_if_unseen(draft, known)
    draft.remove(path)
    return ToolResult(f"Deleted {path}.", source="draft")


@tool(traits=replace(_CHANGES_FILES, label_arguments=("path",)))
async def keep_ignored(context: ToolContext, path: str) -> ToolResult:
    """Add an ignored file or folder that a command wrote, such as a build, to your changes."""
    draft = context.draft
    path = draft.resolve(path, follow=False)
    if not draft.byproduct_at(path):
        raise ToolError(f"No command has left anything ignored at {path or '.'}.")
    earlier = draft.changes
    draft.take(path)
    if draft.changes == earlier:
        raise ToolError(f"No command has changed {path}, or it is among your changes already.")
    return ToolResult(f"{path} is now among your changes.", source="draft")


def _refuse_if_unseen(draft: Draft, path: str) -> None:
    """Replacing a whole file from an old reading would undo someone's edit since."""
    if not draft.is_known(path):
        raise ToolError(
            f"Conflict: {path} has changed, and you have not seen all of it since. "
            "Read it whole first, or use edit_file."
        )
