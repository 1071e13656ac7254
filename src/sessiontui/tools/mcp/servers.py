"""All MCP servers of a run: which are started, and which of their tools a window is offered."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from sessiontui.config import Config, load_settings, save_settings
from sessiontui.errors import UserError
from sessiontui.journal.events import Block
from sessiontui.secrets import KnownSecrets
from sessiontui.tools.mcp.connection import Connection
from sessiontui.tools.mcp.credentials import credentials
from sessiontui.tools.mcp.settings import Choices, Use, choices_path, project_file, project_servers
from sessiontui.tools.rules import spelling
from sessiontui.workspace.project import Project

_PATIENCE = 15  # seconds that a message waits for a server to start


class Servers:
    def __init__(self, project: Project, secrets: KnownSecrets) -> None:
        self.connections: list[Connection] = []
        self.choices = load_settings(choices_path(project), Choices)
        self.file_problem = ""  # why the servers of the project's file are off
        self._learnt_from = ""
        self._project, self._secrets = project, secrets
        self._syncing = asyncio.Lock()

    @property
    def starting(self) -> list[Connection]:
        return [server for server in self._in_use if not server.settled.is_set()]

    def learn_secrets(self, config: Config) -> None:
        """Also those of servers that are off, since a tool may show the file."""
        text = msgspec.json.encode(config.mcp).decode()
        with suppress(UserError):
            text += project_file(self._project)
        for name, value in credentials(text) if text != self._learnt_from else ():
            self._secrets.learn_variables({name: value})
        self._learnt_from = text

    async def follow(self, config: Config) -> None:
        """Start and stop servers to match the settings as they are now, without waiting for any to answer."""
        async with self._syncing:
            self.learn_secrets(config)
            listed, self.file_problem = project_servers(self._project)
            wanted = listed | config.mcp
            self.choices = load_settings(choices_path(self._project), Choices)
            before = self.connections
            kept = {server.name: server for server in before if wanted.get(server.name) == server.settings}
            root = self._project.root
            self.connections = [kept.get(name) or Connection(name, wanted[name], root) for name in sorted(wanted)]
            await asyncio.gather(*(server.stop() for server in before if server not in self._in_use))
            for server in self._in_use:
                server.start()

    async def retry_failed(self) -> None:
        await asyncio.gather(*(server.start_again_if_failed() for server in self._in_use))

    async def wait(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                for server in self.starting:
                    await server.settled.wait()

    async def close(self) -> None:
        await asyncio.gather(*(server.stop() for server in self.connections))

    def use_of(self, server: Connection, tool: str = "") -> Use:
        whole = self.choices.use.get(server.rule_name, "on")
        return "off" if whole == "off" else self.choices.use.get(tool, whole)

    def choose(self, name: str, use: Use) -> None:
        """A choice for a server replaces those for its tools."""
        with self._editing_choices() as choices:
            others = {other: choice for other, choice in choices.use.items() if not other.startswith(f"{name}__")}
            choices.use = others | {name: use}

    def note_call(self, tool: str) -> None:
        if tool not in self.choices.called:
            with self._editing_choices() as choices:
                choices.called.append(tool)

    def schemas(self, present: list[Block]) -> list[Block]:
        """For the main window. A server that is down keeps those that are `present` there, and so the cache."""
        return [
            schema
            for server in self.connections
            for schema in (present if server.schemas is None else server.schemas)
            if server.offers(schema["name"]) and self.use_of(server, schema["name"]) == "on"
        ]

    def schemas_named(self, name: str) -> list[Block]:
        """For a specialist, which names a server or a tool as a rule does."""
        return [
            schema
            for server in self.connections
            for schema in server.schemas or []
            if spelling(name) in server.names_of(schema["name"]) and self.use_of(server, schema["name"]) != "off"
        ]

    def serving(self, tool: str, *, by_specialist: bool) -> Connection:
        """A window may still list a tool that the user has since taken away."""
        server = next((server for server in self.connections if server.offers(tool)), None)
        use = self.use_of(server, tool) if server else "off"
        if server is None or use == "off" or (use == "specialists" and not by_specialist):
            exception = "" if use == "off" else ", except for specialists"
            raise UserError(f"The user has switched {tool} off{exception}.")
        return server

    @contextmanager
    def _editing_choices(self) -> Iterator[Choices]:
        """From the file as it is now, since another session may have changed it."""
        self.choices = load_settings(path := choices_path(self._project), Choices)
        yield self.choices
        save_settings(path, self.choices)

    @property
    def _in_use(self) -> list[Connection]:
        return [server for server in self.connections if self.use_of(server) != "off"]
