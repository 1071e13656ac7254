"""Ollama cuts an overlong request short and says nothing. This turns that into the error that other servers give."""

import json
from collections import Counter
from typing import Any

from sessiontui.journal.blocks import as_blocks, block_text
from sessiontui.provider.connection import Connection, Json, Request
from sessiontui.provider.errors import ApiError, TooLongError
from sessiontui.provider.usage import read_usage

_FRAMING = 10  # tokens that a chat template may add to each block
_TEMPLATE = 128  # and once
_READING_SECONDS = 600.0


class TruncationGuard:
    """Ollama counts only by reading a prompt, which is slow. So it is asked only if the request could overflow."""

    def __init__(self, api: Connection[Any], window: int) -> None:
        self._api = api
        self._window = window
        self._sent: Counter[str] = Counter()  # the texts of the last request whose size is known
        self._sent_tokens = 0

    async def check(self, request: Request) -> None:
        texts = _texts(request)
        grown = self._sent_tokens + _most_tokens(list((Counter(texts) - self._sent).elements()))
        if min(grown, _most_tokens(texts)) + _TEMPLATE <= self._window:
            return
        tokens = await self._count(request["model"], texts) + _FRAMING * len(texts)
        if tokens + _TEMPLATE > self._window:
            message = f"Ollama would cut the request short to fit its window of {self._window} tokens."
            raise TooLongError(message, tokens, self._window)

    def note(self, request: Request, event: Json) -> None:
        if event["type"] == "message_delta" and (tokens := read_usage(event.get("usage") or {}).prompt):
            self._sent, self._sent_tokens = Counter(_texts(request)), tokens

    async def _count(self, model_id: str, texts: list[str]) -> int:
        """Or the window's size, if it is more than that."""
        body = {"model": model_id, "prompt": "\n".join(texts), "raw": True, "truncate": False, "stream": False}
        try:
            answer = await self._api.call("/api/generate", body | {"options": {"num_predict": 1}}, _READING_SECONDS)
        except ApiError as error:
            if "exceeds the context length" in str(error):
                return self._window
            raise
        return int(answer.get("prompt_eval_count") or 0)


def _texts(request: Request) -> list[str]:
    contents = [request.get("system"), *(message["content"] for message in request["messages"])]
    texts = [json.dumps(tool, ensure_ascii=False) for tool in request.get("tools", [])]
    blocks = [block for content in contents for block in as_blocks(content)]
    return texts + [block_text(block) for block in blocks]


def _most_tokens(texts: list[str]) -> int:
    """No token is shorter than a byte."""
    return sum(len(text.encode(errors="replace")) + _FRAMING for text in texts)
