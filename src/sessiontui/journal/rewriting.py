"""Changing the text inside a stored event, and none of its structure."""

from collections.abc import Callable
from typing import Any

_TEXT_FIELDS = {
    *("text", "thinking", "content", "diff", "label", "kept", "path", "system", "guard", "rules"),
    *("url", "title", "cited_text", "context", "ending", "changed", "commands"),
}


def rewritten(value: Any, change: Callable[[str], str], *, is_text: bool = False) -> Any:
    """`value` is an event as plain JSON values."""
    if isinstance(value, str):
        return change(value) if is_text else value
    if isinstance(value, list | tuple):
        return [rewritten(part, change, is_text=is_text) for part in value]
    if not isinstance(value, dict):
        return value
    text_fields = _TEXT_FIELDS | ({"name"} if value.get("event") == "Attached" else set())
    text_fields |= {"data"} if value.get("type") == "text" else set()  # a fetched page
    return {
        name: _all_rewritten(part, change) if name == "input" else rewritten(part, change, is_text=name in text_fields)
        for name, part in value.items()
    }


def _all_rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """A tool's input is all the model's text."""
    if isinstance(value, dict):
        return {name: _all_rewritten(part, change) for name, part in value.items()}
    if isinstance(value, list):
        return [_all_rewritten(part, change) for part in value]
    return change(value) if isinstance(value, str) else value
