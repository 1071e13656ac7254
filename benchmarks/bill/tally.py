"""What one replay cost, and the evidence that it was a fair one."""

from collections import Counter
from dataclasses import dataclass, field

from sessiontui.economy.prices import Prices
from sessiontui.journal.events import Usage


@dataclass
class Tally:
    dollars: Counter[str] = field(default_factory=Counter)  # by input, reads, writes and output
    requests: Counter[str] = field(default_factory=Counter)  # by step, summary and side
    written: Counter[str] = field(default_factory=Counter)  # cached tokens, by lifetime
    first_prompt: int = 0
    peak_prompt: int = 0
    misses: int = 0  # steps that read less than half of their prompt from the cache
    printed: int = 0  # characters of tool output
    delivered: int = 0  # of those, how many the client sent on
    seconds: float = 0

    @property
    def bill(self) -> float:
        return sum(self.dollars.values())

    def add(self, kind: str, model: str, reported: dict) -> None:
        short, long = (reported["cache_creation"][f"ephemeral_{ttl}_input_tokens"] for ttl in ("5m", "1h"))
        usage = Usage(
            reported["input_tokens"], reported["cache_read_input_tokens"], short, long, reported["output_tokens"]
        )
        cost = Prices({}).cost(model, usage)
        if cost is None:
            raise LookupError(f"{model} has no known price")
        self.dollars.update(input=cost.input, reads=cost.reads, writes=cost.writes, output=cost.output)
        self.requests[kind] += 1
        self.written.update({"5m": short, "1h": long})
        self.peak_prompt = max(self.peak_prompt, usage.prompt)
        if kind == "step":
            self.first_prompt = self.first_prompt or usage.prompt
            self.misses += usage.read < usage.prompt / 2
