"""The tools of the user's MCP servers. Each call asks first, since no draft can hold its effect."""

import asyncio
import base64
import hashlib
import json
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.errors import ToolError
from engine.base.home import Home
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
LONGEST_INSTRUCTIONS = 4000
NO_EXTRA = "MCP servers are set up, but the extra is missing: install geode-tui[mcp]."
CANNOT_RELAY = (
    "The server wanted to ask the user something, which geode-tui cannot pass on. "
    "The same call will fail again: give it what it lacks as arguments, or do without it."
)

_WORKSPACE = re.compile(r"\$\{workspace\}|(?:^|(?<==))\.$")
"""What stands for the workspace in `args`: `${workspace}`, or `.` alone or as an option's value."""


class McpServers:
    """The user's MCP servers, shared by the runs on one event loop. Close it before that ends."""

    def __init__(self, servers: Mapping[str, McpServer], redact: Redactor, home: Home) -> None:
        self.problems: list[str] = []
        """A sentence for each server that the last `tools()` could not reach."""
        self._servers = dict(servers)
        self._connections: dict[tuple[str, Path | None], McpConnection] = {}
        self._redact = redact
        self._home = home
        redact.learn(secret for server in servers.values() for secret in server.secrets)

    async def tools(self, workspace: Path | None = None) -> list[Tool]:
        """Connects to each server that is not connected, or no longer answers.

        `workspace` is for servers whose settings refer to it. Unset, it is the current folder.
        """
        if not self._servers:
            return []
        try:  # in a thread, since the import would freeze the screen for a moment
            await asyncio.to_thread(import_module, "engine.tools.mcp_connection")
        except ImportError:
            self.problems = [NO_EXTRA]
            return []
        connections = [self._connection(name, workspace) for name in self._servers]
        problems = await asyncio.gather(*map(self._connect, connections))
        self.problems = [problem for problem in problems if problem]
        tools: dict[str, Tool] = {}
        for connection, problem in zip(connections, problems, strict=True):
            for number, listed in enumerate([] if problem else connection.tools):
                name = _provider_name(connection.name, listed.name, taken=tools)
                description = listed.description or ""
                if number == 0 and connection.instructions:
                    description += _about_server(connection)
                schema = {"type": "object", "properties": {}, **listed.input_schema}
                spec = ToolSpec(name, description, schema)
                tools[name] = Tool(spec, partial(self._call, connection, listed.name))
        return list(tools.values())

    async def aclose(self) -> None:
        await asyncio.gather(*(connection.aclose() for connection in self._connections.values()))

    def _connection(self, name: str, workspace: Path | None) -> "McpConnection":
        """A server that refers to the workspace has a connection for each one."""
        from engine.tools.mcp_connection import McpConnection

        server, folder = self._servers[name], None
        if server.roots or any(map(_WORKSPACE.search, server.args)):
            folder = workspace or Path.cwd()
            args = tuple(_WORKSPACE.sub(lambda _: str(folder), arg) for arg in server.args)
            server = server.model_copy(update={"args": args})
        if (name, folder) not in self._connections:
            root = folder if server.roots else None
            connection = McpConnection(name, server, root, self._redact, self._home)
            self._connections[name, folder] = connection
        return self._connections[name, folder]

    async def _connect(self, connection: "McpConnection") -> str | None:
        try:
            await connection.ready()
        except ToolError as error:
            return self._unreachable(connection, error)
        return None

    def _unreachable(self, connection: "McpConnection", error: ToolError) -> str:
        return (
            f"The MCP server {connection.name} could not be reached ({self._cause(error)}): "
            f"{connection.remedy}."
        )

    def _cause(self, error: ToolError) -> str:
        return shorten(self._redact(str(error)), 400)

    async def _call(
        self,
        connection: "McpConnection",
        name: str,
        context: ToolContext,
        arguments: dict[str, Any],
    ) -> ToolResult:
        server = connection.name
        shown = json.dumps(arguments, ensure_ascii=False, indent=2)
        question = f"Call {name} on the MCP server {server}? Its effects cannot be undone.\n{shown}"
        context.require(Permission("mcp", f"{server}/{name}", question))
        try:
            client = await connection.ready()
        except ToolError as error:
            cause = self._unreachable(connection, error)
            raise ToolError(f"The call was not made. {cause}") from None
        try:
            result = _result(await connection.call(client, name, arguments), context.vision)
        except ToolError as error:
            text = f"The call failed ({self._cause(error)}). It may still have had its effect."
            result = ToolResult(text, failed=True, source="effect")
        if result.failed and "elicit" in result.text.lower():
            return replace(result, text=f"{result.text}\n{CANNOT_RELAY}")
        return result


def _about_server(connection: "McpConnection") -> str:
    """Its instructions go with its first tool, where they lack the system prompt's authority."""
    instructions = connection.instructions[:LONGEST_INSTRUCTIONS]
    return f"\n\nAbout all its tools, the server {connection.name} says: {instructions}"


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
    for data in filter(None, map(_binary_data, reply.content)):
        text = text.replace(data, "[base64 left out]")  # servers repeat it in `structuredContent`
    images = tuple(part for part in parts if isinstance(part, Image))
    return ToolResult(text or "[No output.]", reply.is_error, "effect", images)


def _binary_data(block: "ContentBlock") -> str:
    """A block's base64, unless it is so short that ordinary text could contain it."""
    holder = block.resource if block.type == "resource" else block
    data: str = getattr(holder, "data", "") or getattr(holder, "blob", "")
    return data if len(data) > 40 else ""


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
