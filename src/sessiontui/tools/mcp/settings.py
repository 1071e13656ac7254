"""Which MCP servers there are, and what the user has chosen about them in one project."""

import json
import os
import re
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from sessiontui.config import McpServer, Settings
from sessiontui.errors import UserError
from sessiontui.files import read_document
from sessiontui.text import load_json
from sessiontui.workspace.project import Project
from sessiontui.workspace.trust import fingerprint, load_trust, trust_path

PROJECT_FILE = ".mcp.json"
Use = Literal["on", "specialists", "off"]


class Choices(Settings):
    use: dict[str, Use] = field(default_factory=dict)  # by the name that a rule gives a server or a tool
    called: list[str] = field(default_factory=list)


class _Listed(Struct):
    """A server as other clients write it. Their other keys are ignored."""

    command: str = ""
    args: list[str | int] = []
    env: dict[str, str | int | bool] = {}
    url: str = ""
    headers: dict[str, str] = {}
    cwd: str = ""
    disabled: bool = False

    @property
    def settings(self) -> McpServer:
        env = {name: value if isinstance(value, str) else json.dumps(value) for name, value in self.env.items()}
        return McpServer(self.command, list(map(str, self.args)), env, self.url, self.headers, self.cwd)


class _ProjectFile(Struct, rename="camel"):
    mcp_servers: dict[str, _Listed] | None = None


def choices_path(project: Project) -> Path:
    return trust_path(project).with_suffix(".mcp.toml")


def project_file(project: Project) -> str:
    path = project.root / PROJECT_FILE
    return read_document(path).strip() if path.is_file() else ""


def project_file_id(text: str) -> str:
    return fingerprint(PROJECT_FILE, text)


def parse_project_file(text: str) -> dict[str, McpServer]:
    try:
        listed = msgspec.convert(content := load_json(text), _ProjectFile).mcp_servers
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UserError(f"{PROJECT_FILE}: {error}") from None
    if content and listed is None:
        raise UserError(f'{PROJECT_FILE}: the servers must stand under "mcpServers".')
    return {name: server.settings for name, server in (listed or {}).items() if not server.disabled}


def project_servers(project: Project) -> tuple[dict[str, McpServer], str]:
    """Those of the project's file if the user has accepted it, or else why they are off."""
    try:
        servers = parse_project_file(text) if (text := project_file(project)) else {}
    except UserError as error:
        return {}, f"The project's MCP servers are off. {error}"
    if servers and project_file_id(text) not in load_trust(project).accepted:
        return {}, f"The servers in {PROJECT_FILE}, as it is now, are off until you /trust it."
    return servers, ""


def expanded(text: str) -> str:
    """With `${NAME}` and `${NAME:-default}` taken from the environment, apart from our own credentials."""

    def value(match: re.Match[str]) -> str:
        if match[1].upper().startswith("ANTHROPIC_"):
            raise UserError(f"{match[1]} is never passed to a tool")
        if match[1] not in os.environ and match[2] is None:
            raise UserError(f"{match[1]} is not set")
        return os.environ.get(match[1]) or match[2] or ""

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", value, text)
