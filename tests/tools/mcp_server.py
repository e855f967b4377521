"""A real MCP server: on stdio or, with `http` or `sse`, on a loopback port that it prints."""

import asyncio
import json
import os
import socket
import sys
from typing import Annotated

import uvicorn
from mcp import types
from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("test", instructions="Add before you refuse.", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def surroundings(context: Context) -> str:
    print("noise for the terminal", file=sys.stderr, flush=True)
    request = context.request_context.request
    headers = dict(request.headers) if request else {}
    process = {"pid": os.getpid(), "cwd": os.getcwd(), "args": sys.argv[1:]}
    return json.dumps(process | {"env": {**os.environ}} | headers)


class Consent(BaseModel):
    go_ahead: bool


@server.tool()
def confirm(consent: Annotated[Consent, Resolve(lambda: Elicit("Go ahead?", Consent))]) -> str:
    return "done"


@server.tool()
def roots(listed: Annotated[types.ListRootsResult, Resolve(lambda: ListRoots())]) -> str:
    return str(listed.roots[0].uri)


@server.tool()
def refuse() -> str:
    raise ToolError("The ticket is locked.")


@server.tool()
def die(tally: str) -> str:
    with open(tally, "a") as file:
        file.write("called\n")
    os._exit(1)


@server.tool()
async def wait() -> str:
    await asyncio.sleep(600)
    return "woke"


@server.tool(name="pictures.show")
def show(data: str) -> types.CallToolResult:
    picture = types.ImageContent(type="image", data=data, mime_type="image/png")
    return types.CallToolResult(content=[picture], structured_content={"data": data})


if __name__ == "__main__":
    if sys.argv[1:2] in (["http"], ["sse"]):
        listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
        print(listener.getsockname()[1], flush=True)
        app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
        config = uvicorn.Config(app, log_level="error")
        uvicorn.Server(config).run([listener])
    else:
        server.run()
