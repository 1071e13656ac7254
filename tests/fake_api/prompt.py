"""A request flattened into the sequence of blocks that the model would read."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass

from .counting import TURN_FRAMING, block_tokens
from .models import Model

THINKING = ("thinking", "redacted_thinking")


@dataclass
class Item:
    """One tool definition or content block."""

    section: str  # tools, system or messages
    role: str
    path: str
    block: dict
    digest: bytes
    tokens: int

    @property
    def type(self) -> str:
        return self.block.get("type", "custom")


def as_blocks(content: str | list | None) -> list[dict]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content or []


def nested(path: str, block: dict) -> Iterator[tuple[str, dict]]:
    """What a tool result holds, then the block itself."""
    if block.get("type") == "tool_result":
        for k, inner in enumerate(as_blocks(block.get("content"))):
            yield f"{path}.tool_result.content.{k}", inner
    yield path, block


def digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()


def chain(prefix: bytes, link: bytes) -> bytes:
    return hashlib.sha256(prefix + link).digest()


def canonical(block: dict) -> dict:
    """The block without anything that the model does not see."""
    plain = {key: value for key, value in block.items() if key not in ("cache_control", "caller")}
    if plain.get("type") == "tool_result":
        plain["content"] = [canonical(inner) for inner in as_blocks(plain.get("content"))]
        plain.setdefault("is_error", False)
    return plain


def make_item(section: str, role: str, path: str, block: dict, model: Model) -> Item:
    plain = canonical(block)
    return Item(section, role, path, block, digest([section, role, plain]), block_tokens(plain, model))


def flatten(body: dict, model: Model) -> list[Item]:
    """Message boundaries leave no trace, which merges same-role neighbours."""
    items = [make_item("tools", "", f"tools.{i}", tool, model) for i, tool in enumerate(body.get("tools", ()))]
    if items:
        items[0].tokens += model.tool_preamble
    for i, block in enumerate(as_blocks(body.get("system"))):
        items.append(make_item("system", "", f"system.{i}", block, model))
    for i, message in enumerate(body.get("messages", ())):
        for j, block in enumerate(as_blocks(message["content"])):
            items.append(make_item("messages", message["role"], f"messages.{i}.content.{j}", block, model))
    return items


def running_totals(items: list[Item]) -> list[int]:
    """The size of the prompt up to and including each item."""
    totals, total, role = [], 0, ""
    for item in items:
        total += item.tokens + (TURN_FRAMING if item.role != role else 0)
        role = item.role
        totals.append(total)
    return totals


def prompt_tokens(items: list[Item]) -> int:
    """The whole prompt, which ends by opening the assistant's turn."""
    return (running_totals(items)[-1] if items else 0) + TURN_FRAMING
