"""A small MCP server that can misbehave. Arguments: how many filler tools, and a port to serve HTTP on."""

import asyncio
import io
import os
import sys

import PIL.Image
from mcp.server.mcpserver import Context, Image, MCPServer

server = MCPServer("test")


@server.tool()
def echo(text: str) -> str:
    """Say it back."""
    return f"echo: {text}"


@server.tool(name="show.environment")
def environment() -> str:
    return " ".join(f"{name}={value}" for name, value in os.environ.items())


@server.tool()
def header(ctx: Context) -> str:
    return ctx.request_context.request.headers["x-team"]


@server.tool()
def picture() -> Image:
    PIL.Image.new("RGB", (9000, 100)).save(data := io.BytesIO(), "PNG")
    return Image(data=data.getvalue(), format="png")


@server.tool()
def die() -> str:
    os._exit(1)


@server.tool()
async def hang() -> str:
    await asyncio.sleep(1000)


for number in range(int(sys.argv[1])):
    server.add_tool(echo, name=f"filler{number}", description=f"Filler {number} does one of many things. " * 10)

if sys.argv[2:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
else:
    server.run()
