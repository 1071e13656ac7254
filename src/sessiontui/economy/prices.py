"""What tokens cost: from genai-prices, unless the config says otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from sessiontui.config import Config, Price
from sessiontui.journal.events import Cost, Usage

_RATE_NAMES = ("input_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok", "output_mtok")


@dataclass(frozen=True)
class Rates:
    """Dollars per million tokens."""

    input: float
    read: float
    write_5m: float
    write_1h: float
    output: float


class Prices:
    def __init__(self, configured: Mapping[str, Price]) -> None:
        self._configured = configured

    def cost(self, model_id: str, usage: Usage) -> Cost | None:
        """None if the price is unknown."""
        if (rates := self._rates(model_id, usage.prompt)) is None:
            return None
        return Cost(
            input=usage.input * rates.input / 1e6,
            reads=usage.read * rates.read / 1e6,
            writes=(usage.write_5m * rates.write_5m + usage.write_1h * rates.write_1h) / 1e6,
            output=usage.output * rates.output / 1e6,
            searches=usage.searches and usage.searches * _search_price(),
        )

    def total(self, model_id: str, usage: Usage) -> float | None:
        return cost.total if (cost := self.cost(model_id, usage)) else None

    def tier(self, model_id: str) -> int | None:
        """The prompt size past which the model costs more."""
        published = None if model_id in self._configured else _published(model_id)
        return min((tier.start for rate in published or () for tier in getattr(rate, "tiers", ())), default=None)

    def _rates(self, model_id: str, prompt_tokens: int) -> Rates | None:
        if own := self._configured.get(model_id):
            read = own.input / 10 if own.cache_read is None else own.cache_read
            return Rates(own.input, read, own.input * 1.25, own.input * 2, own.output)
        published = _published(model_id)
        return Rates(*(_at_size(rate, prompt_tokens) for rate in published)) if published else None


@cache
def _published(model_id: str) -> tuple[Any, ...] | None:
    import genai_prices

    try:
        seller = "aws" if "anthropic." in model_id else "anthropic"  # Bedrock's own ids have its own prices
        found = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model_id, provider_id=seller)
    except LookupError:
        return None
    rates = tuple(getattr(found.model_price, name, None) for name in _RATE_NAMES)
    return None if None in rates else rates


@cache
def _search_price() -> float:
    """It is the same for every model."""
    import genai_prices

    search = genai_prices.Usage(web_searches=1)
    return float(genai_prices.calc_price(search, Config().model, provider_id="anthropic").total_price)


def _at_size(rate: Any, prompt_tokens: int) -> float:
    passed = [tier.price for tier in getattr(rate, "tiers", ()) if prompt_tokens > tier.start]
    return float(passed[-1] if passed else getattr(rate, "base", rate))
