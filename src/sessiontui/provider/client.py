"""The way to the model: whichever server the settings and the environment choose, connected on first use."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

from sessiontui.config import Config
from sessiontui.journal.events import Model
from sessiontui.loading import without_collections
from sessiontui.provider import embedded, keys
from sessiontui.provider.clouds import Bedrock, Vertex
from sessiontui.provider.connection import Connection, Json, anthropic_client, custom_url
from sessiontui.provider.connection import Request as Request
from sessiontui.provider.errors import API_ADVICE, HOW_TO_CONNECT, STAYING_LOCAL, ApiError, NoCredentialsError
from sessiontui.provider.local import Compatible, Local
from sessiontui.provider.models import assumed_model


class Provider:
    def __init__(self, config: Config, on_saved_key: Callable[[str], None] = lambda key: None) -> None:
        """`on_saved_key` hears of a key from the keyring before it is used, so that it can be masked."""
        self.is_embedded_only = False  # then nothing goes to another server, even while none is embedded
        self._config = config
        self._on_saved_key = on_saved_key
        self._embedded: embedded.Embedded | None = None
        self._connecting: asyncio.Future[Connection[Any]] | None = None
        self._opened: list[Connection[Any]] = []  # also earlier ones, on which a reply may still be arriving
        self._served: list[embedded.Embedded] = []

    def configure(self, config: Config) -> None:
        """If the settings name another server, the next request goes there."""
        before, self._config = self._config, config
        if (config.provider, config.base_url) != (before.provider, before.base_url) and not self._embedded:
            self._connecting = None

    async def reset(self) -> None:
        """Look for credentials again, as after a key was saved or deleted. An embedded model stays."""
        self._connecting = None

    async def serve_embedded(self, path: Path | None, progress: embedded.Progress) -> None:
        """Use a GGUF file, or the default model, from now on. A failure or a cancellation changes nothing."""
        started = await embedded.start(path, self._config.window, progress)
        self.stop_embedded()
        self._embedded = started
        self._served.append(started)

    def stop_embedded(self) -> None:
        """Go back to the server that the settings name."""
        if self._embedded:
            self._embedded.stop()
        self._embedded = self._connecting = None

    async def connect(self) -> Connection[Any]:
        """Raises `NoCredentialsError` if nothing is set up, and `ApiError` if a cloud's set-up lacks something."""
        if self._connecting is None or (self._connecting.done() and self._connecting.exception()):
            self._connecting = asyncio.ensure_future(asyncio.to_thread(self._open))
        return await asyncio.shield(self._connecting)

    async def close(self) -> None:
        self.stop_embedded()
        while self._opened:
            await self._opened.pop().client.close()
        while self._served:
            await self._served.pop().process.wait()

    async def events(self, request: Request, *, only_locally: bool = False) -> AsyncGenerator[Json, None]:
        async with aclosing((await self._for_history(only_locally)).events(request)) as events:
            async for event in events:
                yield event

    async def count_tokens(self, request: Request, *, only_locally: bool = False) -> int | None:
        """The server's count, or None where it offers none."""
        try:
            return await (await self._for_history(only_locally)).count_tokens(request)
        except ApiError:
            return None

    async def describe(self, model_id: str) -> Model | None:
        """What the server says of a model, or None if it does not say. A local server loads it, or its stand-in."""
        return await (await self.connect()).describe(model_id)

    async def model_ids(self) -> list[str]:
        return await (await self.connect()).model_ids()

    async def find(self, name: str) -> Model | None:
        """By its id, or by a part of it such as "opus". None if the server says nothing of its models."""
        if (model := await self.describe(name)) or not (offered := await self.model_ids()):
            return model
        match = next((found for found in (f"claude-{name}", *offered) if found in offered and name in found), None)
        if match is None:
            raise ApiError(f"The server has no model {name}. /model chooses from: {', '.join(offered)}.")
        return await self.describe(match) or assumed_model(match)

    async def _for_history(self, only_locally: bool) -> Connection[Any]:
        connection = await self.connect()
        if only_locally and not connection.is_local:
            raise ApiError(f"This session ran on a local model. {STAYING_LOCAL}")
        return connection

    def _open(self) -> Connection[Any]:
        with without_collections():  # it imports the SDK
            connection = self._choose()
        self._opened.append(connection)
        return connection

    def _choose(self) -> Connection[Any]:
        config = self._config
        if served := self._embedded:
            return Local(served.url, served.key)
        if self.is_embedded_only:
            raise ApiError("The model of --local is not running.")
        if config.provider != "anthropic":
            return Bedrock() if config.provider == "bedrock" else Vertex()
        if config.base_url and not custom_url():
            return Local(config.base_url)
        try:
            return self._with_credentials()
        except NoCredentialsError:
            if config.base_url:
                return Local(config.base_url)
            raise

    def _with_credentials(self) -> Connection[Any]:
        kind = Compatible if custom_url() else Connection
        client = anthropic_client()
        if client.api_key or client.auth_token or client.credentials:
            return kind(client, "credentials from the environment")
        try:
            key = keys.saved_key()
        except keys.NoKeyringError:
            key = None
        except keys.KeyringError as error:
            raise NoCredentialsError(f"{HOW_TO_CONNECT} {error}") from None
        if not key:
            raise NoCredentialsError(HOW_TO_CONNECT)
        self._on_saved_key(key)
        connection = kind(anthropic_client(api_key=key), "the saved key")
        connection.advice = API_ADVICE | {401: "The saved key no longer works. Save another, or set ANTHROPIC_API_KEY."}
        return connection
