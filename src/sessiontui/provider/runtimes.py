"""llama-server, Ollama and LM Studio: each has its own way to list models and to give the window in use."""

import asyncio
from dataclasses import dataclass
from typing import Any, ClassVar, Self
from urllib.parse import quote

from sessiontui.journal.events import Model
from sessiontui.provider.connection import Connection, Json
from sessiontui.provider.models import generation

_LOAD_SECONDS = 300.0
_CAUTIOUS_WINDOW = 4096  # the smallest default among these servers


@dataclass
class Runtime:
    name: ClassVar[str]
    api: Connection[Any]
    models: dict[str, Json]  # the server's own record of each, by id
    loaded: list[str]

    @classmethod
    async def recognise(cls, api: Connection[Any]) -> Self | None:
        """By the body of an answer, since LM Studio answers 200 on any path."""
        raise NotImplementedError

    async def load(self, model_id: str) -> Model:
        raise NotImplementedError

    @property
    def model_ids(self) -> list[str]:
        """Loaded ones first."""
        return sorted(self.models, key=lambda name: name not in self.loaded)

    def choose(self, wanted: str) -> str | None:
        """In place of a Claude model, which is only the default setting, the obvious one if there is one."""
        for name in self.models:
            if name.lower() in (wanted.lower(), f"{wanted.lower()}:latest"):
                return name
        return self.model_ids[0] if generation(wanted)[0] and (self.loaded or len(self.models) == 1) else None


class LlamaServer(Runtime):
    name = "llama-server"

    @classmethod
    async def recognise(cls, api: Connection[Any]) -> Self | None:
        props = await api.look_up("/props")
        if props.get("role") == "router":
            models = _by("id", (await api.call("/v1/models")).get("data"))
            loaded = [name for name, info in models.items() if _at(info, "status", "value") == "loaded"]
            return cls(api, {name: {} for name in models}, loaded)
        if not _at(props, "default_generation_settings", "n_ctx"):
            return None
        alias = props.get("model_alias") or "local"
        return cls(api, {alias: props}, [alias])

    def choose(self, wanted: str) -> str | None:
        serves_one = any(self.models.values())  # under any name
        return self.loaded[0] if serves_one else super().choose(wanted)

    async def load(self, model_id: str) -> Model:
        props = self.models[model_id] or await self.api.call(f"/props?model={quote(model_id)}", None, _LOAD_SECONDS)
        return _local_model(
            model_id,
            _at(props, "default_generation_settings", "n_ctx"),
            images=_at(props, "modalities", "vision"),
            tools=_at(props, "chat_template_caps", "supports_tools") is not False,  # older builds do not say
        )


class Ollama(Runtime):
    name = "Ollama"

    @classmethod
    async def recognise(cls, api: Connection[Any]) -> Self | None:
        if "models" not in (running := await api.look_up("/api/ps")):
            return None
        names = _by("name", (await api.call("/api/tags")).get("models"))
        shown = await asyncio.gather(*(api.look_up("/api/show", {"model": name}) for name in names))
        models = {
            name: info
            for name, info in zip(names, shown, strict=True)
            if "completion" in info.get("capabilities", ["completion"])  # not those that only embed
        }
        return cls(api, models, [name for name in _by("name", running["models"]) if name in models])

    async def load(self, model_id: str) -> Model:
        # Also if it is loaded: another client may have asked for a window that our requests will not get.
        await self.api.call("/api/generate", {"model": model_id, "stream": False}, _LOAD_SECONDS)
        running = _by("name", (await self.api.call("/api/ps")).get("models"))
        abilities = self.models[model_id].get("capabilities", [])
        window = _at(running, model_id, "context_length")
        return _local_model(model_id, window, images="vision" in abilities, tools="tools" in abilities)


class LmStudio(Runtime):
    name = "LM Studio"

    @classmethod
    async def recognise(cls, api: Connection[Any]) -> Self | None:
        if "models" not in (listed := await api.look_up("/api/v1/models")):
            return None
        models: dict[str, Json] = {}
        for key, info in _by("key", listed["models"]).items():
            if info.get("type") == "llm":  # requests name a loaded instance, or a model to load
                instances = _by("id", info.get("loaded_instances")) or {key: {}}
                models |= {name: info | {"instance": instance} for name, instance in instances.items()}
        return cls(api, models, [name for name, info in models.items() if info["instance"]])

    async def load(self, model_id: str) -> Model:
        info = self.models[model_id]
        settings = _at(info, "instance", "config")
        if not settings:
            body = {"model": model_id, "echo_load_config": True}
            settings = (await self.api.call("/api/v1/models/load", body, _LOAD_SECONDS)).get("load_config")
        return _local_model(
            model_id,
            _at(settings, "context_length"),
            images=_at(info, "capabilities", "vision"),
            tools=_at(info, "capabilities", "trained_for_tool_use"),
        )


class OtherServer(Runtime):
    """Any server with OpenAI's list of models. That may be a paid gateway, so `identify` never picks it."""

    name = "Local server"

    @classmethod
    async def recognise(cls, api: Connection[Any]) -> Self:
        return cls(api, _by("id", (await api.call("/v1/models")).get("data")), [])

    async def load(self, model_id: str) -> Model:
        return _local_model(model_id, self.models[model_id].get("max_model_len"), images=False, tools=True)


async def identify(api: Connection[Any]) -> Runtime | None:
    for kind in (LlamaServer, Ollama, LmStudio):
        if runtime := await kind.recognise(api):
            return runtime
    return None


def _local_model(model_id: str, window: object, *, images: object, tools: object) -> Model:
    size = window if isinstance(window, int) and window > 0 else _CAUTIOUS_WINDOW
    return Model(model_id, size, size, sees_images=bool(images), local=True, uses_tools=bool(tools))


def _by(key: str, records: object) -> dict[str, Json]:
    listed = records if isinstance(records, list) else []
    return {name: record for record in listed if isinstance(name := _at(record, key), str)}


def _at(node: Any, *path: str) -> Any:
    for name in path:
        node = node.get(name) if isinstance(node, dict) else None
    return node
