"""One server that speaks the Messages API, through the SDK, which takes a second to import and so loads late."""

import asyncio
import json
import os
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from urllib.parse import quote

import msgspec

from sessiontui.journal.events import Model
from sessiontui.provider.errors import API_ADVICE, ApiError, TransientError, classify
from sessiontui.provider.models import from_models_api

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic, AsyncAnthropicBedrock, AsyncAnthropicVertex, AsyncStream

Request = dict[str, Any]
Json = dict[str, Any]
Client = TypeVar("Client", bound="AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex")

_MESSAGES = "/v1/messages"
_COUNTED_FIELDS = ("system", "tools", "messages", "thinking")
_SIDE_CALL_SECONDS = 5.0
_GATHERING = 0.09  # seconds for which prose piles up in the socket: waking for each piece costs more than reading it
_CAUGHT_UP = 0.002  # a wait this long means that nothing had piled up


class Connection(Generic[Client]):
    """Anthropic's own API. Other servers override what they do differently."""

    advice: Mapping[int, str] = API_ADVICE
    is_local = False
    lacks_tools: tuple[str, ...] = ()  # how the types of the server tools that it cannot run begin

    def __init__(self, client: Client, credentials: str) -> None:
        self.client = client
        self.credentials = credentials  # where they come from, in words

    @property
    def host(self) -> str:
        return self.client.base_url.netloc.decode()

    async def events(self, request: Request) -> AsyncGenerator[Json, None]:
        """A reply's stream events. A zero-token request cannot stream, so it yields its one message."""
        from anthropic import AsyncStream

        with self._translating_errors():
            if request["max_tokens"] == 0:
                message = await self.client.post(_MESSAGES, cast_to=object, **self._payload(self._adapted(request)))
                yield {"type": "message_start", "message": message}
                return
            payload = self._payload(self._adapted(request) | {"stream": True})
            stream = await self.client.post(
                _MESSAGES, cast_to=object, stream=True, stream_cls=AsyncStream[object], **payload
            )
            async with stream, aclosing(self._read(stream)) as events:
                async for event in events:
                    yield event

    async def count_tokens(self, request: Request) -> int | None:
        request = self._adapted(request)
        body = {name: request[name] for name in _COUNTED_FIELDS if name in request}
        with self._translating_errors():
            counted = await self.client.messages.count_tokens(
                model=request["model"], messages=[], extra_body=body, timeout=_SIDE_CALL_SECONDS
            )
        return getattr(counted, "input_tokens", None)

    async def describe(self, model_id: str) -> Model | None:
        info = await self.look_up(f"/v1/models/{quote(model_id, safe='')}")
        return from_models_api(model_id, info) if info.get("type") == "model" else None

    async def model_ids(self) -> list[str]:
        """Newest first. Gateways' lists are not in this format, and may be incomplete."""
        listed = (await self.look_up("/v1/models?limit=100")).get("data") or []
        return [info["id"] for info in listed if info.get("type") == "model"]

    async def check(self, model_id: str) -> None:
        """Raises unless the server answers and takes the credentials. It costs nothing."""
        try:
            if "data" in await self.call("/v1/models?limit=1"):
                return
        except ApiError as error:
            if error.status != 404:
                raise
        if await self._count_greeting(model_id) is None:
            raise ApiError(f"{self.host} answers, but not as the Messages API does.")

    async def call(self, path: str, body: Json | None = None, seconds: float = _SIDE_CALL_SECONDS) -> Json:
        """A POST if there is a body. An answer that is not a JSON object counts as empty."""
        with self._translating_errors():
            if body is None:
                answer = await self.client.get(path, cast_to=object, options={"timeout": seconds})
            else:
                answer = await self.client.post(path, body=body, cast_to=object, options={"timeout": seconds})
        return answer if isinstance(answer, dict) else {}

    async def look_up(self, path: str, body: Json | None = None) -> Json:
        """Empty where the server does not say."""
        try:
            return await self.call(path, body)
        except ApiError:
            return {}

    async def _count_greeting(self, model_id: str) -> int | None:
        return await self.count_tokens({"model": model_id, "messages": [{"role": "user", "content": "Hello"}]})

    def _adapted(self, request: Request) -> Request:
        """Without what this server would refuse."""
        if not self.lacks_tools or "tools" not in request:
            return request
        tools = [tool for tool in request["tools"] if not tool.get("type", "").startswith(self.lacks_tools)]
        return without(request, "tools") | ({"tools": tools} if tools else {})

    def _payload(self, request: Request) -> dict[str, Any]:
        # `messages.create` would copy the whole history in Python first, which takes longer than all else.
        return {"content": msgspec.json.encode(request)}

    async def _read(self, stream: "AsyncStream[object]") -> AsyncGenerator[Json, None]:
        response = stream.response
        if "json" in response.headers.get("content-type", ""):  # LM Studio gives errors the status 200
            raise classify(200, json.loads(await response.aread()))
        asked_at = time.monotonic()
        async for event in stream.raw_events(response):
            has_waited = time.monotonic() - asked_at > _CAUGHT_UP
            if event.data:
                data = event.json()
                if event.event == "error" or "error" in data:
                    raise classify(200, data)
                yield data
                if has_waited and data.get("delta", {}).get("type") in ("text_delta", "thinking_delta"):
                    await asyncio.sleep(_GATHERING)
            asked_at = time.monotonic()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        import anthropic
        import httpx2

        try:
            yield
        except anthropic.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after", "")
            raise classify(error.status_code, error.body, retry_after, self.advice) from None
        except (anthropic.APIConnectionError, httpx2.TransportError):
            raise TransientError(f"The connection to {self.host} failed.") from None
        except (anthropic.AnthropicError, json.JSONDecodeError, UnicodeEncodeError) as error:
            raise ApiError(f"The request failed ({type(error).__name__}). Check the key and base URL.") from None


def without(request: Request, field: str) -> Request:
    return {name: value for name, value in request.items() if name != field}


def client_options() -> dict[str, Any]:
    """Retries are the app's own, so that waits are visible and Esc cancels them."""
    import httpx2

    return {"max_retries": 0, "timeout": httpx2.Timeout(300, connect=5)}


def anthropic_client(**options: Any) -> "AsyncAnthropic":
    import anthropic
    import httpx2

    try:
        client = anthropic.AsyncAnthropic(**client_options(), **options)
    except (anthropic.AnthropicError, httpx2.InvalidURL) as error:
        raise ApiError(f"Cannot set up the API client: {error}") from None
    _ = client.messages  # imported lazily by the SDK
    return client


def custom_url() -> str | None:
    return os.environ.get("ANTHROPIC_BASE_URL")
