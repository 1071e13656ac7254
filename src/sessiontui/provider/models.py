"""What a model can do: from its server where that answers, else from its name."""

import re
from typing import Any, get_args

from msgspec.structs import replace

from sessiontui.config import Effort
from sessiontui.journal.events import Model

EFFORTS: tuple[str, ...] = get_args(Effort)
_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?")


def generation(model_id: str) -> tuple[int, int]:
    """(5, 6) for claude-sonnet-5-6, and (0, 0) for a model that is not Claude."""
    match = _VERSION.search(model_id)
    return (int(match[1]), int(match[2] or 0)) if match else (0, 0)


def assumed_model(model_id: str) -> Model:
    version = generation(model_id)
    if version >= (4, 6):
        efforts = tuple(effort for effort in EFFORTS if effort != "xhigh" or version >= (4, 7))
        return Model(model_id, 1_000_000, 128_000, "adaptive", efforts)
    if version >= (4, 0):
        return Model(model_id, 200_000, 32_000, "budget")
    return Model(model_id, 200_000 if version[0] else 32_000, 8000)


def from_models_api(model_id: str, info: dict[str, Any]) -> Model:
    model = assumed_model(model_id)
    model = replace(
        model,
        window=info.get("max_input_tokens") or model.window,
        max_output=info.get("max_tokens") or model.max_output,
    )
    if not (abilities := info.get("capabilities")):
        return model

    def supports(*path: str) -> bool:
        node = abilities
        for name in path:
            node = node.get(name) or {}
        return bool(node.get("supported"))

    by_budget = "budget" if supports("thinking", "types", "enabled") else "none"
    return replace(
        model,
        thinking="adaptive" if supports("thinking", "types", "adaptive") else by_budget,
        efforts=tuple(effort for effort in EFFORTS if supports("effort", effort)),
        sees_images=supports("image_input"),
    )
