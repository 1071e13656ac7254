"""Reads a Messages API request body into a window."""

import json
from typing import Any

import msgspec
from msgspec import Struct

from sessiontui.errors import UserError
from sessiontui.journal import events as ev
from sessiontui.journal.blocks import as_blocks, whole_blocks, without_cache_mark
from sessiontui.journal.events import Block, Category
from sessiontui.provider.models import assumed_model
from sessiontui.window.tokens import Estimator
from sessiontui.window.window import Window

_THINKING_FRAMING = 29
_SCHEMA_FRAMING = 130
_FORCED_TOOL_FRAMING = 95


class _Message(Struct):
    role: str
    content: str | list[Block]


class _Body(Struct):
    messages: list[_Message]
    model: str = ""
    system: str | list[Block] | None = None
    tools: list[Block] | None = None
    tool_choice: dict[str, Any] | None = None
    thinking: dict[str, Any] | None = None
    output_config: dict[str, Any] | None = None


def window_of_request(body: object) -> Window:
    try:
        request = msgspec.convert(body, _Body)
    except msgspec.ValidationError as error:
        raise UserError(f"This is not a Messages API request: {error}.") from None
    system = "\n".join(str(block.get("text", "")) for block in as_blocks(request.system))
    tools = [without_cache_mark(tool) for tool in request.tools or []]
    window = Window()
    window.play(ev.ModelSet(assumed_model(request.model)))
    window.estimator = Estimator(request.model, prose=True)
    window.play(ev.Opened(system, tools))
    for message in request.messages:
        blocks = whole_blocks(message.content)
        if message.role == "assistant":
            window.play(ev.Replied(blocks, ""))
            continue
        for block in blocks:
            if block["type"] == "tool_result" and block["tool_use_id"] in window.open_calls:
                content = block["content"]
                window.play(ev.ToolFinished(block["tool_use_id"], content, "error" if block.get("is_error") else "ok"))
            elif block["type"] != "text":
                window.play(ev.Attached(block["type"], block))
            elif message.role == "user":
                window.play(ev.Said(block["text"]))
            else:
                window.play(ev.Noted(block["text"], Category.SYSTEM, "System message"))
    window.prefix[0].tokens += _hidden_framing(request, window)
    return window


def _hidden_framing(request: _Body, window: Window) -> int:
    """What the API adds for the request's options."""
    schema = (request.output_config or {}).get("format")
    is_forced = bool(request.tools) and (request.tool_choice or {}).get("type") in ("any", "tool")
    has_thinking_budget = (request.thinking or {}).get("type") == "enabled"
    return (
        (_THINKING_FRAMING if has_thinking_budget else 0)
        + (_FORCED_TOOL_FRAMING if is_forced else 0)
        + (_SCHEMA_FRAMING + window.estimator.text(json.dumps(schema)) if schema else 0)
    )
