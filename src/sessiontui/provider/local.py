"""Connections to servers other than Anthropic's, and finding those that run on this computer."""

import asyncio
import os
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from sessiontui.journal.events import Model
from sessiontui.provider.connection import Connection, Json, Request, anthropic_client
from sessiontui.provider.errors import ApiError, TooLongError
from sessiontui.provider.runtimes import LmStudio, Ollama, OtherServer, Runtime, identify
from sessiontui.provider.truncation import TruncationGuard

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

USUAL_ADDRESSES = ("http://127.0.0.1:11434", "http://127.0.0.1:1234", "http://127.0.0.1:8080")
_NO_KEY = "none"  # the SDK insists on one, and looks for a real one unless it is given one
_SEARCH_SECONDS = 3


class LocalServer(NamedTuple):
    name: str
    url: str
    models: list[str]  # loaded ones first


class Compatible(Connection["AsyncAnthropic"]):
    """What ANTHROPIC_BASE_URL names: a gateway to Claude, or a local server."""

    def __init__(self, client: "AsyncAnthropic", credentials: str) -> None:
        super().__init__(client, credentials)
        self._runtime: Runtime | None = None
        self._guards: dict[str, TruncationGuard] = {}  # by model

    async def describe(self, model_id: str) -> Model | None:
        if model := await super().describe(model_id):
            return model
        runtime = await self._identify()
        if not (runtime and (chosen := runtime.choose(model_id))):
            return None
        model = await runtime.load(chosen)
        if isinstance(runtime, Ollama):
            self._guards[model.id] = TruncationGuard(self, model.window)
        return model

    async def model_ids(self) -> list[str]:
        return await super().model_ids() or (runtime.model_ids if (runtime := await self._identify()) else [])

    async def events(self, request: Request) -> AsyncGenerator[Json, None]:
        if guard := self._guards.get(request["model"]):
            await guard.check(request)
        is_blank = isinstance(self._runtime, LmStudio)  # a reply that read and wrote nothing is how it may overflow
        async with aclosing(super().events(request)) as events:
            async for event in events:
                if guard:
                    guard.note(request, event)
                if is_blank:
                    usage = event.get("message", event).get("usage") or {}
                    is_blank = not (usage.get("input_tokens") or event["type"] == "content_block_delta")
                if is_blank and event["type"] == "message_delta":
                    raise TooLongError("LM Studio read none of the request, as when it is too long.", None, None)
                yield event

    async def _identify(self) -> Runtime | None:
        self._runtime = await self._recognise()
        if self._runtime:
            self.is_local, self.lacks_tools = True, ("web_search", "web_fetch")
            if not self._runtime.models:
                raise ApiError(f"{self._runtime.name} at {self.host} has no chat model yet. Add one there first.")
        return self._runtime

    async def _recognise(self) -> Runtime | None:
        return await identify(self)


class Local(Compatible):
    """A server that is sent none of the user's credentials."""

    is_local = True

    def __init__(self, address: str, key: str = _NO_KEY) -> None:
        import anthropic
        import httpx2

        url = server_url(address)
        lines = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")  # the SDK adds these, and they hold keys
        headers = {line.partition(":")[0].strip(): anthropic.omit for line in lines if ":" in line}
        client = anthropic_client(
            base_url=url,
            api_key=key,
            default_headers=headers | {"Authorization": f"Bearer {key}"},
            http_client=httpx2.AsyncClient(trust_env=url.startswith("https:")),  # a proxy cannot reach loopback
        )
        super().__init__(client, "no key")
        self.advice = {
            401: "base_url is sent no key. For a server that needs one, set ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY.",
            404: "Check the model's name (/model), base_url, and that the server has the Messages API.",
        }

    async def _recognise(self) -> Runtime:
        try:
            return await identify(self) or await OtherServer.recognise(self)
        except ApiError as error:
            if error.status:
                raise
            raise ApiError(f"No server answers at {self.host}. Start it, or change base_url in config.toml.") from None


def server_url(address: str) -> str:
    """As people write it: perhaps with no scheme, or with the /v1 that other clients want."""
    url = f"{'' if '://' in address else 'http://'}{address.strip()}".rstrip("/").removesuffix("/v1")
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url:
            return url
    except ValueError:
        pass
    raise ApiError(f"{address!r} is not a server's address. One looks like {USUAL_ADDRESSES[0]}.")


async def find_servers(addresses: Iterable[str] = USUAL_ADDRESSES) -> list[LocalServer]:
    """Those that answer as llama-server, Ollama or LM Studio. No model is loaded."""
    return [server for server in await asyncio.gather(*map(_server_at, addresses)) if server]


async def _server_at(address: str) -> LocalServer | None:
    connection = await asyncio.to_thread(Local, address)
    try:
        runtime = await asyncio.wait_for(identify(connection), _SEARCH_SECONDS)
    except (ApiError, TimeoutError):
        return None
    finally:
        await connection.client.close()
    return LocalServer(runtime.name, server_url(address), runtime.model_ids) if runtime else None
