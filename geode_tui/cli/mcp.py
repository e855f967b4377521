"""`geode-tui mcp`: signing in to MCP servers."""

import asyncio
from importlib.util import find_spec

import click

from engine.base.errors import UsageError
from engine.base.home import Home
from engine.config.settings import Settings
from engine.tools.mcp import NO_EXTRA
from geode_tui.cli.console import remark
from geode_tui.cli.parsing import Group

mcp = Group()


@mcp.command()
@click.argument("server")
def login(server: str) -> None:
    """Sign in to a server, in your browser."""
    url = _url_of(server)
    if Settings.load().mcp[server].has_own_authorization:
        raise UsageError(f"[mcp.{server}] has an Authorization header. Remove it to sign in.")
    from engine.tools.mcp_oauth import sign_in

    asyncio.run(sign_in(url, Home.default()))
    remark(f"You are signed in to {server}.")


@mcp.command()
@click.argument("server")
def logout(server: str) -> None:
    """Sign out of a server, and delete its tokens."""
    url = _url_of(server)
    from engine.tools.mcp_oauth import sign_out

    if asyncio.run(sign_out(url, Home.default())):
        remark(f"You are signed out of {server}.")
    else:
        remark(f"You were not signed in to {server}.")


def _url_of(name: str) -> str:
    server = Settings.load().mcp.get(name)
    if server is None or server.url is None:
        raise UsageError(f"{Home.default().config} has no [mcp.{name}] with a url.")
    if find_spec("mcp") is None:
        raise UsageError(NO_EXTRA)
    return server.url
