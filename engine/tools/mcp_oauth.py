"""Signing in to an MCP server. Importing this needs the extra `mcp`.

The package does the protocol, and keeps the tokens in an owner-only file. A run only uses and
renews them; it never opens a browser.
"""

from collections.abc import Awaitable, Callable

import httpx2
from mcp.client.oauth import FileOAuthStore, OAuthApp, OAuthError, UserAuth, authorize_in_browser

from engine.adapters.clients import is_this_machine
from engine.base.errors import ToolError
from engine.base.home import Home


def may_use_proxy(url: str) -> bool:
    """A proxy cannot reach this machine, and reads all of a plain request."""
    parsed = httpx2.URL(url)
    return parsed.scheme == "https" and not is_this_machine(parsed.host)


async def stored_sign_in(url: str, home: Home) -> UserAuth | None:
    """What adds the user's token to each request, if they have signed in to that very URL."""
    if not home.sign_ins.exists():
        return None
    auth = _auth(url, home)
    return auth if await auth.get_tokens() else None


async def sign_in(
    url: str, home: Home, open_url: Callable[[str], Awaitable[object]] | None = None
) -> None:
    """Sign in through the user's browser, or through `open_url`, and keep the tokens."""
    try:
        await authorize_in_browser(_auth(url, home), open_url=open_url)
    except OAuthError as error:
        raise ToolError(f"Could not sign in: {error}") from None


async def sign_out(url: str, home: Home) -> bool:
    """Delete the tokens, and ask the server to revoke them. False if there were none."""
    try:
        auth = await stored_sign_in(url, home)
        if auth:
            await auth.delete_tokens()
    except OAuthError as error:
        raise ToolError(f"Could not sign out: {error}") from None
    return auth is not None


def _auth(url: str, home: Home) -> UserAuth:
    app = OAuthApp(
        "geode-tui",
        store=FileOAuthStore(home.sign_ins, encryption_key=None),
        http_client_factory=lambda: httpx2.AsyncClient(trust_env=may_use_proxy(url)),
    )
    return app.auth(url, user_id="local")
