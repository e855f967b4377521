"""Signing in to an MCP server on loopback, which is its own authorization server."""

import asyncio
import secrets
import socket
import stat
import time
from contextlib import aclosing

import httpx2
import pytest
import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.auth import OAuthToken

from engine.base.errors import ToolError
from engine.config.settings import McpServer
from engine.tools.mcp import McpServers
from engine.tools.mcp_oauth import sign_in, sign_out, stored_sign_in
from geode_tui.cli.commands import dispatch


class Accounts:
    """An authorization server's records. Its one user consents at once, or declines."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.consents = True

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex(8)
        self.codes[code] = AuthorizationCode(
            **params.model_dump(exclude={"state", "scopes"}),
            code=code,
            scopes=[],
            expires_at=time.time() + 60,
            client_id=client.client_id,
        )
        answer = {"code": code} if self.consents else {"error": "access_denied"}
        return construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, client, token):
        return self.refresh.get(token)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, *grant):
        access, refresh = f"plain-{len(self.codes)}-{secrets.token_hex(2)}", secrets.token_hex(8)
        owner = {"client_id": client.client_id, "scopes": []}
        self.access = {access: AccessToken(token=access, resource=self.url, **owner)}
        self.refresh = {refresh: RefreshToken(token=refresh, **owner)}
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code

    async def revoke_token(self, token):
        self.access, self.refresh = {}, {}


@pytest.fixture
async def accounts():
    accounts, listener = Accounts(), socket.create_server(("127.0.0.1", 0))
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    accounts.url = f"{origin}/mcp"
    auth = AuthSettings(
        issuer_url=origin,
        resource_server_url=accounts.url,
        validate_token_resource=True,
        client_registration_options=ClientRegistrationOptions(enabled=True),
        revocation_options=RevocationOptions(enabled=True),
    )
    desk = MCPServer("desk", auth_server_provider=accounts, auth=auth, log_level="ERROR")

    @desk.tool()
    def token(context: Context) -> str:
        return context.request_context.request.headers["authorization"].removeprefix("Bearer ")

    server = uvicorn.Server(uvicorn.Config(desk.streamable_http_app(), log_config=None))
    serving = asyncio.create_task(server.serve([listener]))
    yield accounts
    server.should_exit = True
    await serving


async def browse(url):
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
        await browser.get(url)


async def test_a_sign_in_is_private_renewed_redacted_and_can_be_ended(
    accounts, home, context, asked, call
):
    settings = {"desk": McpServer(url=accounts.url)}
    async with aclosing(McpServers(settings, context.redact, home)) as servers:
        assert await servers.tools() == [] and "mcp login desk" in servers.problems[0]

        await sign_in(accounts.url, home, browse)
        for path in (home.sign_ins, *home.sign_ins.iterdir()):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        assert await stored_sign_in(f"{accounts.url}/other", home) is None
        [tool] = await servers.tools()
        first = await call(tool)
        assert first in accounts.access

        accounts.access = {}
        renewed = await call(tool)
        assert renewed in accounts.access
        assert context.redact(f"{first} {renewed}") == "[REDACTED:secret] [REDACTED:secret]"

        assert await sign_out(accounts.url, home)
        assert accounts.refresh == {} and not await sign_out(accounts.url, home)
        with pytest.raises(ToolError, match=r"The call was not made.*mcp login desk"):
            await call(tool)


async def test_a_declined_or_revoked_sign_in_says_so(accounts, home, context):
    accounts.consents = False
    with pytest.raises(ToolError, match="Could not sign in"):
        await sign_in(accounts.url, home, browse)
    accounts.consents = True
    await sign_in(accounts.url, home, browse)
    await accounts.revoke_token(None)
    settings = {"desk": McpServer(url=accounts.url)}
    async with aclosing(McpServers(settings, context.redact, home)) as servers:
        assert await servers.tools() == [] and "mcp login desk" in servers.problems[0]


async def test_the_commands_sign_in_and_out(accounts, home, monkeypatch, capsys):
    monkeypatch.setattr("webbrowser.open", lambda url: asyncio.run(browse(url)))
    home.config_dir.mkdir()
    home.config.write_text(f'[mcp.desk]\nurl = "{accounts.url}"')
    for command, words in (("login", "You are signed in"), ("logout", "You are signed out")):
        assert await asyncio.to_thread(dispatch, ["mcp", command, "desk"]) == 0
        assert words in capsys.readouterr().err
    assert await asyncio.to_thread(dispatch, ["mcp", "login", "dusk"]) != 0
    assert "no [mcp.dusk]" in capsys.readouterr().err
