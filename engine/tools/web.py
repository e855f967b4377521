"""Research. Pages read, pages only listed and failures stay distinct in the evidence."""

import asyncio
import codecs
from typing import TYPE_CHECKING

from engine.base.errors import ToolError
from engine.base.text import decode, is_binary, shorten
from engine.records.observations import Observation
from engine.records.permissions import Permission
from engine.tools.conversion import to_text
from engine.tools.disclosure import private_words
from engine.tools.documents import is_pdf
from engine.tools.paging import RecentTexts, page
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

_recent = RecentTexts()


def _is_private_page(seen: Observation) -> bool:
    heading = seen.output.partition("\n")[0]
    return not seen.failed and heading.endswith(PRIVATE_MARK)


@tool(traits=Traits(activity="read", reads="web", writes="nothing", private_when=_is_private_page))
async def fetch_url(
    context: ToolContext, url: str, line: int = 1, column: int = 1, whole: bool = False
) -> ToolResult:
    """Read a web page or PDF. A long one comes in pages: `line` is where to start."""
    from engine.tools.download import DownloadFailed, download

    url = url.strip()
    key = (context.draft.store, url, whole)
    # Later pages come from the same copy, so that lines stay put and nobody is asked twice.
    kept = None if (line, column) == (1, 1) else _recent.get(key)
    if kept is None:
        try:
            fetched = await download(context, url)
        except DownloadFailed as error:
            return _not_read(url, error)
        try:
            text = await _text_of(fetched, whole)
        except ToolError as error:
            return _not_read(url, error)
        heading = f"Read {fetched.url}{PRIVATE_MARK if fetched.is_private else ''}"
        kept = await asyncio.to_thread(context.redact, text), context.redact(heading)
        _recent.keep(key, *kept)
    text, heading = kept
    shown = page(text, context.page_characters - len(heading) - 1, line, column)
    return ToolResult(f"{heading}\n{shown}", source="page")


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


async def _text_of(fetched: "Download", whole: bool) -> str:
    response = fetched.response
    data = response.content
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if is_pdf(data, claimed=media_type == "application/pdf"):
        return await to_text(data, "pdf")
    if response.charset_encoding:
        if codecs.lookup(response.encoding or "").name == "iso8859-1":
            data = data.decode("cp1252", "replace").encode()  # as browsers read that label
        else:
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
