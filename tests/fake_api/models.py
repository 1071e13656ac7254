"""The model catalogue and its Models API shape."""

from dataclasses import dataclass

EFFORTS = ("low", "medium", "high", "xhigh", "max")
THINKING_TYPES = ("adaptive", "between_tools", "disabled", "enabled")
ALIASES = {"claude-haiku-4-5-20251001": "claude-haiku-4-5", "claude-opus-4-5-20251101": "claude-opus-4-5"}


@dataclass
class Model:
    id: str
    window: int = 1_000_000
    max_output: int = 128_000
    min_cacheable: int = 512
    tool_preamble: int = 286
    thinking_types: tuple[str, ...] = ("adaptive",)
    default_thinking: str = "adaptive"
    efforts: tuple[str, ...] = EFFORTS
    default_effort: str = "high"
    prefill: bool = False
    forced_tools: bool = False
    system_messages: bool = True
    image_input: bool = True
    image_edge: int = 2576
    image_tokens: int = 4784
    retires_at: str | None = None

    def info(self) -> dict:
        """This model as the Models API reports it."""
        yes, no = {"supported": True}, {"supported": False}
        efforts = {level: {"supported": level in self.efforts} for level in EFFORTS}
        types = {kind: {"supported": kind in self.thinking_types} for kind in THINKING_TYPES}
        family, _, version = self.id.removeprefix("claude-").partition("-")
        return {
            "type": "model",
            "id": self.id,
            "display_name": f"Claude {family.title()} {version.replace('-', '.')}".strip(),
            "created_at": "2026-01-01T00:00:00Z",
            "lifecycle": "deprecated" if self.retires_at else "active",
            "retires_at": self.retires_at,
            "max_input_tokens": self.window,
            "max_tokens": self.max_output,
            "capabilities": {
                **dict.fromkeys(("batch", "citations", "pdf_input", "structured_outputs"), yes),
                **dict.fromkeys(("async_tools", "code_execution", "context_management"), no),
                "server_tools": {**no, "code_execution": no, "web_search": no},
                "image_input": {"supported": self.image_input},
                "effort": {"supported": bool(self.efforts), **efforts},
                "thinking": {"supported": bool(self.thinking_types), "types": types},
            },
        }


def catalogue() -> dict[str, Model]:
    """Fresh copies of every current model, newest first."""
    v5 = {"thinking_types": ("adaptive", "disabled"), "forced_tools": True}
    v48 = v5 | {"default_thinking": "disabled"}
    v47 = v48 | {"system_messages": False}
    v46 = v47 | {
        "thinking_types": ("adaptive", "enabled", "disabled"),
        "efforts": ("low", "medium", "high", "max"),
        "tool_preamble": 497,
        "image_edge": 1568,
        "image_tokens": 1568,
    }
    v45 = v46 | {
        "thinking_types": ("enabled", "disabled"),
        "window": 200_000,
        "min_cacheable": 4096,
        "tool_preamble": 496,
        "prefill": True,
    }
    traits = {
        "opus-5-6": {"default_effort": "medium"},
        "sonnet-5-6": {"default_effort": "medium"},
        "fable-5-2": {},
        "mythos-5-2": {},
        "haiku-5-5": {"default_effort": "medium", "thinking_types": ("adaptive", "disabled")},
        "opus-5-5": {"default_effort": "medium"},
        "sonnet-5-5": {"thinking_types": ("adaptive", "between_tools")},
        "fable-5-1": {},
        "mythos-5-1": {},
        "fable-5": {"forced_tools": True},
        "mythos-5": {"forced_tools": True},
        "opus-5": v5,
        "sonnet-5": v5 | {"min_cacheable": 1024, "tool_preamble": 354, "system_messages": False},
        "opus-4-8": v48 | {"min_cacheable": 1024, "tool_preamble": 290},
        "opus-4-7": v47 | {"min_cacheable": 2048, "tool_preamble": 675},
        "opus-4-6": v46 | {"min_cacheable": 4096},
        "sonnet-4-6": v46 | {"min_cacheable": 1024},
        "haiku-4-5": v45 | {"max_output": 64_000, "efforts": ()},
        "opus-4-5": v45 | {"efforts": ("low", "medium", "high"), "retires_at": "2027-01-22T00:00:00Z"},
    }
    return {f"claude-{name}": Model(f"claude-{name}", **fields) for name, fields in traits.items()}
