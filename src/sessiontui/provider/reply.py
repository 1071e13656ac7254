"""Assembles a reply from stream events, as plain dicts so that unknown block types go back exactly."""

from collections import defaultdict
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from sessiontui.journal.blocks import THINKING_TYPES, WEB_RESULT_TYPES
from sessiontui.journal.events import Block, Replied, Usage
from sessiontui.provider.usage import context_usage, read_usage
from sessiontui.text import encodable, load_json

_DELTA_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "compaction_delta": "content"}
_DISCARDED = ("refusal", "schema_enforcement_failed")


class Reply:
    def __init__(self) -> None:
        self.id = ""
        self.stop_reason: str | None = None  # still None if the stream ended early
        self.raw_usage: dict[str, Any] = {}
        self.diagnostics: dict[str, Any] = {}
        self._opening_usage: dict[str, Any] = {}
        self._blocks: dict[int, Block] = {}
        self._pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        self._closed: set[int] = set()

    def feed(self, event: dict[str, Any]) -> tuple[str, str] | None:
        """Take one event. Returns the block type and text of a delta."""
        match event["type"]:
            case "message_start":
                message = event["message"]
                self.id = message.get("id", "")
                self.stop_reason = message.get("stop_reason")
                self.diagnostics = message.get("diagnostics") or {}
                self._opening_usage = message.get("usage") or {}
                self.raw_usage = dict(self._opening_usage)
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                return self._extend(event["index"], event["delta"])
            case "content_block_stop":
                self._closed.add(event["index"])
            case "message_delta":
                self.stop_reason = event["delta"].get("stop_reason")
                self.raw_usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
        return None

    @property
    def usage(self) -> Usage:
        """All that is billed, server-side passes included."""
        passes = [read_usage(step) for step in self.raw_usage.get("iterations") or [self.raw_usage]]
        total = Usage(*(sum(getattr(step, name) for step in passes) for name in Usage.__struct_fields__))
        return replace(total, searches=(self.raw_usage.get("server_tool_use") or {}).get("web_search_requests") or 0)

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.blocks() if block["type"] == "text")

    def blocks(self) -> list[Block]:
        """The blocks that are safe to send back, with tool calls only if the model stopped to make them."""
        blocks = [block for index in sorted(self._blocks) if (block := self._finish(index))]
        answered = [block["tool_use_id"] for block in blocks if "tool_use_id" in block]
        if len(answered) < sum(block["type"] == "server_tool_use" for block in blocks):  # as in a paused turn
            blocks = [block for block in blocks if block["type"] != "server_tool_use" or block["id"] in answered]
        if self.stop_reason in _DISCARDED or all(block["type"] in THINKING_TYPES for block in blocks):
            return []
        while blocks[-1]["type"] in THINKING_TYPES:  # a message may not end in thinking
            blocks.pop()
        return blocks

    def as_event(self, unfinished_reason: str) -> Replied:
        blocks = self.blocks()
        ran_server_tools = any(block["type"] == "server_tool_use" for block in self._blocks.values())
        measured = context_usage(self._opening_usage if ran_server_tools else self.raw_usage)
        all_kept = self.stop_reason and len(blocks) == len(self._blocks) and not ran_server_tools
        details = self.raw_usage.get("output_tokens_details") or {}
        return Replied(
            blocks,
            self.stop_reason or unfinished_reason,
            prompt_tokens=measured.prompt,
            output_tokens=measured.output if all_kept else 0,
            thinking_tokens=details.get("thinking_tokens") or 0,
            retrieved_tokens=self._retrieved_tokens(blocks, measured.prompt),
        )

    def _retrieved_tokens(self, blocks: list[Block], prompt: int) -> int:
        """Each round of web results is followed by another pass over the context, and usage adds the passes up."""
        rounds = sum(is_result for is_result, _ in groupby(block["type"] in WEB_RESULT_TYPES for block in blocks))
        passes = 1 + rounds
        return max(0, 2 * (self.usage.prompt - passes * prompt) // passes) if rounds else 0

    def _extend(self, index: int, delta: dict[str, Any]) -> tuple[str, str] | None:
        block, kind = self._blocks[index], delta["type"]
        if kind == "signature_delta":
            block["signature"] = delta["signature"]
        elif kind == "citations_delta":
            block["citations"] = [*(block.get("citations") or []), delta["citation"]]
        elif kind == "input_json_delta":
            self._pieces[index, "input"].append(delta["partial_json"])
            return block["type"], encodable(delta["partial_json"])
        elif field := _DELTA_FIELDS.get(kind):
            piece = encodable(delta.get(field) or "")
            self._pieces[index, field].append(piece)
            return block["type"], piece
        return None

    def _finish(self, index: int) -> Block | None:
        block = {name: value for name, value in self._blocks[index].items() if value is not None}
        for field in _DELTA_FIELDS.values():
            if pieces := self._pieces.get((index, field)):
                block[field] = block.get(field, "") + "".join(pieces)
        if block["type"] == "text":
            return block if block["text"].strip() else None
        if not self.stop_reason and (index not in self._closed or block["type"] not in THINKING_TYPES):
            return None
        if block["type"] == "tool_use" and self.stop_reason != "tool_use":
            return None
        if block["type"].endswith("tool_use"):
            block["input"] = _tool_input("".join(self._pieces[index, "input"])) or block.get("input", {})
        return block


def _tool_input(source: str) -> dict[str, Any]:
    """Input that is not a JSON object counts as empty, so the tool reports what is missing."""
    try:
        value = load_json(source)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
