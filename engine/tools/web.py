"""Research. Pages read, pages only listed and failures stay distinct in the evidence."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.base.text import is_binary, shorten
from engine.records.observations import Observation
from engine.records.permissions import Permission
from engine.tools.disclosure import private_words
from engine.tools.documents import DocumentFormat, document_format
from engine.tools.documents.conversion import convert
from engine.tools.documents.parts import ReadRequest
from engine.tools.documents.showing import Selection, show_document
from engine.tools.paging import page
from engine.tools.tool import ToolContext, ToolResult, tool
from engine.tools.traits import Traits

if TYPE_CHECKING:
    from engine.tools.download import Download

LONGEST_QUERY = 400
LONGEST_SNIPPET = 300
PRIVATE_MARK = " [private address]"
"""Ends the first line of a page that is not on the open web."""
SEARCH_SUBJECT = "web_search"
"""What a standing answer about searches is stored under."""
DOWNLOADS_KEPT = 4

_downloads: dict[tuple[Path, str], "Download"] = {}
"""The latest, by the run's store and the URL."""


def _is_private_page(seen: Observation) -> bool:
    heading = seen.output.partition("\n")[0]
    return not seen.failed and heading.endswith(PRIVATE_MARK)


@tool(traits=Traits(activity="read", reads="web", writes="nothing", private_when=_is_private_page))
async def fetch_url(
    context: ToolContext,
    url: str,
    line: int = 1,
    column: int = 1,
    whole: bool = False,
    pages: str = "",
) -> ToolResult:
    """Read a web page or a document. In a long one, `line` is where to start."""
    from engine.tools.download import DownloadFailed, download

    url = url.strip()
    key = (context.draft.store, url)
    selection = Selection(pages=pages, line=line, column=column)
    # Later parts come from the same copy, so that lines stay put and nobody is asked twice.
    fetched = None if selection == Selection() else _downloads.get(key)
    if fetched is None:
        try:
            fetched = await download(context, url)
        except DownloadFailed as error:
            return _not_read(url, error)
        _downloads.pop(key, None)
        _downloads[key] = fetched
        if len(_downloads) > DOWNLOADS_KEPT:
            del _downloads[next(iter(_downloads))]
    heading = context.redact(f"Read {fetched.url}{PRIVATE_MARK if fetched.is_private else ''}")
    room = context.page_characters - len(heading) - 1
    try:
        if kind := _document_format(fetched):
            result = await show_document(context, fetched.response.content, kind, selection, room)
            return replace(result, text=f"{heading}\n{result.text}", source="page")
        text = await asyncio.to_thread(context.redact, await _text_of(fetched, whole))
    except ToolError as error:
        return _not_read(url, error)
    return ToolResult(f"{heading}\n{page(text, room, line, column)}", source="page")


@tool(traits=Traits(activity="search", reads="web", writes="nothing"))
async def web_search(context: ToolContext, query: str) -> ToolResult:
    """List web pages for a query. To read one, use fetch_url."""
    from engine.tools.search_services import search

    if not 0 < len(query.strip()) <= LONGEST_QUERY:
        raise ToolError(f"The query needs 1 to {LONGEST_QUERY} characters.")
    query = context.redact(query.strip())
    words = await asyncio.to_thread(
        private_words, query, context.user_texts, context.observations, context.tool_traits
    )
    if words:
        question = (
            f"Send this to a search service?\n{query}\n"
            f"This may come from your files or a tool's output: {', '.join(words)}."
        )
        context.require(Permission("search", SEARCH_SUBJECT, question))
    try:
        hits = await search(query)
    except ToolError as error:
        return ToolResult(
            f"The search FAILED, which does not show that there are no results. {error}",
            failed=True,
        )
    entries = [
        f"{number}. {shorten(context.redact(hit.title), 120)}\n{hit.url}\n"
        f"{shorten(context.redact(hit.snippet), LONGEST_SNIPPET)}"
        for number, hit in enumerate(hits, 1)
    ]
    heading = "These pages were only listed, NOT read. To read one, use fetch_url."
    text = "\n\n".join([heading, *entries]) if hits else "The search found no pages."
    return ToolResult(text, source="listing")


def _not_read(url: str, cause: Exception) -> ToolResult:
    return ToolResult(f"The page was NOT read: {url}\n{cause}", failed=True)


def _media_type(fetched: "Download") -> str:
    return str(fetched.response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def _document_format(fetched: "Download") -> DocumentFormat | None:
    name = "download.pdf" if _media_type(fetched) == "application/pdf" else ""
    return document_format(name, fetched.response.content)


async def _text_of(fetched: "Download", whole: bool) -> str:
    from engine.tools.documents.charsets import decoded

    data, media_type = fetched.response.content, _media_type(fetched)
    charset = fetched.response.charset_encoding or ""
    text = decoded(data, charset)
    is_media = media_type.startswith(("image/", "audio/", "video/")) and "xml" not in media_type
    if is_media or is_binary(text[:8192].encode()):
        raise ToolError(f"It is {media_type or 'binary'}, not HTML, a document or text.")
    if "html" in media_type or (not media_type and "<html" in text[:1024].lower()):
        request = ReadRequest("html", url=fetched.url, charset=charset, whole=whole)
        return (await convert(data, request)).parts[0].text
    if not text.strip():
        raise ToolError("It is empty.")
    return text
