"""The built-in tools, as the model sees them and as its calls come back."""

from typing import Literal

import msgspec

from sessiontui.errors import UserError
from sessiontui.journal.events import Block
from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.files import Edit, Read, Write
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


TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in (Read, Write, Edit, Search, Bash, Recall, Propose)}


def schemas() -> list[Block]:
    return [_schema(tool) for tool in TOOLS.values()]


def parse_call(call: Block, offered: list[Block]) -> Tool:
    """Only a tool that this window offers, and this release still has, can run."""
    names = [schema["name"] for schema in offered if schema["name"] in TOOLS]
    if call["name"] not in names:
        raise UserError(f"There is no tool named {call['name']}. Available: {', '.join(names) or 'none'}.")
    given = {name: value for name, value in call["input"].items() if value is not None}
    try:
        return msgspec.convert(given, TOOLS[call["name"]], strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"Bad arguments: {error}.") from None


def _schema(tool: type[Tool]) -> Block:
    full = msgspec.json.schema(tool)["$defs"][tool.__name__]
    properties = {name: {"type": field.get("type", "string")} for name, field in full["properties"].items()}
    return {
        "name": tool.name,
        "description": " ".join(full["description"].split()),
        "input_schema": {"type": "object", "properties": properties, "required": full["required"]},
    }
