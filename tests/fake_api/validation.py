"""The rules for a well-shaped request: parameters per model, turn order, tool pairing and blank text."""

from dataclasses import dataclass
from itertools import groupby

from .errors import Refusal
from .media import check_media
from .models import Model
from .prompt import Item, as_blocks, nested


@dataclass
class _Turn:
    """Neighbouring messages of one role."""

    role: str
    index: int
    blocks: list[tuple[str, dict]]


def check_request(body: dict, items: list[Item], model: Model, counting: bool) -> None:
    _check_thinking(body, model)
    _check_tools(body, model)
    if not counting:
        _check_max_tokens(body, model)
    turns = _turns(body["messages"])
    _check_order(turns, model)
    _check_pairing(turns)
    blocks = [pair for item in items if item.section != "tools" for pair in nested(item.path, item.block)]
    _check_blanks(items)
    check_media(blocks, model)
    for path, block in blocks:
        if counting and block["type"] in ("image", "document") and block["source"]["type"] in ("url", "file"):
            raise Refusal(f"{path}: url and file sources are not supported for token counting")


def _forces_tools(body: dict) -> bool:
    return body.get("tool_choice", {}).get("type") in ("any", "tool")


def _check_thinking(body: dict, model: Model) -> None:
    config = body.get("thinking")
    if config and config["type"] not in model.thinking_types:
        raise Refusal(f'"thinking.type.{config["type"]}" is not supported for this model.')
    if config and config["type"] == "enabled":
        if config["budget_tokens"] < 1024:
            raise Refusal("thinking.enabled.budget_tokens: Input should be greater than or equal to 1024")
        if 0 < body.get("max_tokens", 0) <= config["budget_tokens"]:
            raise Refusal("`max_tokens` must be greater than `thinking.budget_tokens`.")
    effort = body.get("output_config", {}).get("effort")
    if effort and not model.efforts:
        raise Refusal("This model does not support the effort parameter.")
    if effort and effort not in model.efforts:
        raise Refusal(f"This model does not support effort level '{effort}'; use one of {model.efforts}.")


def _check_tools(body: dict, model: Model) -> None:
    names = [tool["name"] for tool in body.get("tools", ()) if "name" in tool]
    if len(names) != len(set(names)):
        raise Refusal("tools: Tool names must be unique.")
    if _forces_tools(body) and not model.forced_tools:
        raise Refusal('tool_choice: type "tool" and "any" are not supported for this model.')


def _check_max_tokens(body: dict, model: Model) -> None:
    limit = body["max_tokens"]
    if limit < 0:
        raise Refusal("max_tokens: Input should be greater than or equal to 0")
    if limit > model.max_output:
        raise Refusal(
            f"max_tokens: {limit} > {model.max_output}, which is the maximum allowed number of "
            f"output tokens for {model.id}"
        )
    conflicts = {
        "stream": body.get("stream"),
        "thinking.type=enabled": body.get("thinking", {}).get("type") == "enabled",
        "output_config.format": body.get("output_config", {}).get("format"),
        "a forced tool_choice": _forces_tools(body),
        "compaction": body.get("compaction"),
    }
    for name, present in conflicts.items():
        if limit == 0 and present:
            raise Refusal(f"max_tokens: 0 cannot be used with {name}")


def _turns(messages: list[dict]) -> list[_Turn]:
    turns = []
    for role, run in groupby(enumerate(messages), key=lambda pair: pair[1]["role"]):
        group = list(run)
        turn = _Turn(role, group[0][0], [])
        for i, message in group:
            if not message["content"]:
                raise Refusal(f"messages.{i}: all messages must have non-empty content")
            turn.blocks += [(f"messages.{i}.content.{j}", b) for j, b in enumerate(as_blocks(message["content"]))]
        turns.append(turn)
    return turns


def _check_order(turns: list[_Turn], model: Model) -> None:
    if not turns:
        raise Refusal("messages: at least one message is required")
    # A compaction block stands in for the start of the conversation.
    if turns[0].role != "user" and turns[0].blocks[0][1]["type"] != "compaction":
        raise Refusal('messages: first message must use the "user" role')
    if turns[-1].role == "assistant" and not model.prefill:
        raise Refusal(
            "This model does not support assistant message prefill. The conversation must end with a user message."
        )
    for k, turn in enumerate(turns):
        if turn.role != "system":
            continue
        if not model.system_messages:
            raise Refusal(f"messages.{turn.index}: role 'system' is not supported on this model")
        if turns[k - 1].role != "user" or (k + 1 < len(turns) and turns[k + 1].role != "assistant"):
            raise Refusal(
                f"messages.{turn.index}: role 'system' must follow a user turn, "
                "then end the list or precede an assistant turn"
            )


def _check_pairing(turns: list[_Turn]) -> None:
    seen: set[str] = set()
    calls: list[str] = []
    caller = 0
    for turn in [*turns, _Turn("end", 0, [])]:
        _check_results(turn, calls, caller)
        calls, caller = [], turn.index
        for path, block in turn.blocks:
            if block["type"] == "tool_use":
                if block["id"] in seen:
                    raise Refusal(f"{path}: `tool_use` ids must be unique")
                seen.add(block["id"])
                calls.append(block["id"])


def _check_results(turn: _Turn, calls: list[str], caller: int) -> None:
    answered: dict[str, bool] = {}  # Whether each result came ahead of all other content.
    leading = True
    for path, block in turn.blocks:
        if block["type"] != "tool_result":
            leading = False
            continue
        call = block["tool_use_id"]
        if call not in calls:
            raise Refusal(f"{path}: unexpected `tool_use_id` found in `tool_result` blocks: {call}.")
        if call in answered:
            raise Refusal(f"{path}: each tool_use must have a single result. Found several for {call}.")
        if block.get("is_error") and not block.get("content"):
            raise Refusal(f"{path}.tool_result: content cannot be empty if `is_error` is true")
        if block.get("is_error") and any(part["type"] != "text" for part in as_blocks(block["content"])):
            raise Refusal(f"{path}.tool_result: all content must be type `text` if `is_error` is true")
        answered[call] = leading
    if missing := [call for call in calls if not answered.get(call)]:
        raise Refusal(
            f"messages.{caller}: `tool_use` ids were found without `tool_result` blocks "
            f"immediately after: {', '.join(missing)}."
        )


def _check_blanks(items: list[Item]) -> None:
    for item in items:
        # A tool result given as a plain string may be blank; one given as text blocks may not.
        if item.type == "tool_result" and isinstance(item.block.get("content"), str):
            continue
        for path, block in nested(item.path, item.block):
            if block.get("type") == "text" and not block["text"].strip():
                rule = "contain non-whitespace text" if block["text"] else "be non-empty"
                raise Refusal(f"{path}: text content blocks must {rule}")
