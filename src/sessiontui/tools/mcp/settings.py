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
    disabled: bool = False

    @property
    def settings(self) -> McpServer:
        env = {name: value if isinstance(value, str) else json.dumps(value) for name, value in self.env.items()}
        return McpServer(self.command, list(map(str, self.args)), env, self.url, self.headers)


class _ProjectFile(Struct, rename="camel"):
    mcp_servers: dict[str, _Listed] = {}


def choices_path(project: Project) -> Path:
    return trust_path(project).with_suffix(".mcp.toml")


def project_file(project: Project) -> str:
    path = project.root / PROJECT_FILE
    return read_document(path).strip() if path.is_file() else ""


def project_file_id(text: str) -> str:
    return fingerprint(PROJECT_FILE, text)


def parse_project_file(text: str) -> dict[str, McpServer]:
    try:
        listed = msgspec.convert(load_json(text), _ProjectFile).mcp_servers
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UserError(f"{PROJECT_FILE}: {error}") from None
    return {name: server.settings for name, server in listed.items() if not server.disabled}


def project_servers(project: Project) -> tuple[dict[str, McpServer], bool]:
    """Those in the project's file, and whether the user has accepted it. `/trust` says what is wrong with one."""
    try:
        text = project_file(project)
        servers = parse_project_file(text) if text else {}
    except UserError:
        return {}, False
    return servers, bool(servers) and project_file_id(text) in load_trust(project).accepted


def expanded(text: str) -> str:
    """With `${NAME}` and `${NAME:-default}` taken from the environment, apart from our own credentials."""

    def value(match: re.Match[str]) -> str:
        if match[1].upper().startswith("ANTHROPIC_"):
            raise UserError(f"{match[1]} is never passed to a tool")
        if (found := os.environ.get(match[1]) or match[2]) is None:
            raise UserError(f"{match[1]} is not set")
        return found

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", value, text)


def credentials(server: McpServer) -> dict[str, str]:
    """Its variables and headers, named as variables are, so that the secret ones can be masked."""
    headers = {
        name.upper().replace("-", "_").replace("AUTHORIZATION", "AUTH"): value.rpartition(" ")[2]
        for name, value in server.headers.items()
    }
    return {name: value for name, value in (server.env | headers).items() if "${" not in value}
