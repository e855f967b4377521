"""Chooses how much of a document one result shows, and says how to go on."""

import asyncio
import base64
from dataclasses import dataclass, replace

from engine.base.errors import ToolError
from engine.base.text import shorten
from engine.records.model import Image
from engine.tools.documents import DocumentFormat
from engine.tools.documents.conversion import convert
from engine.tools.documents.parts import Document, Part, ReadRequest, chosen_pages, page_ranges
from engine.tools.paging import FOOTER_ROOM, page
from engine.tools.tool import ToolContext, ToolResult


@dataclass(frozen=True)
class Selection:
    """The part of a document that the agent asked for. Lines count within the pages or sheet."""

    pages: str = ""
    sheet: str = ""
    line: int = 1
    column: int = 1
    lines: int | None = None


async def show_document(
    context: ToolContext, data: bytes, kind: DocumentFormat, selection: Selection, room: int
) -> ToolResult:
    """At most `room` characters, redacted: whole pages where they fit, and otherwise lines."""
    request = ReadRequest(kind, pages=selection.pages if kind == "pdf" else "")
    from_the_top = (selection.line, selection.column, selection.lines) == (1, 1, None)
    if kind == "pdf" and from_the_top:
        request = replace(request, enough=room, pictures=context.vision)
    document = await _selected(context, data, request, selection)
    if not (document.page_count and from_the_top):
        return ToolResult(_by_line(document, selection, room))
    return _by_page(document, selection, room)


async def _selected(
    context: ToolContext, data: bytes, request: ReadRequest, selection: Selection
) -> Document:
    document = await convert(data, request)
    if selection.pages:
        if not document.page_count:
            raise ToolError("Only a PDF or a presentation has `pages`. Use `line`.")
        numbers = set(chosen_pages(selection.pages, document.page_count))
        document = replace(document, parts=[p for p in document.parts if p.number in numbers])
    if selection.sheet:
        document = replace(document, parts=[sheet_named(selection.sheet, document)])
    return await asyncio.to_thread(_redacted, context, document)


def sheet_named(name: str, document: Document) -> Part:
    sheets = [part for part in document.parts if part.sheet]
    if not sheets:
        raise ToolError("Only a workbook has a `sheet`.")
    exact = [part for part in sheets if part.sheet == name]
    near = [part for part in sheets if part.sheet.strip().casefold() == name.strip().casefold()]
    if not near:
        names = ", ".join(f'"{part.sheet}"' for part in sheets)
        raise ToolError(f'There is no sheet "{name}". It has {shorten(names, 1000)}.')
    return (exact or near)[0]


def _redacted(context: ToolContext, document: Document) -> Document:
    parts = [replace(part, text=context.redact(part.text)) for part in document.parts]
    return replace(document, parts=parts, heading=context.redact(document.heading))


def _text(heading: str, parts: list[Part]) -> str:
    return "\n".join(filter(None, [heading, *(part.text for part in parts)]))


def _by_page(document: Document, selection: Selection, room: int) -> ToolResult:
    left = room - 2 * FOOTER_ROOM - len(document.heading)
    shown: list[Part] = []
    for part in document.parts:
        left -= len(part.text) + 1
        if shown and left < 0:
            break
        shown.append(part)
    # Only a first page that is longer than the room is cut.
    text = page(_text(document.heading, shown), room - FOOTER_ROOM)
    rest = page_ranges(chosen_pages(selection.pages, document.page_count)[len(shown) :])
    if rest and len(_text(document.heading, shown)) > room - FOOTER_ROOM:
        text += f'\n[Give pages="{shown[0].number}" with that line. Then read pages="{rest}".]'
    elif rest:
        text += f'\n[More follows. Go on with pages="{rest}".]'
    pictures = [Image("image/jpeg", base64.b64decode(p.picture)) for p in shown if p.picture]
    return ToolResult(text, images=pictures)


def _by_line(document: Document, selection: Selection, room: int) -> str:
    text = _text(document.heading, document.parts) or "[The document has no text.]"
    place = _place_of_line(document, selection.line)
    reminder = f"[In {shorten(place, 100)}.]\n" if place else ""
    shown = page(text, room - len(reminder), selection.line, selection.column, selection.lines)
    return reminder + shown


def _place_of_line(document: Document, line: int) -> str:
    """The part that a line is in, unless the line is that part's own heading."""
    start = document.heading.count("\n") + 2 if document.heading else 1
    for part in document.parts:
        end = start + part.text.count("\n")
        if start < line <= end:
            return part.place
        start = end + 1
    return ""
