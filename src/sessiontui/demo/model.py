"""The tour's stand-in for a model: fixed replies, with usage counted as a caching server would."""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from itertools import count
from typing import Any

from sessiontui.config import Config
from sessiontui.demo import story
from sessiontui.journal.blocks import as_blocks, block_text, text_block
from sessiontui.journal.events import Block, Model
from sessiontui.provider.client import Provider, Request
from sessiontui.text import shared_start
from sessiontui.window.tokens import Estimator

MODEL = Model("scripted-demo", 200_000, 8000)
_CHUNK = 12  # characters


class ScriptedProvider(Provider):
    """It opens no connection."""

    def __init__(self, seconds_a_chunk: float) -> None:
        super().__init__(Config())
        self._pause = seconds_a_chunk
        self._estimator = Estimator(MODEL.id)
        self._cached: list[str] = []
        self._numbers = count(1)

    async def connect(self) -> Any:
        return None

    async def describe(self, model_id: str) -> Model:
        return MODEL

    async def model_ids(self) -> list[str]:
        return [MODEL.id]

    async def count_tokens(self, request: Request, *, only_locally: bool = False) -> None:
        return None

    async def events(self, request: Request, *, only_locally: bool = False) -> AsyncGenerator[dict[str, Any], None]:
        blocks = self._reply(request) if request["max_tokens"] else []
        message = {"id": f"scripted{next(self._numbers)}", "usage": self._usage(request)}
        yield {"type": "message_start", "message": message}
        for index, block in enumerate(blocks):
            for event in _block_events(block):
                yield event | {"index": index}
                await asyncio.sleep(self._pause)
        stop_reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
        usage = {"output_tokens": sum(map(self._estimator.block, blocks))}
        yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}

    def _reply(self, request: Request) -> list[Block]:
        """The story's answer to the last message, one step further for each reply since."""
        steps, said = 0, ""
        for message in reversed(request["messages"]):
            content = as_blocks(message["content"])
            steps += message["role"] == "assistant"
            if message["role"] == "user" and content[0]["type"] != "tool_result":
                said = block_text(content[-1])
                break
        replies = next((replies for cue, replies in story.REPLIES.items() if cue in said), [[story.OFF_SCRIPT]])
        return [
            text_block(part)
            if isinstance(part, str)
            else {"type": "tool_use", "id": f"call{next(self._numbers)}"} | part
            for part in replies[min(steps, len(replies) - 1)]
        ]

    def _usage(self, request: Request) -> dict[str, Any]:
        blocks = [
            block
            for part in (request.get("system", []), *(message["content"] for message in request["messages"]))
            for block in as_blocks(part)
        ]
        sizes, texts = [self._estimator.block(block) for block in blocks], list(map(block_text, blocks))
        sizes[0] += self._estimator.tools(request.get("tools", []))
        read = sum(sizes[: shared_start(texts, self._cached)])
        self._cached, written = texts, sum(sizes) - read
        by_lifetime = {"ephemeral_1h_input_tokens": written}
        return {"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "cache_creation": by_lifetime}


def _block_events(block: Block) -> Iterator[dict[str, Any]]:
    if block["type"] == "text":
        start, kind, field, whole = text_block(""), "text_delta", "text", block["text"]
    else:
        start, kind, field, whole = (
            block | {"input": {}},
            "input_json_delta",
            "partial_json",
            json.dumps(block["input"]),
        )
    yield {"type": "content_block_start", "content_block": start}
    for at in range(0, len(whole), _CHUNK):
        yield {"type": "content_block_delta", "delta": {"type": kind, field: whole[at : at + _CHUNK]}}
    yield {"type": "content_block_stop"}
