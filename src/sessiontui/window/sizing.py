"""Bringing the items' estimated sizes into line with the figures that the server reports."""

from collections.abc import Iterable

from sessiontui.journal.blocks import WEB_RESULT_TYPES
from sessiontui.journal.events import Replied
from sessiontui.window.items import Item
from sessiontui.window.tokens import Estimator

_SEALED = ("document", *WEB_RESULT_TYPES)  # only the server knows what these come to


class Tally:
    """The size of a request: what reports have settled, and estimates of what has come since."""

    def __init__(self) -> None:
        self.unattributed = 0
        self.is_anchored = False  # the items have only been added to since the last report
        self.unsettled: list[Item] = []  # whose size no report has covered yet
        self.settled_tokens = 0  # of all other items, kept so that a request costs no pass over them

    @property
    def total(self) -> int:
        return self.unattributed + self.settled_tokens + sum(item.tokens for item in self.unsettled)

    def keep_only(self, present: list[Item]) -> None:
        """After an edit."""
        unsettled = set(self.unsettled)
        self.unsettled = [item for item in present if item in unsettled]
        self.settled_tokens = sum(item.tokens for item in present if item not in unsettled)
        self.is_anchored = False

    def settle_reply(self, items: list[Item], event: Replied) -> None:
        """`items` are the reply's blocks, which were the last to be added."""
        if event.retrieved_tokens:
            share_out([item for item in items if item.block["type"] in WEB_RESULT_TYPES], event.retrieved_tokens)
        if event.output_tokens and items:
            _size_reply(items, event)
            del self.unsettled[-len(items) :]
            self.settled_tokens += event.output_tokens

    def settle(self, reported: int, present: Iterable[Item], estimator: Estimator) -> None:
        """Make the sizes add up to the server's figure."""
        fresh, error = self.unsettled, reported - self.total
        estimated = sum(item.tokens for item in fresh)
        measured = estimated + error
        retrieved = [item for item in fresh if item.block["type"] in _SEALED and not item.original]
        if self.is_anchored and not retrieved:
            estimator.learn(estimated, measured)
        if retrieved and (size := sum(item.tokens for item in retrieved) + error) > 0:
            share_out(retrieved, size)  # their estimate is by far the roughest
        elif fresh and estimated / 2 <= measured <= estimated * 2 + 100:
            share_out(fresh, measured)
        else:
            self.unattributed += error
        if self.unattributed < 0:
            self.unattributed = 0
            share_out(list(present), reported)
        self.unsettled, self.settled_tokens = [], reported - self.unattributed
        self.is_anchored = True


def share_out(items: list[Item], total: int) -> None:
    """Scale the items' sizes so that they add up to exactly `total`."""
    weights = [max(1, item.tokens) for item in items]
    remaining_weight = sum(weights)
    for item, weight in zip(items, weights, strict=True):
        item.tokens = round(total * weight / remaining_weight)
        total -= item.tokens
        remaining_weight -= weight


def _size_reply(items: list[Item], event: Replied) -> None:
    """Thinking takes up room even when its text is empty or a summary: it gets what the rest leaves."""
    thinking = [item for item in items if item.is_thinking]
    visible = [item for item in items if not item.is_thinking]
    left_over = max(0, event.output_tokens - sum(item.tokens for item in visible))
    hidden = min(event.output_tokens, event.thinking_tokens or left_over) if thinking else 0
    share_out(thinking, hidden)
    share_out(visible, event.output_tokens - hidden)
