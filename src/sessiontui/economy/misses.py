"""Why a request did not read the cache that it should have."""

from typing import Any

from sessiontui.journal.blocks import without_cache_mark

_FIELDS = {
    "model": "the model",
    "tools": "the tools",
    "system": "the system prompt",
    "thinking": "the thinking mode",
    "output_config": "the effort",
}


def explain_miss(previous: dict[str, Any] | None, request: dict[str, Any], diagnostics: dict[str, Any]) -> str:
    change = _first_change(previous, request) if previous else None
    ours = f"{change} changed" if change else "this request began exactly as the last one did"
    ours = ours if previous else "the last request was made by an earlier run"
    reason = (diagnostics.get("cache_miss_reason") or {}).get("type")
    if reason:
        return f"{ours}, and the API reports {reason.replace('_', ' ')}"
    return ours if change else f"{ours}, and the API names no change, so the entry expired early"


def _first_change(previous: dict[str, Any], request: dict[str, Any]) -> str | None:
    for field, name in _FIELDS.items():
        if _unmarked(previous.get(field)) != _unmarked(request.get(field)):
            return name
    for number, (old, new) in enumerate(zip(previous["messages"], request["messages"], strict=False), 1):
        if _unmarked(old["content"]) != _unmarked(new["content"][: len(old["content"])]):
            return f"message {number}"
    return None


def _unmarked(value: Any) -> Any:
    return list(map(without_cache_mark, value)) if isinstance(value, list) else value
