"""The built-in tools, as the model sees them and as its calls come back."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

import msgspec

from sessiontui.errors import UserError
from sessiontui.journal.blocks import MCP_PREFIX
from sessiontui.journal.events import Block
from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.files import Edit, Read, Write
from sessiontui.tools.mcp.call import McpCall
from sessiontui.tools.mcp.servers import Servers
from sessiontui.tools.recall import Recall
from sessiontui.tools.search import Search
from sessiontui.tools.shell import Bash


class Propose(Tool):
    """Suggest keeping something; only the user can accept. kind: pin (this task), fact (this project) or
    preference."""

    name = "propose"
    kind: Literal["pin", "fact", "preference"]
    text: str

    async def run(self, bench: Bench) -> Result:
        return Result(bench.propose(self.kind, self.text))


class Delegate(Tool):
    """Have a subagent do noisy work, such as reading logs. It sees only task."""

    name = "delegate"
    task: str
    specialist: str = ""

    async def run(self, bench: Bench) -> Result:
        if bench.delegate is None:
            raise UserError("A subagent cannot delegate.")
        return await bench.delegate(self.task, self.specialist)


TOOLS: dict[str, type[Tool]] = {
    tool.name: tool for tool in (Read, Write, Edit, Search, Bash, Recall, Propose, Delegate)
}
_USES_A_REQUEST = 5


def schemas(names: Iterable[str] = TOOLS, *, brief: bool = False) -> list[Block]:
    """`brief` leaves each tool one sentence, for a small window."""
    return [_schema(TOOLS[name], brief) for name in names]


def web_schemas(page_tokens: int, *, with_fetch: bool) -> list[Block]:
    """The API runs these itself."""
    search = {"type": "web_search_20250305", "name": "web_search", "max_uses": _USES_A_REQUEST}
    fetch = {"type": "web_fetch_20250910", "name": "web_fetch", "max_uses": _USES_A_REQUEST}
    return [search, fetch | {"max_content_tokens": page_tokens}] if with_fetch else [search]


def parse_call(call: Block, offered: list[Block], servers: Servers, *, by_specialist: bool) -> Tool:
    """Only a tool that this window offers, and this release still has, can run."""
    names = [schema["name"] for schema in offered if schema["name"] in TOOLS or schema["name"].startswith(MCP_PREFIX)]
    if call["name"] not in names:
        raise UserError(f"There is no tool named {call['name']}. Available: {', '.join(names) or 'none'}.")
    if call["name"] not in TOOLS:
        return McpCall(servers, servers.serving(call["name"], by_specialist=by_specialist), call["name"], call["input"])
    given = {name: value for name, value in call["input"].items() if value is not None}
    try:
        return msgspec.convert(given, TOOLS[call["name"]], strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"Bad arguments: {error}.") from None


@cache
def _schema(tool: type[Tool], brief: bool) -> Block:
    full = msgspec.json.schema(tool)["$defs"][tool.__name__]
    properties = {name: {"type": field.get("type", "string")} for name, field in full["properties"].items()}
    description = " ".join(full["description"].split())
    return {
        "name": tool.name,
        "description": description.partition(". ")[0] if brief else description,
        "input_schema": {"type": "object", "properties": properties, "required": full["required"]},
    }
