"""Reading the API's `usage` object."""

from typing import Any

from sessiontui.journal.events import Usage


def read_usage(raw: dict[str, Any]) -> Usage:
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    uncached, read, written, output = (int(raw.get(name) or 0) for name in names)
    for_an_hour = min(written, int((raw.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0))
    return Usage(uncached, read, written - for_an_hour, for_an_hour, output)


def context_usage(raw: dict[str, Any]) -> Usage:
    """With server tools, usage adds up several passes; the last one is the size of the context."""
    passes = [step for step in raw.get("iterations") or [] if step.get("type") == "message"]
    return read_usage(passes[-1] if passes else raw)
