"""What a test can tell the fake to answer."""

from collections.abc import Callable
from dataclasses import dataclass

# Carries a thinking block's size from the script to the signer; never sent.
HIDDEN_TOKENS = "_tokens"


def text(s: str) -> dict:
    return {"type": "text", "text": s}


def thinking(s: str = "", tokens: int | None = None) -> dict:
    """A thinking block that occupies `tokens` in later prompts, whatever its visible text."""
    return {"type": "thinking", "thinking": s, HIDDEN_TOKENS: tokens}


def redacted_thinking() -> dict:
    return {"type": "redacted_thinking", HIDDEN_TOKENS: 40}


def tool_use(name: str, /, **input: object) -> dict:
    """A tool call; it gets a new id each time it is served."""
    return {"type": "tool_use", "name": name, "input": input}


class Reply:
    """An assistant message, and how to deliver it.

    `chunk` is characters per delta and `delay` is real seconds between events. The `*_after` options
    count SSE events, pings aside: message_start is 1, the first block's start 2, its first delta 3.
    Unstreamed, they act before the response: a hold, a 529, or (cut and drop) a broken connection.
    """

    def __init__(
        self,
        *blocks: str | dict,
        stop_reason: str | None = None,
        chunk: int = 24,
        delay: float = 0.0,
        cut_after: int | None = None,
        drop_after: int | None = None,
        error_after: int | None = None,
        hold_after: int | None = None,
        output_tokens: int | None = None,
    ) -> None:
        self.blocks = [text(block) if isinstance(block, str) else block for block in blocks]
        calls_tools = any(block["type"] == "tool_use" for block in self.blocks)
        self.stop_reason = stop_reason or ("tool_use" if calls_tools else "end_turn")
        self.chunk = chunk
        self.delay = delay
        self.cut_after = cut_after
        self.drop_after = drop_after
        self.error_after = error_after
        self.hold_after = hold_after
        self.output_tokens = output_tokens


@dataclass
class Failure:
    """An HTTP error; `type` defaults to the one that goes with the status."""

    status: int
    message: str = "Scripted failure"
    type: str | None = None
    retry_after: float | str | None = None


@dataclass
class RawStream:
    """A recorded SSE body, replayed as is."""

    body: bytes


Answer = str | Reply | Failure | RawStream | Callable[[dict], "Answer"]
