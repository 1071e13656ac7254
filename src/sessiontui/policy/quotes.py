"""What an action would cost, before it is taken."""

import math
from dataclasses import dataclass

from sessiontui.config import CacheLifetime
from sessiontui.economy.cache import expected_usage
from sessiontui.economy.prices import Prices
from sessiontui.journal.events import Usage
from sessiontui.text import dollars, plural, shared_start, short_count
from sessiontui.window.items import Item
from sessiontui.window.window import Window


@dataclass(frozen=True)
class Quoter:
    """Prices for one model and cache lifetime. A quote is None where there is no price."""

    prices: Prices
    model_id: str
    lifetime: CacheLifetime

    @property
    def has_price(self) -> bool:
        return self.request(1, 0) is not None

    def request(self, total: int, cached: int, output: int = 0) -> float | None:
        return self.prices.total(self.model_id, expected_usage(total, cached, self.lifetime, output))

    def summary(self, total: int, cached: int, output: int) -> float | None:
        """A summary asked for on a cold cache is not written to it, since the history is about to go."""
        if cached:
            return self.request(total, cached, output)
        return self.prices.total(self.model_id, Usage(input=total, output=output))

    def per_request(self, tokens: int, total: int) -> float | None:
        """What carrying `tokens` adds to each warm request of `total` tokens."""
        whole = self.request(total, total)
        return None if whole is None else whole * tokens / max(1, total)


@dataclass(frozen=True)
class EditQuote:
    freed: int
    rewritten: int  # warm tokens that the edit turns cold
    extra_cost: float | None  # of the next request
    requests_to_pay_back: int | None

    def __str__(self) -> str:
        size = f"{'Frees' if self.freed >= 0 else 'Adds'} {short_count(abs(self.freed))} tokens."
        if not self.rewritten:
            return f"{size} No warm cache is lost."
        price = f" ({dollars(self.extra_cost)})" if self.extra_cost else ""
        back = f" Pays back in {plural(self.requests_to_pay_back, 'request')}." if self.requests_to_pay_back else ""
        return f"{size} Rewrites {short_count(self.rewritten)} of cache{price}.{back}"


def reusable_prefix(window: Window, before: list[Item], after: list[Item]) -> int:
    """Tokens that stay cached. Entries exist only at past requests' ends, which the API finds 20 blocks back."""
    same = shared_start(before, after)
    if same < len(before):
        while same and not (before[same].role == "assistant" and before[same - 1].role == "user"):
            same -= 1
        same = same if len(after) - same < 20 else 0
    return sum(item.tokens for item in (*window.prefix, *before[:same]))


def quote_edit(window: Window, after: list[Item], warm_tokens: int, quoter: Quoter) -> EditQuote:
    total, new_total = window.total, window.total_with(after)
    still_warm = min(warm_tokens, reusable_prefix(window, window.items, after))
    rewritten = max(0, min(new_total, warm_tokens) - still_warm)
    unedited, edited = quoter.request(total, warm_tokens), quoter.request(new_total, still_warm)
    saving = quoter.per_request(total - new_total, total)
    if unedited is None or edited is None or saving is None:
        return EditQuote(total - new_total, rewritten, None, None)
    extra = max(0, edited - unedited)
    return EditQuote(total - new_total, rewritten, extra, math.ceil(extra / saving) if saving > 0 else None)
