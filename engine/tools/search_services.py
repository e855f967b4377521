"""The services behind web_search."""

import asyncio
import os
from dataclasses import dataclass

import httpx

from engine.base.errors import ToolError
from engine.base.text import shorten

SECONDS = 45
MOST_HITS = 8
TAVILY_URL = "https://api.tavily.com"


@dataclass(frozen=True)
class SearchHit:
    """One page that a search service listed."""

    title: str
    url: str
    snippet: str


async def search(query: str) -> list[SearchHit]:
    """An empty list means that the service answered, and knows of nothing."""
    key = os.environ.get("TAVILY_API_KEY", "").strip()
    try:
        async with asyncio.timeout(SECONDS):
            return await (_tavily(query, key) if key else asyncio.to_thread(_keyless, query))
    except TimeoutError:
        raise ToolError("The search service took too long.") from None


async def _tavily(query: str, key: str) -> list[SearchHit]:
    base = os.environ.get("TAVILY_BASE_URL") or TAVILY_URL
    try:
        async with httpx.AsyncClient(timeout=None) as client:
            response = await client.post(
                f"{base.rstrip('/')}/search",
                headers={"Authorization": f"Bearer {key}"},
                json={"query": query, "max_results": MOST_HITS},
            )
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        # Only the kind of error, since its message can quote the key.
        raise ToolError(f"Tavily could not be reached ({type(error).__name__}).") from None
    if not response.is_success:
        remedy = " Check TAVILY_API_KEY." if response.status_code in (401, 403) else ""
        raise ToolError(f"Tavily answered HTTP {response.status_code}.{remedy}")
    try:
        return [_hit(row, "url", "content") for row in response.json()["results"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ToolError("Tavily's reply is not a list of results.") from None


def _keyless(query: str) -> list[SearchHit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        rows = DDGS().text(query, max_results=MOST_HITS)
    except DDGSException as error:
        # It says "No results found" when every engine turns it away, too.
        cause = "" if "No results" in str(error) else f" ({shorten(str(error), 200)})"
        raise ToolError(
            f"The keyless search engines sent nothing{cause}; they may be blocking requests. "
            "Try again, or ask the user to set TAVILY_API_KEY."
        ) from None
    return [_hit(row, "href", "body") for row in rows]


def _hit(row: dict[str, object], url: str, snippet: str) -> SearchHit:
    return SearchHit(str(row.get("title") or ""), str(row[url]), str(row.get(snippet) or ""))
