"""Making and reading the API's content blocks."""

import json
from itertools import pairwise

from sessiontui.journal.events import Block

THINKING_TYPES = ("thinking", "redacted_thinking")
WEB_RESULT_TYPES = ("web_search_tool_result", "web_fetch_tool_result")
MCP_PREFIX = "mcp__"  # a tool is named mcp__SERVER__TOOL
_NEEDED_FIELDS: dict[str, dict[str, type]] = {
    "tool_use": {"id": str, "name": str, "input": dict},
    "server_tool_use": {"id": str, "name": str, "input": dict},
    "text": {"text": str},
    "tool_result": {"tool_use_id": str},
    "document": {"source": dict},
}


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}


def as_blocks(content: str | list[Block] | None) -> list[Block]:
    return [text_block(content)] if isinstance(content, str) else content or []


def without_cache_mark(block: Block) -> Block:
    return {name: part for name, part in block.items() if name != "cache_control"}


def images_in(block: Block) -> list[Block]:
    parts = as_blocks(block.get("content")) if block["type"] == "tool_result" else [block]
    return [part for part in parts if part["type"] == "image"]


def block_text(block: Block) -> str:
    """What a person would read in a block."""
    match block["type"]:
        case "text" | "thinking" as kind:
            return str(block.get(kind, ""))
        case "image" | "redacted_thinking":
            return ""
        case "document":
            source = block.get("source", {})
            return str(source.get("data", "") if source.get("type") == "text" else block.get("context", ""))
        case "web_search_tool_result" if isinstance(block.get("content"), list):
            return "\n".join(map(_source_line, block["content"]))
        case "web_fetch_tool_result" if page := fetched_page(block):
            return f"{block['content'].get('url')}\n{block_text(page)}"
        case "tool_result":
            return "\n".join(filter(None, map(block_text, as_blocks(block.get("content")))))
        case "tool_use" | "server_tool_use":
            return "\n".join(f"{name}: {value}" for name, value in block["input"].items())
    return json.dumps(block, ensure_ascii=False)


def server_of(tool: str) -> str:
    """mcp__SERVER, from the name of one of its tools."""
    return "__".join(tool.split("__")[:2])


def fetched_page(block: Block) -> Block | None:
    """The document in a web fetch's result, unless the fetch failed."""
    result = block.get("content")
    page = result.get("content") if isinstance(result, dict) else None
    return page if isinstance(page, dict) and _is_whole(page) else None


def with_sources(blocks: list[Block]) -> str:
    """Text blocks as one text, followed by the web pages that they cite."""
    citations = (citation for block in blocks for citation in block.get("citations") or [] if citation.get("url"))
    sources = "".join(f"\n- {line}" for line in dict.fromkeys(map(_source_line, citations)))
    text: str = blocks[0]["text"] if blocks else ""
    for before, block in pairwise(blocks):
        if before.get("citations") and block.get("citations"):
            text += " "  # a blank block between them cannot be sent back, so it was not kept
        text += block["text"]
    return f"{text}\n\nSources:{sources}" if sources else text


def _source_line(page: object) -> str:
    return " ".join(f"{page.get('title') or ''} {page.get('url')}".split()) if isinstance(page, dict) else ""


def whole_blocks(content: object) -> list[Block]:
    """Content from a foreign file, without the blocks that lack a field which their type needs."""
    return [
        block | {"content": whole_blocks(block.get("content"))} if block["type"] == "tool_result" else block
        for block in (as_blocks(content) if isinstance(content, str | list) else [])
        if _is_whole(block)
    ]


def _is_whole(block: object) -> bool:
    if not isinstance(block, dict) or not isinstance(block.get("type"), str):
        return False
    needs = _NEEDED_FIELDS.get(block["type"], {})
    return all(isinstance(block.get(name), kind) for name, kind in needs.items())
