"""One MCP server, through the official client. It is imported, and the server started, in the background."""

import asyncio
import importlib
import logging
import re
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TextIO, cast

from sessiontui.config import McpServer
from sessiontui.errors import UserError
from sessiontui.journal.blocks import MCP_PREFIX, server_of
from sessiontui.journal.events import Block
from sessiontui.text import one_line
from sessiontui.tools.mcp.settings import expanded
from sessiontui.workspace.trust import fingerprint

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult, Tool

_START_SECONDS = 60
_MOST_TOOLS = 1000
_LONGEST_NAME = 64
_REFUSED_AT_THE_TOP = ("oneOf", "anyOf", "allOf", "$schema")


class Unanswered(UserError):
    """The call left, so it may have taken effect."""


class Connection:
    def __init__(self, name: str, settings: McpServer, folder: Path) -> None:
        self.name = name
        self.settings = settings
        self.rule_name = MCP_PREFIX + _api_name(name, 24)
        self.schemas: list[Block] | None = None  # None until it has answered; they outlive a crash
        self.problem = ""
        self.settled = asyncio.Event()  # it is running, or has failed
        self._folder = folder
        self._own_names: dict[str, str] = {}
        self._client: Client | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def state(self) -> str:
        return "running" if self._client else self.problem or ("starting" if self._task else "not started")

    def offers(self, tool: str) -> bool:
        return server_of(tool) == self.rule_name

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._keep_open())

    async def stop(self) -> None:
        task, self._task, self._client = self._task, None, None
        if task:
            task.cancel()
            await asyncio.wait([task])
        self.settled.clear()

    async def call(self, tool: str, arguments: dict[str, Any]) -> "CallToolResult":
        """A server that has stopped is started again first. No call is ever repeated."""
        if self.problem:
            await self.stop()
            self.problem = ""
        self.start()
        await self.settled.wait()
        if self._client is None:
            raise UserError(f"The MCP server {self.name} {self.problem}. The call was not made.")
        if tool not in self._own_names:
            raise UserError(f"The MCP server {self.name} no longer has this tool.")
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED

        try:
            async with asyncio.timeout(self.settings.timeout):
                return await self._client.call_tool(self._own_names[tool], arguments)
        except TimeoutError:
            self.problem = f"gave no answer in {self.settings.timeout:g} s"
        except Exception as error:  # each transport fails in its own way
            if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED:
                raise UserError(f"The MCP server {self.name} refused: {error.message}") from None
            self.problem = f"failed during a call: {_cause(error)}"
        self._client = None
        raise Unanswered(f"The MCP server {self.name} {self.problem}. Check the call's effect before repeating it.")

    async def _keep_open(self) -> None:
        """The client must be entered and left by one task."""
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as complaints:
            try:
                await asyncio.to_thread(importlib.import_module, "mcp")
                async with asyncio.timeout(_START_SECONDS) as limit, AsyncExitStack() as stack:
                    client = await self._open(stack, complaints)
                    self._take(await _list_tools(client))
                    limit.reschedule(None)
                    self._client = client
                    self.settled.set()
                    await asyncio.Future()
            except Exception as error:
                complaints.seek(0)
                last_words = "".join(complaints.read(1_000_000).strip().splitlines()[-1:])
                cause = _cause(error) + (last_words and f" ({one_line(last_words, 200)})")
                self.problem = f"{'stopped' if self.settled.is_set() else 'did not start'}: {cause}"
                self._client = None
                self.settled.set()

    async def _open(self, stack: AsyncExitStack, complaints: IO[str]) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it would write over the screen
        server = self.settings
        if bool(server.command) == bool(server.url):
            raise UserError("it needs either a command or a url")
        if server.command:
            command, *arguments = map(expanded, (server.command, *server.args))
            environment = {name: expanded(value) for name, value in server.env.items()}
            start = StdioServerParameters(command=command, args=arguments, env=environment, cwd=self._folder)
            return await stack.enter_async_context(Client(stdio_client(start, cast(TextIO, complaints))))
        headers = {name: expanded(value) for name, value in server.headers.items()}
        http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
        return await stack.enter_async_context(Client(streamable_http_client(expanded(server.url), http_client=http)))

    def _take(self, tools: list["Tool"]) -> None:
        """In the order of their names, so that a restart leaves the request's prefix as it was."""
        room = _LONGEST_NAME - len(self.rule_name) - 2
        named = {f"{self.rule_name}__{_api_name(tool.name, room)}": tool for tool in tools}
        self._own_names = {name: tool.name for name, tool in named.items()}
        self.schemas = [_schema(name, named[name]) for name in sorted(named)]


async def _list_tools(client: "Client") -> list["Tool"]:
    tools: list[Tool] = []
    cursor = None
    while len(tools) <= _MOST_TOOLS:
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor) and len(tools) <= _MOST_TOOLS:
            return tools
    raise UserError(f"it has over {_MOST_TOOLS:,} tools")


def _schema(name: str, tool: "Tool") -> Block:
    arguments = {key: value for key, value in tool.input_schema.items() if key not in _REFUSED_AT_THE_TOP}
    return {"name": name, "description": tool.description or "", "input_schema": arguments | {"type": "object"}}


def _api_name(name: str, room: int) -> str:
    """A name that had to change ends in a fingerprint, so that two never become one."""
    fitted = re.sub(r"[^A-Za-z0-9]{2,}|[^A-Za-z0-9_-]", "_", name).strip("_")
    return name if fitted == name and len(name) <= room else f"{fitted[: room - 5]}-{fingerprint(name)[:4]}"


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "no answer in time" if isinstance(error, TimeoutError) else one_line(str(error), 200) or type(error).__name__
