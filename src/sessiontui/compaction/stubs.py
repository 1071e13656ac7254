"""One-line stand-ins for bulky items. A call and its result stay paired."""

from collections.abc import Iterable

from sessiontui.compaction.facts import outcome
from sessiontui.journal.blocks import fetched_page, text_block
from sessiontui.journal.events import Block, Category, ToolFinished
from sessiontui.text import one_line, short_count
from sessiontui.window.items import Item

_WORTH_A_STUB = 120  # tokens
_LONG_INPUT = 300  # characters
ELIDED = "[elided:"


def stub(item: Item) -> Block | None:
    """What would stand in for the item, or None if it cannot be elided."""
    if item.original or item.origin == "app" or item.is_thinking:
        return None
    where = f'{short_count(item.tokens)} tokens; recall "#{item.id}"]'
    if isinstance(item.event, ToolFinished):
        return item.block | {"content": f"{ELIDED} {outcome(item.event)}, {where}"}
    if item.is_call:
        shortened = {
            name: f"{one_line(str(value), 60)} {ELIDED} {where}" if len(str(value)) > _LONG_INPUT else value
            for name, value in item.block["input"].items()
        }
        return item.block | {"input": shortened} if shortened != item.block["input"] else None
    if item.block["type"] == "web_search_tool_result":
        return item.block | {"content": []}
    if item.block["type"] == "web_fetch_tool_result" and fetched_page(item.block):
        source = {"type": "text", "media_type": "text/plain", "data": f"{ELIDED} {where}"}
        return item.block | {"content": item.block["content"] | {"content": {"type": "document", "source": source}}}
    if item.block["type"] in ("text", "image", "document"):
        return text_block(f"{ELIDED} {one_line(item.label, 60)}, {where}")
    return None


def bulk_stubs(items: Iterable[Item]) -> dict[str, Block]:
    """Stubs for the tool output, tool inputs, files and images among the items. Dialogue stays."""
    return {
        item.id: block
        for item in items
        if item.category not in (Category.USER, Category.ASSISTANT)
        and (item.tokens >= _WORTH_A_STUB or item.category is Category.IMAGES)
        and (block := stub(item))
    }
