"""An MCP tool in the form that the API accepts. One name that it refuses would block every request."""

import re
from typing import TYPE_CHECKING, Any

from sessiontui.journal.blocks import MCP_PREFIX
from sessiontui.journal.events import Block
from sessiontui.workspace.trust import fingerprint

if TYPE_CHECKING:
    from mcp.types import Tool

_LONGEST_NAME = 64
_LONGEST_SERVER = 24
_REFUSED_AT_THE_TOP = ("oneOf", "anyOf", "allOf", "$schema")
_ARGUMENT = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def server_name(name: str) -> str:
    return MCP_PREFIX + _fitted(name, _LONGEST_SERVER)


def tool_name(server: str, tool: "Tool") -> str:
    return f"{server}__{_fitted(tool.name, _LONGEST_NAME - len(server) - 2)}"


def schema(name: str, tool: "Tool") -> Block:
    shape = {key: value for key, value in tool.input_schema.items() if key not in _REFUSED_AT_THE_TOP}
    if properties := _properties(tool):
        shape["properties"] = {_argument(key): value for key, value in properties.items()}
    if isinstance(required := shape.pop("required", None), list):
        shape["required"] = [_argument(str(key)) for key in required]
    return {"name": name, "description": tool.description or "", "input_schema": shape | {"type": "object"}}


def own_arguments(tool: "Tool", arguments: dict[str, Any]) -> dict[str, Any]:
    """Under the server's own names again."""
    own = {_argument(key): key for key in _properties(tool)}
    return {own.get(key, key): value for key, value in arguments.items()}


def _properties(tool: "Tool") -> dict[str, Any]:
    """With those of the alternatives at the top, which the API refuses there."""
    whole = tool.input_schema
    parts = [part for key in _REFUSED_AT_THE_TOP if isinstance(whole.get(key), list) for part in whole[key]]
    tables = (part.get("properties") for part in (*parts, whole) if isinstance(part, dict))
    return {name: shape for table in tables if isinstance(table, dict) for name, shape in table.items()}


def _argument(key: str) -> str:
    return key if _ARGUMENT.fullmatch(key) else _fitted(key, _LONGEST_NAME)


def _fitted(name: str, room: int) -> str:
    """A name that had to change ends in a fingerprint, so that two never become one."""
    plain = re.sub(r"[^A-Za-z0-9]{2,}|[^A-Za-z0-9_-]", "_", name).strip("_")
    return name if name and plain == name and len(name) <= room else f"{plain[: room - 5]}-{fingerprint(name)[:4]}"
