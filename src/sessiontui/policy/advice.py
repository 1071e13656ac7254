"""What to do about a cache that is about to lapse, or has."""

import math
from dataclasses import dataclass
from typing import Literal

from sessiontui.compaction.plan import Plan, plan_compaction, plan_trim
from sessiontui.economy.cache import CacheState
from sessiontui.journal.events import Pin
from sessiontui.policy.quotes import Quoter
from sessiontui.window.budget import Budget
from sessiontui.window.window import Window

Action = Literal["keep warm", "compact", "hand off", "let it lapse"]
_WORTH_TRIMMING = 0.1  # of the window


@dataclass(frozen=True)
class Stakes:
    """The next message's input price."""

    warm: float
    cold: float

    @property
    def loss(self) -> float:
        return self.cold - self.warm


@dataclass(frozen=True)
class Choice:
    action: Action
    now: float  # spent on the action
    later: float  # the next message's input

    @property
    def total(self) -> float:
        return self.now + self.later


def stakes(total: int, cache: CacheState, quoter: Quoter) -> Stakes | None:
    warm, cold = quoter.request(total, cache.tokens), quoter.request(total, 0)
    return None if warm is None or cold is None else Stakes(warm, cold)


def can_keep_warm(window: Window, cache: CacheState) -> bool:
    """It repeats the last request, so not after an edit; and the API refuses it with a thinking budget."""
    return bool(cache.tokens) and not cache.was_rewritten and window.model.thinking != "budget"


def choices(window: Window, budget: Budget, cache: CacheState, quoter: Quoter, beyond: float) -> list[Choice]:
    """Priced for an absence that outlasts the cache by `beyond` seconds, cheapest first."""
    if (at_stake := stakes(window.total, cache, quoter)) is None:
        return []
    standing = sum(item.tokens for item in (*window.prefix, *window.items) if item.role is None or item.topic)
    summary = quoter.summary(window.total, cache.tokens, budget.summary) or 0
    compacted = min(window.total, standing + 2 * budget.summary + min(budget.tail, window.total // 3))
    found = [
        Choice("let it lapse", 0, at_stake.cold),
        Choice("compact", summary, quoter.request(compacted, 0) or 0),
        Choice("hand off", summary, quoter.request(standing + budget.summary, 0) or 0),
    ]
    if can_keep_warm(window, cache):
        pings = math.ceil(beyond / cache.ping_interval)
        found.append(Choice("keep warm", pings * (quoter.request(cache.tokens, cache.tokens) or 0), at_stake.warm))
    return sorted(found, key=lambda choice: choice.total)


def recommended(options: list[Choice]) -> Choice:
    """The cheapest that does not end the session: whether the task is over is for the user to say."""
    return next(choice for choice in options if choice.action != "hand off")


def cold_plans(window: Window, budget: Budget, pins: list[Pin], quoter: Quoter) -> list[tuple[Plan, float]]:
    """Ways to shrink a cold window, which break no cache, each with the price of sending afterwards. Best first.

    As at the budget, a summary is called for only if eliding leaves more than half of it.
    """
    if (whole := quoter.request(window.total, 0)) is None:
        return []
    trim = plan_trim(window, budget)
    trimmed = trim.size_after()
    price = quoter.request(trimmed, 0) or 0
    plans = [(trim, price)] if price <= whole * (1 - _WORTH_TRIMMING) else []
    if trimmed > budget.after_compaction and (full := plan_compaction(window, budget, pins, "automatic")):
        summary = quoter.summary(window.total, 0, budget.summary) or 0
        plans.insert(0, (full, summary + (quoter.request(full.size_after() + budget.summary, 0) or 0)))
    return plans
