"""Research. Pages read, pages only listed and failures stay distinct in the evidence."""

import asyncio
from typing import TYPE_CHECKING

from engine.errors import ToolError
from engine.text import decode, is_binary, shorten
from engine.tools.conversion import to_text
from engine.tools.documents import is_pdf
from engine.tools.paging import RecentTexts, page
from engine.tools.tool import ToolContext, ToolResult, tool

if TYPE_CHECKING:
    from engine.tools.download import Download

LONGEST_SNIPPET = 300

_recent = RecentTexts()


@tool
async def fetch_url(
    context: ToolContext, url: str, line: int = 1, column: int = 1, whole: bool = False
) -> ToolResult:
    """Read a web page or PDF. A long one comes in pages: `line` is where to start."""
    from engine.tools.download import DownloadFailed, download

    url = url.strip()
    key = (context.draft.store, url, whole)
    # Later pages come from the same copy, so that lines stay put and nobody is asked twice.
    if (line, column) == (1, 1) or (kept := _recent.get(key)) is None:
        try:
            fetched = await download(context, url)
        except DownloadFailed as error:
            return _not_read(url, error)
        try:
            text = await _text_of(fetched, whole)
        except ToolError as error:
            return _not_read(url, error)
        kept = await asyncio.to_thread(context.redact, f"Read {fetched.url}\n{text}")
        _recent.keep(key, kept)
    heading, _, text = kept.partition("\n")
    shown = page(text, context.page_characters - len(heading) - 1, line, column)
    return ToolResult(f"{heading}\n{shown}", source="page")


@tool
async def web_search(context: ToolContext, query: str) -> ToolResult:
    """List web pages for a query. To read one, use fetch_url."""
    from engine.tools.search_services import search

    if not query.strip():
        raise ToolError("The query is empty.")
    try:
        hits = await search(context.redact(query))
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


async def _text_of(fetched: "Download", whole: bool) -> str:
    response = fetched.response
    data = response.content
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if is_pdf(data, claimed=media_type == "application/pdf"):
        return await to_text(data, "pdf")
    if response.charset_encoding:
        data = response.text.encode(errors="replace")
    if is_binary(data) or (
        media_type.startswith(("image/", "audio/", "video/")) and "xml" not in media_type
    ):
        raise ToolError(f"It is {media_type or 'binary'}, not HTML, PDF or text.")
    if "html" in media_type or (not media_type and b"<html" in data[:1024].lower()):
        return await to_text(data, "html", fetched.url, "whole" if whole else "main")
    if not (text := decode(data)).strip():
        raise ToolError("It is empty.")
    return text
