"""A real MCP server for the tests: on stdio, or with `http` on a loopback port that it prints."""

import asyncio
import json
import os
import socket
import sys

import uvicorn
from mcp import types
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("test", log_level="ERROR")


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def surroundings(context: Context) -> str:
    print("noise for the terminal", file=sys.stderr, flush=True)
    request = context.request_context.request
    headers = dict(request.headers) if request else {}
    return json.dumps({"pid": os.getpid(), "cwd": os.getcwd(), "env": {**os.environ}, **headers})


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
    return types.CallToolResult(content=[picture], structured_content={"pictures": 1})


if __name__ == "__main__":
    if sys.argv[1:2] == ["http"]:
        listener = socket.create_server(("127.0.0.1", int(sys.argv[2])))
        print(listener.getsockname()[1], flush=True)
        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        uvicorn.Server(config).run([listener])
    else:
        server.run()
