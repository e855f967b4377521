"""The tools of the user's MCP servers. Each call asks first, since no draft can hold its effect."""

import asyncio
import base64
import hashlib
import json
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from engine.base.errors import ToolError
from engine.base.redaction import Redactor
from engine.base.text import shorten
from engine.config.settings import McpServer
from engine.records.model import Image, ToolSpec
from engine.records.permissions import Permission
from engine.tools.images import as_image, checked_size
from engine.tools.tool import Tool, ToolContext, ToolResult

if TYPE_CHECKING:
    from mcp.types import CallToolResult, ContentBlock

    from engine.tools.mcp_connection import McpConnection

LONGEST_NAME = 64
NO_EXTRA = "MCP servers are set up, but the extra is missing: install geode-tui[mcp]."


class McpServers:
    """The user's MCP servers, shared by the runs on one event loop. Close it before that ends."""

    def __init__(self, servers: Mapping[str, McpServer], redact: Redactor) -> None:
        self.problems: list[str] = []
        """A sentence for each server that the last `tools()` could not reach."""
        self._servers = dict(servers)
        self._connections: dict[str, McpConnection] = {}
        self._redact = redact
        redact.learn(secret for server in servers.values() for secret in server.secrets)

    async def tools(self) -> list[Tool]:
        """Connects to each server that is not connected, or no longer answers."""
        if not self._servers:
            return []
        try:  # in a thread, since the import would freeze the screen for a moment
            module = await asyncio.to_thread(import_module, "engine.tools.mcp_connection")
        except ImportError:
            self.problems = [NO_EXTRA]
            return []
        if not self._connections:
            self._connections = {n: module.McpConnection(s) for n, s in self._servers.items()}
        problems = await asyncio.gather(*map(self._connect, self._connections))
        self.problems = [problem for problem in problems if problem]
        tools: dict[str, Tool] = {}
        for (server, connection), problem in zip(self._connections.items(), problems, strict=True):
            for listed in [] if problem else connection.tools:
                name = _provider_name(server, listed.name, taken=tools)
                schema = {"type": "object", "properties": {}, **listed.input_schema}
                spec = ToolSpec(name, listed.description or "", schema)
                tools[name] = Tool(spec, partial(self._call, server, listed.name))
        return list(tools.values())

    async def aclose(self) -> None:
        await asyncio.gather(*(connection.aclose() for connection in self._connections.values()))

    async def _connect(self, server: str) -> str | None:
        try:
            await self._connections[server].ready()
        except ToolError as error:
            return self._unreachable(server, error)
        return None

    def _unreachable(self, server: str, error: ToolError) -> str:
        return (
            f"The MCP server {server} could not be reached ({self._cause(error)}): "
            f"check [mcp.{server}] in config.toml."
        )

    def _cause(self, error: ToolError) -> str:
        return shorten(self._redact(str(error)), 400)

    async def _call(
        self, server: str, name: str, context: ToolContext, arguments: dict[str, Any]
    ) -> ToolResult:
        shown = json.dumps(arguments, ensure_ascii=False, indent=2)
        question = f"Call {name} on the MCP server {server}? Its effects cannot be undone.\n{shown}"
        context.require(Permission("mcp", f"{server}/{name}", question))
        connection = self._connections[server]
        try:
            client = await connection.ready()
        except ToolError as error:
            raise ToolError(f"The call was not made. {self._unreachable(server, error)}") from None
        try:
            return _result(await connection.call(client, name, arguments), context.vision)
        except ToolError as error:
            text = f"The call failed ({self._cause(error)}). It may still have had its effect."
            return ToolResult(text, failed=True, source="effect")


def _provider_name(server: str, tool: str, taken: Container[str]) -> str:
    """A name that providers take. One that had to change ends in a hash, to stay unique."""
    name = f"{server}__{tool}"
    valid = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if valid == name and len(name) <= LONGEST_NAME and name not in taken:
        return name
    digest = hashlib.sha256(ascii((server, tool)).encode()).hexdigest()[:8]
    return f"{valid[: LONGEST_NAME - len(digest) - 1]}_{digest}"


def _result(reply: "CallToolResult", vision: bool) -> ToolResult:
    parts = [_part(block, vision) for block in reply.content]
    if reply.structured_content is not None and all(b.type != "text" for b in reply.content):
        parts.append(json.dumps(reply.structured_content, ensure_ascii=False))
    text = "\n".join(part if isinstance(part, str) else "[Image]" for part in parts)
    images = tuple(part for part in parts if isinstance(part, Image))
    return ToolResult(text or "[No output.]", reply.is_error, "effect", images)


def _part(block: "ContentBlock", vision: bool) -> str | Image:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"{block.name}: {block.uri}"
    if block.type == "resource":
        return f"{block.resource.uri}\n{getattr(block.resource, 'text', '[Binary, not shown.]')}"
    with suppress(ValueError, ToolError):
        if vision and (image := as_image(base64.b64decode(block.data))):
            checked_size(image)
            return image
    return f"[{block.mime_type}, not shown: the model cannot take it.]"
