"""Reading a file of the draft."""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from engine.base.errors import ToolError
from engine.base.text import byte_size
from engine.tools.documents import document_format, is_table, readable_format, why_unreadable
from engine.tools.documents.showing import Selection, show_document
from engine.tools.encodings import text_to_read
from engine.tools.images import as_image, checked_size
from engine.tools.near_misses import require_existing
from engine.tools.outside import locate
from engine.tools.paging import RecentTexts, page
from engine.tools.spreadsheets import row_count_note
from engine.tools.tool import ToolContext, ToolResult, tool
from engine.tools.traits import Traits
from engine.workspace.draft import Draft
from engine.workspace.readings import ABSENT

LARGEST_FILE = 50_000_000
WORTH_A_THREAD = 20_000

T = TypeVar("T")

_recent = RecentTexts()


def read_bytes(draft: Draft, path: str) -> bytes:
    require_existing(draft, path)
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
        private_when=lambda seen: not seen.failed,
    )
)
async def read_file(
    context: ToolContext,
    path: str,
    line: int = 1,
    lines: int | None = None,
    column: int = 1,
    encoding: str | None = None,
    pages: str = "",
    sheet: str = "",
) -> ToolResult:
    """Read text, PDF, office files or images. `line` is where to start; `pages` is like 2-5.

    The 1→ before a line is its number, and is not in the file.
    """
    draft, path = locate(context, path)
    if draft.kind(path) is None:
        draft.readings.note(path, ABSENT)
        require_existing(draft, path)
    data = await _in_thread_if_large(draft.source(path).stat().st_size, read_bytes, draft, path)
    # Naming an encoding asks for a notebook's source.
    kind = document_format(path, data) if encoding else readable_format(path, data)
    try:
        if kind:
            selection = Selection(pages, sheet, line, column, lines)
            result = await show_document(context, data, kind, selection, context.page_characters)
            draft.saw(path, data, "", "")
        else:
            result = await _shown(context, draft, path, data, line, column, lines, encoding)
    except ToolError as error:
        raise ToolError(f"Cannot read {path}. {error}") from None
    return replace(result, source="draft") if draft.is_own(path) else result


async def _shown(
    context: ToolContext,
    draft: Draft,
    path: str,
    data: bytes,
    line: int,
    column: int,
    lines: int | None,
    encoding: str | None,
) -> ToolResult:
    if image := as_image(data):
        if not context.vision:
            raise ToolError("It is an image, and this model is not set to take images (`vision`).")
        width, height = checked_size(image)
        draft.saw(path, data, "", "")
        return ToolResult(f"[Image {path}, {width}×{height} pixels.]", images=(image,))
    key = (context.draft.store, path, encoding, hashlib.sha256(data).digest())
    text, note = _recent.get(key) or await _text_and_note(context, path, data, encoding)
    if len(text) > context.page_characters:
        _recent.keep(key, text, note)
    room = context.page_characters - len(note)
    shown = page(text, room, line, column, lines, numbered=bool(text))
    draft.saw(path, data, text, shown)
    if note and not shown.endswith("\n"):
        shown += "\n"
    return ToolResult(shown + note or "[The file is empty.]")


async def _text_and_note(
    context: ToolContext, path: str, data: bytes, encoding: str | None
) -> tuple[str, str]:
    """The whole text, redacted, and what goes below each page of it."""
    if cause := why_unreadable(data):
        raise ToolError(cause)
    text, note = text_to_read(data, encoding)
    if text and is_table(path):
        rows = await _in_thread_if_large(len(text), row_count_note, text)
        note = f"{rows}\n{note}".rstrip()
    return await _in_thread_if_large(len(text), context.redact, text, path), note


async def _in_thread_if_large(size: int, work: Callable[..., T], *arguments: object) -> T:
    """For a small file, handing over to a thread takes longer than the work."""
    return await asyncio.to_thread(work, *arguments) if size > WORTH_A_THREAD else work(*arguments)
