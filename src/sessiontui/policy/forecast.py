"""When the window will reach the budget. The meter, the warning and the trigger all ask here."""

import math
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter, countOf

from sessiontui.journal.events import Category
from sessiontui.text import plural
from sessiontui.window.budget import Budget
from sessiontui.window.window import Window

_RECENT_TURNS = 5
_RECENT_REQUESTS = 12
_SOON = {"turn": 3, "request": 8}
_NEARLY_FULL = 0.85
_MAX_IMAGES = 80  # some models refuse a request with over 100


@dataclass(frozen=True)
class Forecast:
    left: int | None  # None until the window has grown
    unit: str
    is_near: bool
    mode: str

    def __str__(self) -> str:
        event = {"on": "compaction", "ask": "asks to compact", "off": "budget reached"}[self.mode]
        if self.left is None or self.left > 99:
            when = f"{event} {'soon' if self.is_near else 'far off'}" if self.mode == "on" else ""
        elif self.left:
            when = f"{event} in ~{plural(self.left, self.unit)}"
        else:
            when = "over budget" if self.mode == "off" else f"{event} at the next request"
        note = {"on": "", "ask": "" if when else "asks before compacting", "off": "auto-compaction off"}[self.mode]
        return ", ".join(filter(None, (when, note)))


def threshold(window: Window, budget: Budget, postponed_at: int = 0) -> int:
    """The size that triggers compaction. One that was undone, declined or failed waits for more growth."""
    waited_from = max(window.size_at_undo, postponed_at)
    return max(budget.tokens, waited_from + budget.retry_gap if waited_from >= budget.after_compaction else 0)


def is_due(window: Window, limit: int) -> bool:
    return window.total >= limit or countOf(map(attrgetter("category"), window.items), Category.IMAGES) > _MAX_IMAGES


def forecast(window: Window, limit: int, mode: str, *, running: bool, extra: int = 0) -> Forecast:
    """`extra` is what is on its way into the window: a draft, or a reply as it streams."""
    if running:
        sizes = window.measurements[-_RECENT_REQUESTS - 1 :]
        growth = [after.reported - before.reported for before, after in pairwise(sizes) if after.comparable]
    else:
        growth = growth_by_turn(window, _RECENT_TURNS)
    unit = "request" if running else "turn"
    room, pace = limit - window.total - extra, sum(growth) / (len(growth) or 1)
    left = 0 if room <= 0 else math.ceil(room / pace) if pace > 0 else None
    was_just_edited = not running and window.edits and window.history[window.edits[-1].position].turn == window.turn
    is_near = room <= limit * (1 - _NEARLY_FULL) or (left is not None and left <= _SOON[unit] and not was_just_edited)
    return Forecast(left, unit, is_near, mode)


def growth_by_turn(window: Window, turns: int) -> list[int]:
    """Tokens added by each of the last turns, oldest first."""
    added = dict.fromkeys(range(max(1, window.turn - turns + 1), window.turn + 1), 0)
    for item in reversed(window.history):
        if item.turn not in added:
            break
        added[item.turn] += item.tokens
    return list(added.values())
