"""Turns a scripted reply into a signed message, and a message into SSE events."""

import itertools
import json
from collections.abc import Iterator

from .binding import Context, Signer
from .counting import block_tokens
from .prompt import THINKING, make_item
from .script import HIDDEN_TOKENS, Reply

_serial = itertools.count(1)


def new_id(prefix: str) -> str:
    return f"{prefix}_{next(_serial):024d}"


def compose(reply: Reply, context: Context, signer: Signer) -> tuple[list[dict], dict]:
    """The reply's content and output usage. Extends `context` with that content."""
    content, output, thought = [], 0, 0
    model, first_signature = context.model, len(context.signatures)
    for scripted in reply.blocks:
        block = dict(scripted)
        tokens = block.pop(HIDDEN_TOKENS, None)
        if block["type"] == "tool_use":
            block = {"id": new_id("toolu"), "caller": {"type": "direct"}} | block
            signer.note_call(block["id"], model, context.signatures[first_signature:])
        # A round trip, so that tuples and the like cost and hash as they will when they come back.
        block = json.loads(json.dumps(block))
        if block["type"] in THINKING:
            tokens = block_tokens(block, model) if tokens is None else tokens
            field = "signature" if block["type"] == "thinking" else "data"
            block[field] = signer.sign(context, block.get("thinking"), tokens)
            thought += tokens
        item = make_item("messages", "assistant", "", block, model)
        output += item.tokens if tokens is None else tokens
        content.append(block)
        # Blank text cannot be sent back, so later thinking is not bound to it.
        if block["type"] != "text" or block["text"].strip():
            context.add(item)
    if reply.output_tokens is not None:
        output = reply.output_tokens
    return content, {"output_tokens": output, "output_tokens_details": {"thinking_tokens": thought}}


def events(message: dict, chunk: int) -> Iterator[dict]:
    usage = message["usage"]
    opening = {key: value for key, value in usage.items() if key != "output_tokens_details"}
    opening["output_tokens"] = min(1, usage["output_tokens"])
    blank = {"content": [], "stop_reason": None, "stop_details": None, "usage": opening}
    yield {"type": "message_start", "message": message | blank}
    for index, block in enumerate(message["content"]):
        start, deltas = _split(block, chunk)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")},
        "usage": {key: value for key, value in usage.items() if key not in ("cache_creation", "service_tier")},
    }
    yield {"type": "message_stop"}


def _split(block: dict, chunk: int) -> tuple[dict, list[dict]]:
    def deltas(kind: str, field: str, whole: str) -> list[dict]:
        return [{"type": kind, field: whole[i : i + chunk]} for i in range(0, len(whole), chunk)]

    match block["type"]:
        case "text":
            return block | {"text": ""}, deltas("text_delta", "text", block["text"])
        case "thinking":
            signature = {"type": "signature_delta", "signature": block["signature"]}
            pieces = deltas("thinking_delta", "thinking", block["thinking"])
            return block | {"thinking": "", "signature": ""}, [*pieces, signature]
        case "tool_use":
            # As on the real wire, the first delta is empty, and is the only one if there is no input.
            arguments = json.dumps(block["input"], ensure_ascii=False) if block["input"] else ""
            empty = {"type": "input_json_delta", "partial_json": ""}
            return block | {"input": {}}, [empty, *deltas("input_json_delta", "partial_json", arguments)]
    return block, []
