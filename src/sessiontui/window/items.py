"""The unit of the window: one content block, with where it came from and what it takes up."""

import re
from dataclasses import dataclass
from typing import Literal

from sessiontui.journal.blocks import MCP_PREFIX, THINKING_TYPES, WEB_RESULT_TYPES, block_text, images_in, with_sources
from sessiontui.journal.events import AnyEvent, Attached, Block, Category, Noted, Role, Said, ToolFinished
from sessiontui.text import one_line

Origin = Literal["typed", "model", "tool", "file", "app"]
CATEGORY_NAMES = {
    Category.SYSTEM: "System prompt",
    Category.TOOLS: "Tool schemas",
    Category.MEMORY: "Memory",
    Category.PINS: "Pins",
    Category.SUMMARY: "Summary",
    Category.USER: "Your messages",
    Category.ASSISTANT: "Replies",
    Category.THINKING: "Thinking",
    Category.TOOL_CALLS: "Tool calls",
    Category.TOOL_OUTPUT: "Tool output",
    Category.DOCUMENTS: "Documents",
    Category.IMAGES: "Images",
    Category.UNATTRIBUTED: "Unattributed",
}
_SUBJECT_KEYS = ("command", "pattern", "path", "file_path", "query", "url", "task", "description", "text")


@dataclass(slots=True, eq=False)
class Item:
    id: str  # the event's number, with the block's index where the event has several
    role: Role | None  # None: not a message, such as the system prompt or the mark of a compaction
    category: Category
    block: Block
    event: AnyEvent
    at: float
    tokens: int
    turn: int = 0
    position: int = -1  # in the history
    call: "Item | None" = None  # the call that a result answers
    original: "Item | None" = None  # what a stub stands for
    tool: str = ""  # the MCP tool whose schema it is

    @property
    def origin(self) -> Origin:
        match self.event:
            case Said():
                return "typed"
            case ToolFinished():
                return "tool"
            case Attached():
                return "file"
            case _ if self.block["type"] in WEB_RESULT_TYPES:
                return "tool"
        return "model" if self.role == "assistant" and not isinstance(self.event, Noted) else "app"

    @property
    def text(self) -> str:
        return block_text(self.block)

    @property
    def text_with_sources(self) -> str:
        return with_sources([self.block]) if self.block["type"] == "text" else self.text

    @property
    def is_call(self) -> bool:
        return bool(self.block["type"] == "tool_use")

    @property
    def is_prose(self) -> bool:
        return self.category is Category.ASSISTANT and self.block["type"] == "text"

    @property
    def is_thinking(self) -> bool:
        return self.category is Category.THINKING

    @property
    def topic(self) -> str:
        return self.event.topic if isinstance(self.event, Noted) else ""

    @property
    def label(self) -> str:
        if named_after := self.original or self.call:
            return named_after.label
        if self.tool:
            return self.tool
        if self.block["type"] in WEB_RESULT_TYPES:
            return f"web  {one_line(self.text, 120)}"
        if self.category is Category.TOOL_CALLS and "name" in self.block and "input" in self.block:
            about = re.sub(r"^(?:/[^/\s]+){2,}(?=(?:/[^/\s]+){2}$)", "…", one_line(subject(self.block), 120))
            return f"{self.block['name']}  {about}".strip()
        match self.event:
            case Noted():
                return self.event.label
            case Attached():
                return self.event.name
        is_prefix = self.category in (Category.SYSTEM, Category.TOOLS) and self.role is None
        return one_line("" if is_prefix else self.text, 120) or CATEGORY_NAMES[self.category]


def subject(call: Block) -> str:
    """What a tool call is about: its command, pattern or path."""
    given = call["input"]
    others = " ".join(map(str, given.values())) if call["name"].startswith(MCP_PREFIX) else ""
    return next((str(given[key]) for key in _SUBJECT_KEYS if key in given), others)


def reply_category(block: Block) -> Category:
    if block["type"] in THINKING_TYPES:
        return Category.THINKING
    if block["type"].endswith("tool_use"):
        return Category.TOOL_CALLS
    return Category.DOCUMENTS if block["type"].endswith("tool_result") else Category.ASSISTANT


def input_category(block: Block) -> Category:
    if images_in(block):
        return Category.IMAGES
    return Category.TOOL_OUTPUT if block["type"] == "tool_result" else Category.DOCUMENTS


def last_reply(items: list[Item]) -> str:
    said = [item for item in items if item.is_prose]
    return with_sources([item.block for item in said if item.event is said[-1].event])
