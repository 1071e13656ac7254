"""A simulation: recorded work, request by request, under the product's own window, planner and policy.

It assumes that the model does the same work whatever has left the window.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from sessiontui.compaction.plan import Plan, plan_compaction
from sessiontui.config import Config
from sessiontui.economy.cache import SECONDS, CacheState, expected_usage
from sessiontui.economy.prices import Prices
from sessiontui.journal import events as ev
from sessiontui.journal.blocks import text_block
from sessiontui.journal.events import Billed
from sessiontui.policy.advice import cold_plans
from sessiontui.policy.forecast import is_due, threshold
from sessiontui.policy.quotes import Quoter, reusable_prefix
from sessiontui.provider.models import assumed_model
from sessiontui.window.budget import Budget
from sessiontui.window.window import Window

_PREFIX_TOKENS = 1500  # the ceiling for our system prompt and tools
SUMMARY_TOKENS = 2500
_MOST_TYPED = 300  # beyond this, what a turn's start adds is taken to be attached files
_TOKENS_PER_CHARACTER = 10  # of the stand-in text, which is kept short for speed
_FILLER = "\u2592"


@dataclass(frozen=True)
class Step:
    at: float
    starts_turn: bool
    added: int  # tool output, or the user's message
    output: int


@dataclass
class Outcome:
    cost: float = 0
    requests: int = 0
    summaries: int = 0


def steps_of(bills: list[Billed], turn_starts: set[str]) -> list[Step]:
    """What each recorded request added. After a fall in the total, that is unknown and taken as nothing."""
    added = [
        0,
        *(max(0, new.usage.prompt - old.usage.prompt - old.usage.output) for old, new in pairwise(bills)),
    ]
    return [
        Step(bill.started, bill.message_id in turn_starts, size, bill.usage.output)
        for bill, size in zip(bills, added, strict=False)
    ]


def replay(steps: Iterable[Step], model_id: str, config: Config, reread: float = 0) -> Outcome | None:
    """None if the model has no price. `reread` is the share of removed tool output that is read again."""
    simulation = _Simulation(model_id, config, reread)
    if not simulation.quoter.has_price:
        return None
    for step in steps:
        simulation.take(step)
    return simulation.outcome


class _Simulation:
    def __init__(self, model_id: str, config: Config, reread: float) -> None:
        prices, model = Prices(config.prices), assumed_model(model_id)
        self.outcome = Outcome()
        self.quoter = Quoter(prices, model_id, config.cache_lifetime)
        self._config, self._reread = config, reread
        self._budget = Budget.of(config, model.window, prices.tier(model_id))
        self._cache = CacheState(lifetime=SECONDS[config.cache_lifetime])
        self._window = Window(count=self._count)
        self._now = 0.0
        self._owed = 0  # tokens of removed tool output that are read again with the next result
        self._output = 0  # of the previous reply
        self._play(ev.ModelSet(model))
        self._play(ev.Opened(_text(_PREFIX_TOKENS), []))

    def take(self, step: Step) -> None:
        window, self._now = self._window, step.at
        is_costly = (self.quoter.request(window.total, 0) or 0) >= self._config.quiet_below_usd
        if step.starts_turn and is_costly and self._cache.has_lapsed(step.at):
            for cold_plan, _ in cold_plans(window, self._budget, [], self.quoter)[:1]:
                self._apply(cold_plan)
        self._add(step)
        limit = threshold(window, self._budget)
        if is_due(window, limit) and (plan := plan_compaction(window, self._budget, [], "automatic")):
            self._apply(plan)
        usage = expected_usage(window.total, self._cache.warm_tokens(step.at), self.quoter.lifetime, step.output)
        self.outcome.cost += self.quoter.prices.total(self.quoter.model_id, usage) or 0
        self.outcome.requests += 1
        self._cache.observe(step.at, usage)
        self._output = step.output

    def _add(self, step: Step) -> None:
        """The previous reply, whose kind this step reveals, and then what this step adds."""
        call = {"type": "tool_use", "id": str(self._window.last_seq), "name": "read", "input": {}}
        is_result = self.outcome.requests and not step.starts_turn
        if self.outcome.requests:
            # The traces do not say what the output was, so all of it counts as prose, which is never elided.
            blocks = [text_block(_text(self._output)), *([call] if is_result else [])]
            self._play(ev.Replied(blocks, "", output_tokens=max(1, self._output)))
        if is_result:
            self._play(ev.ToolFinished(str(call["id"]), _text(step.added + self._owed), "ok"))
            self._owed = 0
            return
        if step.added > _MOST_TYPED:
            self._play(ev.Attached("file", text_block(_text(step.added - _MOST_TYPED))))
        self._play(ev.Said(_text(min(step.added, _MOST_TYPED)) + f" {self._window.last_seq}"))

    def _apply(self, plan: Plan) -> None:
        window, before = self._window, list(self._window.items)
        if plan.stretch:
            warm = self._cache.warm_tokens(self._now)
            self.outcome.cost += self.quoter.summary(window.total, warm, SUMMARY_TOKENS) or 0
            self.outcome.summaries += 1
        output_before = window.categories()[ev.Category.TOOL_OUTPUT]
        self._play(plan.edit(_text(SUMMARY_TOKENS)))
        self._owed += round(self._reread * (output_before - window.categories()[ev.Category.TOOL_OUTPUT]))
        self._cache.keep_only(reusable_prefix(window, before, window.items))

    def _play(self, event: ev.AnyEvent) -> None:
        self._window.play(event, self._now)

    def _count(self, text: str) -> int:
        filler = text.count(_FILLER)
        return round((filler * _TOKENS_PER_CHARACTER + (len(text) - filler) / 3) / self._window.estimator.scale)


def _text(tokens: int) -> str:
    return _FILLER * round(tokens / _TOKENS_PER_CHARACTER)
