"""The window as a Messages API request."""

from typing import Any

from sessiontui.config import CacheLifetime
from sessiontui.journal.blocks import THINKING_TYPES, WEB_RESULT_TYPES, block_text, images_in, text_block
from sessiontui.journal.events import Block, Model
from sessiontui.window.items import Item
from sessiontui.window.window import Window

_MAX_REPLY = 64_000
_MIN_REPLY = 128
_MIN_THINKING = 1024
_UNREAD_PDF = "[a PDF that this model cannot read] "
_UNSEEN_IMAGE = "[an image that this model cannot see]"


def reply_room(window: Window, extra: int = 0) -> int:
    """How long a reply may be, so that input plus `max_tokens` fits the model's window."""
    model = window.model
    margin = model.window // 50  # for error in the estimate
    return min(model.max_output, _MAX_REPLY, model.window // 4, model.window - window.total - extra - margin)


def fits(window: Window, extra: int = 0) -> bool:
    return reply_room(window, extra) >= _MIN_REPLY


def keep_alive_request(window: Window, cache: CacheLifetime) -> dict[str, Any]:
    """The last request again, asking for no tokens."""
    end = len(window.items) - len(window.unanswered)
    while end and window.items[end - 1].role == "assistant":
        end -= 1
    return build_request(window, cache, end=end or None) | {"max_tokens": 0}


def build_request(
    window: Window, cache: CacheLifetime | None, instruction: str = "", end: int | None = None
) -> dict[str, Any]:
    """The next request. An `instruction` follows the cached history, and never enters it."""
    model = window.model
    messages = _messages(window.items[:end], model)
    system = [text_block(window.opened.system)]
    if cache and not model.local:
        for blocks in (system, *(message["content"] for message in messages[-1:])):
            if blocks[-1]["type"] not in THINKING_TYPES:
                blocks[-1] = blocks[-1] | {"cache_control": {"type": "ephemeral", "ttl": cache}}
    if instruction:
        _add(messages, "user", text_block(instruction))
    max_tokens = max(_MIN_REPLY, reply_room(window, window.estimator.text(instruction)))
    request: dict[str, Any] = {"model": model.id, "max_tokens": max_tokens, "system": system}
    if window.opened.tools:
        request["tools"] = window.opened.tools
    if model.thinking == "adaptive":
        request["thinking"] = {"type": "adaptive", "display": "summarized"}
    elif model.thinking == "budget" and max_tokens > 4 * _MIN_THINKING:
        request["thinking"] = {"type": "enabled", "budget_tokens": 4 * _MIN_THINKING}
    if window.effort in model.efforts:
        request["output_config"] = {"effort": window.effort}
    return request | {"messages": messages}


def _messages(items: list[Item], model: Model) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []

    for item in items:
        _add(messages, item.role, item.block if model.reads_pdfs else _simplified(item.block, model))
    return messages


def _add(messages: list[dict[str, Any]], role: str | None, block: Block) -> None:
    if messages and messages[-1]["role"] == role:
        messages[-1]["content"].append(block)
    else:
        messages.append({"role": role, "content": [block]})


def _simplified(block: Block, model: Model) -> Block:
    """After a switch of models, the history may hold what this one cannot take."""
    if block["type"] in ("document", "server_tool_use", *WEB_RESULT_TYPES):
        lead = _UNREAD_PDF if block["type"] == "document" else ""
        return text_block(f"{lead}{block_text(block)}" or "[nothing]")
    if block["type"] == "text":
        return text_block(block["text"]) if "citations" in block else block
    if model.sees_images or not images_in(block):
        return block
    return text_block(_UNSEEN_IMAGE) if block["type"] == "image" else block | {"content": _UNSEEN_IMAGE}
