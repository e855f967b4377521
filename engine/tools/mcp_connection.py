"""One MCP server's connection. Importing this needs the extra `mcp`."""

import asyncio
import logging
import math
import os
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, TextIO

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from engine.base.errors import ToolError
from engine.base.home import Home
from engine.base.redaction import Redactor
from engine.base.text import decode
from engine.config.headers import secrets_in_headers
from engine.config.settings import McpServer
from engine.tools.mcp_oauth import may_use_proxy, stored_sign_in

CONNECT_SECONDS = 30
CHECK_SECONDS = 10
CALL_SECONDS = 300
REST_SECONDS = 120
"""How long a server that never answered is left alone, so that it does not delay every run."""

# With no handler, Python prints the library's warnings over the screen.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class McpConnection:
    """A connection to one MCP server, which is opened again if the server stops answering.

    It has a task of its own, since the library must be closed by the task that opened it.
    """

    def __init__(
        self, name: str, server: McpServer, root: Path | None, redact: Redactor, home: Home
    ) -> None:
        """`root` is the folder to give the server as its root, if any."""
        self.name = name
        self.tools: list[types.Tool] = []
        self.instructions = ""
        self._server = server
        self._root = root
        self._redact = redact
        self._home = home
        self._refusal: int | None = None
        """The HTTP status of the last request, if it failed. The library does not pass it on."""
        self._client: Client | None = None
        self._task: asyncio.Task[None] | None = None
        self._scope: anyio.CancelScope | None = None
        self._settled = asyncio.Event()
        self._lock = asyncio.Lock()
        self._cause = ""
        self._resting_until = 0.0
        self._calls = 0

    @property
    def remedy(self) -> str:
        """What to do about the last failure to connect."""
        if self._refusal in (401, 403) and not self._server.has_own_authorization:
            return f"sign in with `geode-tui mcp login {self.name}`, or check its headers"
        return f"check [mcp.{self.name}] in config.toml"

    async def ready(self) -> Client:
        """A client that has just answered, so that a call never needs to be sent twice."""
        async with self._lock:
            connecting = self._task is not None and not self._settled.is_set()
            if not connecting and not await self._is_alive():
                await self.aclose()
                if time.monotonic() < self._resting_until:
                    raise ToolError(self._cause)
                self._settled.clear()
                self._scope = anyio.CancelScope(deadline=anyio.current_time() + CONNECT_SECONDS)
                self._task = asyncio.create_task(self._live(self._scope))
            await self._settled.wait()
            if self._client is None:
                raise ToolError(self._cause)
            return self._client

    async def call(self, client: Client, name: str, values: dict[str, Any]) -> types.CallToolResult:
        self._calls += 1
        try:
            return await asyncio.wait_for(client.call_tool(name, values), CALL_SECONDS)
        except TimeoutError:
            raise ToolError(f"no answer in {CALL_SECONDS} seconds") from None
        except Exception as error:  # noqa: BLE001 - the library's errors share no base
            raise ToolError(self._explain(error)) from None
        finally:
            self._calls -= 1

    async def aclose(self) -> None:
        if self._scope and self._task:
            self._scope.cancel()
            await asyncio.shield(self._task)

    async def _is_alive(self) -> bool:
        if self._client is None:
            return False
        if self._calls:  # a busy server may be slow to answer, and closing it would end the call
            return True
        with suppress(Exception):
            self.tools = await asyncio.wait_for(_list_tools(self._client), CHECK_SECONDS)
            return True
        return False

    async def _live(self, scope: anyio.CancelScope) -> None:
        self._cause, said = "the connection was closed", ""
        self._refusal = None
        try:
            with tempfile.TemporaryFile("a+") as log:
                try:
                    with scope:
                        await self._hold_open(scope, log)
                finally:
                    said = _last_line(log)
            if anyio.current_time() >= scope.deadline:
                self._cause = f"no answer in {CONNECT_SECONDS} seconds"
                self._resting_until = time.monotonic() + REST_SECONDS
        except Exception as error:  # noqa: BLE001 - whatever it is, the other servers go on
            self._cause = self._explain(error)
        finally:
            self._cause += f"; it said: {said}" if said else ""
            self._client = None
            self._settled.set()

    async def _hold_open(self, scope: anyio.CancelScope, log: TextIO) -> None:
        async with AsyncExitStack() as stack:
            if self._server.url:
                client = await self._connect_over_http(self._server.url, stack)
            else:
                client = await self._start(log, stack)
            self.tools = await _list_tools(client)
            self.instructions = client.instructions or ""
            self._client, scope.deadline = client, math.inf
            self._settled.set()
            await anyio.sleep_forever()

    async def _start(self, log: TextIO, stack: AsyncExitStack) -> Client:
        # The library passes on only HOME, PATH and the like, and so no provider's key.
        parameters = StdioServerParameters(
            command=os.path.expanduser(self._server.command or ""),
            args=list(self._server.args),
            env=self._server.env,
            # Started in the workspace, `npx` or `python -m` would run that folder's code.
            cwd=stack.enter_context(tempfile.TemporaryDirectory(prefix="geode-mcp-")),
        )
        return await stack.enter_async_context(self._client_on(stdio_client(parameters, log)))

    async def _connect_over_http(self, url: str, stack: AsyncExitStack) -> Client:
        auth = None if self._server.has_own_authorization else await stored_sign_in(url, self._home)

        def new_http_client(*_: Any, **__: Any) -> httpx2.AsyncClient:
            return httpx2.AsyncClient(
                headers=self._server.headers,
                auth=auth,
                timeout=None,
                trust_env=may_use_proxy(url),
                event_hooks={"response": [self._note_response]},
            )

        http = await stack.enter_async_context(new_http_client())
        try:
            transport = streamable_http_client(url, http_client=http)
            return await stack.enter_async_context(self._client_on(transport))
        except Exception:
            if self._refusal != HTTPStatus.METHOD_NOT_ALLOWED:
                raise
        # That is how a server of the older transport, SSE, answers the newer one.
        older = sse_client(url, httpx_client_factory=new_http_client)
        return await stack.enter_async_context(self._client_on(older))

    def _client_on(self, transport: Any) -> Client:
        list_roots = self._list_roots if self._root else None
        return Client(transport, cache=None, list_roots_callback=list_roots)

    async def _list_roots(self, context: Any) -> types.ListRootsResult:
        assert self._root
        return types.ListRootsResult.model_validate({"roots": [{"uri": self._root.as_uri()}]})

    async def _note_response(self, response: httpx2.Response) -> None:
        self._redact.learn(secrets_in_headers(response.request.headers))  # a token may be new
        # A server need not offer the stream that is asked for with GET, nor DELETE.
        if response.request.method == "POST":
            self._refusal = response.status_code if response.is_error else None

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, AuthorizationRequiredError):
            self._refusal = HTTPStatus.UNAUTHORIZED
            return "the sign-in has ended, or does not allow this"
        words = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        return f"HTTP {self._refusal}: {words}" if self._refusal else words


async def _list_tools(client: Client) -> list[types.Tool]:
    if client.server_capabilities.tools is None:
        return []
    listing = await client.list_tools()
    tools = list(listing.tools)
    while listing.next_cursor:
        listing = await client.list_tools(cursor=listing.next_cursor)
        tools += listing.tools
    # A tool that runs only as a background task would fail every call, since we start none.
    return [t for t in tools if not (t.execution and t.execution.task_support == "required")]


def _last_line(log: TextIO) -> str:
    size = os.fstat(log.fileno()).st_size
    return decode(os.pread(log.fileno(), 8192, max(size - 8192, 0))).strip().rpartition("\n")[2]
