"""The shape of a request: which fields exist, and their types. Null is never a valid block field."""

import json
import re

from .errors import Refusal
from .models import EFFORTS

NULL = type(None)
_TYPE_NAMES = {str: "string", int: "integer", bool: "boolean", list: "list", dict: "dictionary"}
_TOOL_NAME = "[a-zA-Z0-9_-]{1,64}"
_TOOL_ID = "[a-zA-Z0-9_-]+"

# A field maps to its types, or to a set of its values. A trailing "!" makes it required.
_COUNT = {
    "model!": str,
    "messages!": list,
    "system": (str, list),
    "tools": list,
    "tool_choice": dict,
    "thinking": dict,
    "output_config": dict,
    "cache_control": (dict, NULL),
    "speed": (str, NULL),
}
_CREATE = _COUNT | {
    "max_tokens!": int,
    "stream": bool,
    "metadata": dict,
    "stop_sequences": list,
    "service_tier": {"auto", "standard_only"},
    "diagnostics": (dict, NULL),
    "container": (str, dict, NULL),
    "inference_geo": (str, NULL),
}
_BETA_FIELDS = {
    "compact-2026-09-04": "compaction",
    "compact-2026-01-12": "context_management",
    "context-management-2025-06-27": "context_management",
}
_MARK = {"cache_control": dict}
_BLOCKS = {
    "text": _MARK | {"text!": str, "citations": list},
    "image": _MARK | {"source!": dict, "transformations": dict},
    "document": _MARK | {"source!": dict, "citations": dict, "context": str, "title": str},
    "search_result": _MARK | {"source!": str, "title!": str, "content!": list, "citations": dict},
    "thinking": {"thinking!": str, "signature!": str},
    "redacted_thinking": {"data!": str},
    "tool_use": _MARK | {"id!": str, "name!": str, "input!": dict, "caller": dict, "toolset_name": str},
    "tool_result": _MARK
    | {
        "tool_use_id!": str,
        "content": (str, list),
        "is_error": bool,
        "status": {"running", "completed", "failed"},
        "toolset_name": str,
    },
}
_ALLOWED = {
    "system": ("text",),
    "user": ("text", "image", "document", "search_result", "tool_result"),
    "assistant": ("text", "thinking", "redacted_thinking", "tool_use"),
    "tool_result": ("text", "image", "document", "search_result"),
}
_IMAGE_SOURCES = {
    "base64": {"media_type!": str, "data!": str},
    "url": {"url!": str},
    "file": {"file_id!": str},
}
_SOURCES = {
    "image": _IMAGE_SOURCES,
    "document": _IMAGE_SOURCES | {"text": _IMAGE_SOURCES["base64"], "content": {"content!": (str, list)}},
}
_TOOL = _MARK | {
    "type": {"custom", None},
    "name!": str,
    "input_schema!": dict,
    "description": str,
    "strict": bool,
    "defer_loading": bool,
    "eager_input_streaming": (bool, NULL),
    "input_examples": list,
    "allowed_callers": list,
}
_PARALLEL = {"disable_parallel_tool_use": bool}
_TOOL_CHOICES = {"auto": _PARALLEL, "any": _PARALLEL, "tool": _PARALLEL | {"name!": str}, "none": {}}

BINDING_BETA = "thinking-binding-controls-2026-08-01"


def parse(raw: bytes) -> dict:
    try:
        body = json.loads(raw.decode())
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeEncodeError:
        raise Refusal("The request body is not valid JSON: no low surrogate in string") from None
    except ValueError as error:
        raise Refusal(f"The request body is not valid JSON: {error}") from None
    if not isinstance(body, dict):
        raise Refusal("The request body must be a JSON object")
    return body


def check_shape(body: dict, betas: set[str], counting: bool) -> None:
    for name in ("temperature", "top_p", "top_k"):
        if name in body:
            raise Refusal(f"`{name}` is not supported for this model.")
    unlocked = {field: (dict, NULL) for beta, field in _BETA_FIELDS.items() if beta in betas}
    _fields("", body, (_COUNT if counting else _CREATE) | unlocked)
    _mark("", body)
    _fields("diagnostics", body.get("diagnostics") or {}, {"previous_message_id": (str, NULL)})
    _fields("metadata", body.get("metadata", {}), {"user_id": (str, NULL)})
    output = {"effort": {*EFFORTS, None}, "format": (dict, NULL)}
    _fields("output_config", body.get("output_config", {}), output)
    if "thinking" in body:
        _thinking(body["thinking"], betas)
    if "tool_choice" in body:
        _tagged("tool_choice", body["tool_choice"], _TOOL_CHOICES)
    for i, tool in enumerate(body.get("tools", ())):
        _tool(f"tools.{i}", tool)
    _content("system", body.get("system"), "system")
    for i, message in enumerate(body["messages"]):
        _fields(f"messages.{i}", message, {"role!": {"user", "assistant", "system"}, "content!": (str, list)})
        _content(f"messages.{i}.content", message["content"], message["role"])


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _fields(path: str, value: object, spec: dict) -> None:
    if not isinstance(value, dict):
        raise Refusal(f"{path}: Input should be a valid dictionary")
    for name in spec:
        if name.endswith("!") and name[:-1] not in value:
            raise Refusal(f"{_join(path, name[:-1])}: Field required")
    for name, item in value.items():
        wanted = spec.get(name) or spec.get(f"{name}!")
        if wanted is None:
            raise Refusal(f"{_join(path, name)}: Extra inputs are not permitted")
        if isinstance(wanted, set):
            if isinstance(item, list | dict) or item not in wanted:
                raise Refusal(f"{_join(path, name)}: Input should be one of {sorted(wanted - {None})}")
        elif type(item) not in (types := wanted if isinstance(wanted, tuple) else (wanted,)):
            raise Refusal(f"{_join(path, name)}: Input should be a valid {_TYPE_NAMES[types[0]]}")


def _tag(path: str, value: object) -> str:
    if not isinstance(value, dict):
        raise Refusal(f"{path}: Input should be a valid dictionary")
    if not isinstance(value.get("type"), str):
        raise Refusal(f"{path}.type: Field required")
    return value["type"]


def _tagged(path: str, value: dict, variants: dict) -> None:
    kind = _tag(path, value)
    if kind not in variants:
        raise Refusal(f"{path}: Input tag '{kind}' does not match any of the expected tags: {list(variants)}")
    _fields(f"{path}.{kind}", value, {"type!": str} | variants[kind])


def _pattern(path: str, value: str, pattern: str) -> None:
    if not re.fullmatch(pattern, value):
        raise Refusal(f"{path}: String should match pattern '^{pattern}$'")


def _mark(path: str, holder: dict) -> None:
    if holder.get("cache_control") is not None:
        _tagged(_join(path, "cache_control"), holder["cache_control"], {"ephemeral": {"ttl": {"5m", "1h"}}})


def _thinking(config: dict, betas: set[str]) -> None:
    shared: dict = {"display": {"summarized", "omitted", None}}
    if "thinking-display-updates-2026-08-18" in betas:
        shared["display"].add("updates")
    if BINDING_BETA in betas:
        shared["block_binding"] = (dict, NULL)
    enabled = shared | {"budget_tokens!": int}
    _tagged("thinking", config, {"adaptive": shared, "enabled": enabled, "disabled": {}, "between_tools": {}})


def _tool(path: str, tool: dict) -> None:
    if isinstance(tool, dict) and tool.get("type") not in (None, "custom"):
        return  # Built-in tools have shapes of their own.
    _fields(f"{path}.custom", tool, _TOOL)
    _mark(path, tool)
    _pattern(f"{path}.custom.name", tool["name"], _TOOL_NAME)
    for key in tool["input_schema"].get("properties", {}):
        _pattern(f"{path}.custom.input_schema.properties", key, "[a-zA-Z0-9_.-]{1,64}")
    if tool["input_schema"].get("type") != "object":
        raise Refusal(f"{path}.custom.input_schema.type: Input should be 'object'")


def _content(path: str, content: object, owner: str) -> None:
    if not isinstance(content, list):
        return
    variants = {kind: _BLOCKS[kind] for kind in _ALLOWED[owner]}
    for j, block in enumerate(content):
        here = f"{path}.{j}"
        kind = _tag(here, block)
        _mark(here, block)
        if owner == "assistant" and kind not in _BLOCKS:
            continue  # Whatever the API sent may come back.
        _tagged(here, block, variants)
        if kind in _SOURCES:
            _tagged(f"{here}.{kind}.source", block["source"], _SOURCES[kind])
        elif kind == "tool_use":
            _pattern(f"{here}.tool_use.id", block["id"], _TOOL_ID)
            _pattern(f"{here}.tool_use.name", block["name"], _TOOL_NAME)
        elif kind == "tool_result":
            _content(f"{here}.tool_result.content", block.get("content"), "tool_result")
