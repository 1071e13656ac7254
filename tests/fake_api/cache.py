"""The prompt cache: its marks, its entries and the diagnosis of a miss."""

from dataclasses import dataclass
from itertools import pairwise

from .errors import Refusal
from .models import Model
from .prompt import THINKING, Item, chain, digest, nested, prompt_tokens, running_totals

SECONDS = {"5m": 300, "1h": 3600}
MAX_MARKS = 4
LOOKBACK = 20


@dataclass
class _Entry:
    ttl: str
    touched: float


@dataclass
class _Fingerprint:
    """What a later request is compared with; `parts` are keyed by miss reason, in order of blame."""

    parts: dict[str, bytes]
    length: int
    last_key: bytes
    tokens: int


def find_marks(body: dict, items: list[Item]) -> list[tuple[int, str]]:
    """Item index and TTL of each mark, in order. Refuses a set of marks that the API would."""
    marks = [
        (index, block["cache_control"].get("ttl", "5m"))
        for index, item in enumerate(items)
        for _, block in nested(item.path, item.block)
        if block.get("cache_control")
    ]
    if body.get("cache_control"):
        last = max((i for i, item in enumerate(items) if item.type not in THINKING), default=0)
        ttl = body["cache_control"].get("ttl", "5m")
        if marks and marks[-1][0] == last and marks[-1][1] != ttl:
            raise Refusal("cache_control: the top-level ttl differs from that of the last block")
        marks.append((last, ttl))
    if len(marks) > MAX_MARKS:
        raise Refusal(f"A maximum of 4 blocks with cache_control may be provided. Found {len(marks)}.")
    for (_, earlier), (index, later) in pairwise(marks):
        if (earlier, later) == ("5m", "1h"):
            raise Refusal(
                f"{items[index].path}.cache_control.ttl: a ttl='1h' cache_control block must not come "
                "after a ttl='5m' cache_control block."
            )
    return marks


def _settings(body: dict, model: Model) -> dict[str, bytes]:
    """For each section, a digest of the parameters whose change invalidates it."""
    output, thinking = body.get("output_config", {}), body.get("thinking", {})
    system = [body.get("speed") or "standard", output.get("format")]
    messages = [
        thinking.get("type", model.default_thinking),
        thinking.get("budget_tokens"),
        output.get("effort") or model.default_effort,
        body.get("tool_choice", {"type": "auto"}),
    ]
    return {"tools": b"", "system": digest(system), "messages": digest([system, messages])}


def _keys(body: dict, items: list[Item], model: Model) -> list[bytes]:
    settings, key, keys = _settings(body, model), digest(model.id), []
    for item in items:
        key = chain(key, settings[item.section] + item.digest)
        keys.append(key)
    return keys


def _reach(items: list[Item], mark: int) -> range:
    """The items that a lookup from `mark` tries, nearest first."""
    index, positions = mark, 1
    while index > 0:
        kind = items[index].type
        if kind not in ("tool_use", "tool_result") or items[index - 1].type != kind:
            positions += 1
        if positions > LOOKBACK:
            break
        index -= 1
    return range(mark, index - 1, -1)


class PromptCache:
    def __init__(self) -> None:
        self._entries: dict[bytes, _Entry] = {}
        self._fingerprints: dict[str, _Fingerprint] = {}

    def serve(
        self, message_id: str, body: dict, items: list[Item], model: Model, now: float, mode: str
    ) -> tuple[dict, dict | None]:
        """Read and write for a request that started at `now`; gives its input usage and diagnostics."""
        if mode not in ("normal", "5m-only", "off"):
            raise ValueError(f"unknown cache_mode {mode!r}")
        keys, totals = _keys(body, items, model), running_totals(items)
        marks = [
            (index, "5m" if mode == "5m-only" else ttl)
            for index, ttl in find_marks(body, items)
            if mode != "off" and totals[index] >= model.min_cacheable
        ]
        reachable = (index for mark, _ in marks for index in _reach(items, mark))
        hit = max((index for index in reachable if self._live(keys[index], now)), default=-1)
        read = cached = totals[hit] if hit >= 0 else 0
        if hit >= 0:
            self._entries[keys[hit]].touched = now
        written = {"5m": 0, "1h": 0}
        for index, ttl in marks:
            if index > hit:
                written[ttl] += totals[index] - cached
                cached = totals[index]
            if self._live(keys[index], now):
                self._entries[keys[index]].touched = now  # An entry keeps the TTL that was paid for.
            else:
                unpaid = index < hit and self._entries[keys[hit]].ttl == "5m"
                self._entries[keys[index]] = _Entry("5m" if unpaid else ttl, now)
        usage = {
            "input_tokens": prompt_tokens(items) - cached,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": n for ttl, n in written.items()},
        }
        if body.get("diagnostics") is None:
            return usage, None
        parts = {
            "model_changed": digest(model.id),
            "tools_changed": b"".join(item.digest for item in items if item.section == "tools"),
            "system_changed": b"".join(item.digest for item in items if item.section == "system"),
            "unavailable": _settings(body, model)["messages"],
        }
        self._fingerprints[message_id] = _Fingerprint(parts, len(keys), keys[-1], totals[-1])
        reason = self._miss_reason(body["diagnostics"].get("previous_message_id"), parts, keys, read)
        return usage, reason and {"cache_miss_reason": reason}

    def _live(self, key: bytes, now: float) -> bool:
        entry = self._entries.get(key)
        return entry is not None and now - entry.touched < SECONDS[entry.ttl]

    def _miss_reason(self, previous_id: str | None, parts: dict, keys: list[bytes], read: int) -> dict | None:
        if previous_id is None:
            return None
        previous = self._fingerprints.get(previous_id)
        if previous is None:
            return {"type": "previous_message_not_found"}
        if keys[previous.length - 1 : previous.length] == [previous.last_key]:
            return None
        reason = next((name for name in parts if parts[name] != previous.parts[name]), "messages_changed")
        if reason == "unavailable":
            return {"type": reason}
        return {"type": reason, "cache_missed_input_tokens": max(0, previous.tokens - read)}
