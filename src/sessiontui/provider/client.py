"""The only module that talks to the API. It imports the SDK, which takes a second, on first use."""

import asyncio
import gc
import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import msgspec

from sessiontui.journal.events import Model
from sessiontui.provider.errors import HOW_TO_CONNECT, ApiError, TransientError, classify
from sessiontui.provider.models import from_llama_server, from_models_api

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

Request = dict[str, Any]
_MESSAGES = "/v1/messages"
_COUNTED_FIELDS = ("system", "tools", "messages", "thinking")
_SIDE_CALL_SECONDS = 5.0


class Provider:
    def __init__(self) -> None:
        self._connecting: asyncio.Future[AsyncAnthropic] | None = None

    async def connect(self) -> "AsyncAnthropic":
        """The SDK's client. Raises `ApiError`, saying how to connect, if there are no credentials."""
        if self._connecting is None:
            self._connecting = asyncio.ensure_future(asyncio.to_thread(_make_client))
        client = await asyncio.shield(self._connecting)
        if not (client.api_key or client.auth_token or client.credentials):
            raise ApiError(HOW_TO_CONNECT)
        return client

    async def close(self) -> None:
        if self._connecting and self._connecting.done() and not self._connecting.exception():
            await self._connecting.result().close()

    async def events(self, request: Request) -> AsyncGenerator[dict[str, Any], None]:
        """A reply's stream events. A zero-token request cannot stream, so it yields its one message."""
        client = await self.connect()
        from anthropic import AsyncStream

        with _translating_errors(client):
            if request["max_tokens"] == 0:
                message = await client.post(_MESSAGES, content=msgspec.json.encode(request), cast_to=object)
                yield {"type": "message_start", "message": message}
                return
            # `messages.create` would copy the whole history in Python first, which takes longer than all else.
            body = msgspec.json.encode(request | {"stream": True})
            stream = await client.post(
                _MESSAGES, content=body, cast_to=object, stream=True, stream_cls=AsyncStream[object]
            )
            async with stream:
                async for event in stream.raw_events(stream.response):
                    if event.event == "error":
                        raise classify(200, event.json())
                    if event.data:
                        yield event.json()

    async def count_tokens(self, request: Request) -> int | None:
        """The server's count, or None where it offers none."""
        body = {name: request[name] for name in _COUNTED_FIELDS if name in request}
        try:
            client = await self.connect()
            with _translating_errors(client):
                counted = await client.messages.count_tokens(
                    model=request["model"], messages=[], extra_body=body, timeout=_SIDE_CALL_SECONDS
                )
        except ApiError:
            return None
        return getattr(counted, "input_tokens", None)

    async def describe(self, model_id: str) -> Model | None:
        """What the server says of a model, or None if it does not say."""
        if (info := await self._get(f"/v1/models/{quote(model_id, safe='')}")).get("type") == "model":
            return from_models_api(model_id, info)
        return from_llama_server(model_id, await self._get("/props"))

    async def model_ids(self) -> list[str]:
        """Newest first. Other servers' lists are not in this format, and may be incomplete."""
        listed = (await self._get("/v1/models?limit=100")).get("data") or []
        return [info["id"] for info in listed if info.get("type") == "model"]

    async def _get(self, path: str) -> dict[str, Any]:
        client = await self.connect()
        try:
            with _translating_errors(client):
                answer = await client.get(path, cast_to=object, options={"timeout": _SIDE_CALL_SECONDS})
        except ApiError:
            return {}
        return answer if isinstance(answer, dict) else {}


def _make_client() -> "AsyncAnthropic":
    gc.disable()  # collections during this import would stall typing
    try:
        import anthropic
        import httpx2

        try:
            # Retries are the app's own, so that waits are visible and Esc cancels them.
            client = anthropic.AsyncAnthropic(max_retries=0, timeout=httpx2.Timeout(300, connect=5))
        except (anthropic.AnthropicError, httpx2.InvalidURL) as error:
            raise ApiError(f"Cannot set up the API client: {error}") from None
        _ = client.messages  # imported lazily by the SDK
        return client
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _translating_errors(client: "AsyncAnthropic") -> Iterator[None]:
    import anthropic
    import httpx2

    try:
        yield
    except anthropic.APIStatusError as error:
        raise classify(error.status_code, error.body, error.response.headers.get("retry-after", "")) from None
    except (anthropic.APIConnectionError, httpx2.TransportError):
        raise TransientError(f"The connection to {client.base_url.netloc.decode()} failed.") from None
    except (anthropic.AnthropicError, json.JSONDecodeError, UnicodeEncodeError) as error:
        raise ApiError(f"The request failed ({type(error).__name__}). Check the key and base URL.") from None
