"""One MCP server, through the official client. It is imported, and the server started, in the background."""

import asyncio
import importlib
import logging
import os
import re
import tempfile
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TextIO, cast

from sessiontui.config import McpServer
from sessiontui.errors import UserError
from sessiontui.journal.blocks import MCP_PREFIX, server_of
from sessiontui.journal.events import Block
from sessiontui.text import one_line
from sessiontui.tools.mcp.schemas import own_arguments, schema, server_name, tool_name
from sessiontui.tools.mcp.settings import expanded
from sessiontui.tools.rules import spelling

if TYPE_CHECKING:
    import httpx2
    from mcp import Client
    from mcp.types import CallToolResult, Tool

_START_SECONDS = 60
_MOST_TOOLS = 1000
_STDERR_BYTES = 20_000
_ERROR_LINE = re.compile(r"(?:error|exception|fatal)\b.*?: ", re.I)
_BAD_RESULT = re.compile("schema|structured content")  # the client has no exception of its own for it


class Unanswered(UserError):
    """The call left, so it may have taken effect."""


class Connection:
    def __init__(self, name: str, settings: McpServer, folder: Path) -> None:
        self.name = name
        self.settings = settings
        self.rule_name = server_name(name)
        self.schemas: list[Block] | None = None  # None until it has answered; they outlive a crash
        self.problem = ""
        self.settled = asyncio.Event()  # it is running, or has failed
        self._folder = folder
        self._tools: dict[str, Tool] = {}  # by the names that the model sees
        self._http_failure = ""  # of the latest request
        self._complaints: IO[bytes] | None = None  # its stderr
        self._restarting = asyncio.Lock()
        self._client: Client | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def state(self) -> str:
        return "running" if self._client else self.problem or ("starting" if self._task else "not started")

    def offers(self, tool: str) -> bool:
        return server_of(tool) == self.rule_name

    def knows(self, tool: str) -> bool:
        return tool in self._tools

    def names_of(self, tool: str) -> set[str]:
        """All by which a rule or a specialist may mean the tool: ours, and the server's own."""
        servers = (self.rule_name, MCP_PREFIX + self.name)
        tools = (tool.removeprefix(f"{self.rule_name}__"), self._tools[tool].name if self.knows(tool) else "")
        return set(map(spelling, (*servers, *(f"{server}__{name}" for server in servers for name in tools))))

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._keep_open())

    async def stop(self) -> None:
        task, self._task, self._client, self.problem = self._task, None, None, ""
        self.settled.clear()
        if task:
            task.cancel()
            await asyncio.wait([task])

    async def start_again_if_failed(self) -> None:
        async with self._restarting:
            if self.problem:
                await self.stop()
            self.start()

    async def ready(self) -> "Client":
        """A server that has stopped is started again first."""
        await self.start_again_if_failed()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.settled.wait(), _START_SECONDS + 5)
        if self._client is None:
            raise UserError(f"The MCP server {self.name} {self.problem or 'is not running'}. The call was not made.")
        return self._client

    async def call(self, name: str, arguments: dict[str, Any]) -> "CallToolResult":
        """No call is ever repeated."""
        client = await self.ready()
        if not (tool := self._tools.get(name)):
            raise UserError(f"The MCP server {self.name} no longer has this tool.")
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED

        try:
            async with asyncio.timeout(self.settings.timeout):
                return await client.call_tool(tool.name, own_arguments(tool, arguments))
        except TimeoutError:
            problem = f"gave no answer in {self.settings.timeout:g} s"
        except Exception as error:  # each transport fails in its own way
            if isinstance(error, RuntimeError) and _BAD_RESULT.search(str(error)):
                raise UserError(f"The call ran, but its result is unusable: {_cause(error)}") from None
            if isinstance(error, MCPError) and error.code != CONNECTION_CLOSED:
                if not self._http_failure:
                    raise UserError(f"The MCP server {self.name} refused: {error.message}") from None
                if self._http_failure.startswith("HTTP 4"):  # as when it has restarted, and forgotten our session
                    self._fail(client, f"refused the connection ({self._http_failure})")
                    raise UserError(f"The MCP server {self.name} {self.problem}. A new call connects again.") from None
            problem = f"failed during a call: {self._explain(error)}"
        self._fail(client, problem)
        raise Unanswered(f"The MCP server {self.name} {problem}. Check the call's effect before repeating it.")

    def _fail(self, client: "Client", problem: str) -> None:
        if self._client is client:  # or another call has started it again meanwhile
            self._client, self.problem = None, problem

    def _explain(self, error: Exception) -> str:
        if self._http_failure:
            return self._http_failure + ", as when it has only the old SSE transport" * ("405" in self._http_failure)
        said = _last_words(self._complaints) if self._complaints and not self._complaints.closed else ""
        return _cause(error) + (said and f" ({said})")

    async def _note_status(self, response: "httpx2.Response") -> None:
        if response.request.method == "POST":
            self._http_failure = f"HTTP {response.status_code}" if response.is_error else ""

    async def _keep_open(self) -> None:
        """The client must be entered and left by one task."""
        with tempfile.TemporaryFile("a+b") as self._complaints:
            try:
                await asyncio.to_thread(importlib.import_module, "mcp")
                async with asyncio.timeout(_START_SECONDS) as limit, AsyncExitStack() as stack:
                    client = await self._open(stack)
                    self._take(await _list_tools(client))
                    limit.reschedule(None)
                    self._client = client
                    self.settled.set()
                    await asyncio.Future()
            except Exception as error:
                self.problem = f"{'stopped' if self.settled.is_set() else 'did not start'}: {self._explain(error)}"
                self._client = None
                self.settled.set()

    async def _open(self, stack: AsyncExitStack) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it would write over the screen
        server, self._http_failure = self.settings, ""
        if bool(server.command) == bool(server.url):
            raise UserError("it needs either a command or a url")
        if server.command:
            command, *arguments = map(expanded, (server.command, *server.args))
            environment = {name: expanded(value) for name, value in server.env.items()}
            folder = self._folder / os.path.expanduser(expanded(server.cwd))
            start = StdioServerParameters(command=command, args=arguments, env=environment, cwd=folder)
            return await stack.enter_async_context(Client(stdio_client(start, cast(TextIO, self._complaints))))
        headers = {name: expanded(value) for name, value in server.headers.items()}
        http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [self._note_status]})
        await stack.enter_async_context(http)
        return await stack.enter_async_context(Client(streamable_http_client(expanded(server.url), http_client=http)))

    def _take(self, tools: list["Tool"]) -> None:
        """In the order of their names, so that a restart leaves the request's prefix as it was."""
        self._tools = {tool_name(self.rule_name, tool): tool for tool in tools}
        self.schemas = [schema(name, self._tools[name]) for name in sorted(self._tools)]


async def _list_tools(client: "Client") -> list["Tool"]:
    tools: list[Tool] = []
    cursor = None
    while len(tools) <= _MOST_TOOLS:
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor) and len(tools) <= _MOST_TOOLS:
            return tools
    raise UserError(f"it has over {_MOST_TOOLS:,} tools")


def _last_words(stderr: IO[bytes]) -> str:
    """The last line that reads as an error, since a crash of Node ends with its version."""
    stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_BYTES))
    lines = stderr.read().decode(errors="replace").strip().splitlines()
    errors = [line for line in lines if _ERROR_LINE.search(line)]
    return one_line("".join((errors or lines)[-1:]), 200)


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "no answer in time" if isinstance(error, TimeoutError) else one_line(str(error), 200) or type(error).__name__
