"""One MCP server's connection. Importing this needs the extra `mcp`."""

import asyncio
import logging
import math
import os
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from typing import Any, TextIO

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from engine.adapters.clients import is_this_machine
from engine.base.errors import ToolError
from engine.base.text import decode
from engine.config.settings import McpServer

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

    def __init__(self, server: McpServer) -> None:
        self.tools: list[types.Tool] = []
        self._server = server
        self._client: Client | None = None
        self._task: asyncio.Task[None] | None = None
        self._scope: anyio.CancelScope | None = None
        self._settled = asyncio.Event()
        self._lock = asyncio.Lock()
        self._cause = ""
        self._resting_until = 0.0
        self._calls = 0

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
            raise ToolError(_described(error)) from None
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
            self._cause = _described(error)
        finally:
            self._cause += f"; it said: {said}" if said else ""
            self._client = None
            self._settled.set()

    async def _hold_open(self, scope: anyio.CancelScope, log: TextIO) -> None:
        server = self._server
        async with AsyncExitStack() as stack:
            if server.url:
                # A proxy cannot reach this machine, and reads all of a plain request.
                url = httpx2.URL(server.url)
                proxied = url.scheme == "https" and not is_this_machine(url.host)
                http = httpx2.AsyncClient(headers=server.headers, timeout=None, trust_env=proxied)
                await stack.enter_async_context(http)
                transport = streamable_http_client(server.url, http_client=http)
            else:
                # The library passes on only HOME, PATH and the like, and so no provider's key.
                parameters = StdioServerParameters(
                    command=os.path.expanduser(server.command or ""),
                    args=list(server.args),
                    env=server.env,
                    cwd=stack.enter_context(tempfile.TemporaryDirectory(prefix="geode-mcp-")),
                )
                transport = stdio_client(parameters, errlog=log)
            client = await stack.enter_async_context(Client(transport, cache=None))
            self.tools = await _list_tools(client)
            self._client, scope.deadline = client, math.inf
            self._settled.set()
            await anyio.sleep_forever()


async def _list_tools(client: Client) -> list[types.Tool]:
    if client.server_capabilities.tools is None:
        return []
    listing = await client.list_tools()
    tools = list(listing.tools)
    while listing.next_cursor:
        listing = await client.list_tools(cursor=listing.next_cursor)
        tools += listing.tools
    return tools


def _described(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return " ".join(str(error).split()).rstrip(".") or type(error).__name__


def _last_line(log: TextIO) -> str:
    size = os.fstat(log.fileno()).st_size
    return decode(os.pread(log.fileno(), 8192, max(size - 8192, 0))).strip().rpartition("\n")[2]
