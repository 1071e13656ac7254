"""Configuring the test MCP server, and seeing which of its tools a request offers."""

import sys
from pathlib import Path

from tests.support import configure

SERVER = str(Path(__file__).with_name("mcp_server.py"))


def serve(fillers=0, more="", top=""):
    configure(f"{top}\n[mcp.kit]\ncommand = '{sys.executable}'\nargs = ['{SERVER}', '{fillers}']\n{more}")


def offered(body):
    return [tool["name"] for tool in body["tools"] if tool["name"].startswith("mcp__")]
