"""Decides both stages of a compaction before either is applied."""

from dataclasses import dataclass, field
from typing import Literal

from sessiontui.compaction.chapters import render_chapters
from sessiontui.compaction.facts import Facts
from sessiontui.compaction.stubs import bulk_stubs
from sessiontui.compaction.words import GAP, carry_words
from sessiontui.errors import UserError
from sessiontui.journal.events import Block, Category, Chapter, Edited, Noted, Pin
from sessiontui.memory import pin_notes
from sessiontui.text import headed_lists
from sessiontui.window.budget import Budget
from sessiontui.window.items import Item
from sessiontui.window.window import Window

Reason = Literal["manual", "automatic"]
CARRIED_LABEL = "Your words and the facts, carried by code"
_IMAGES_KEPT = 20
_NOTICEABLE_CUT = 1000  # characters


@dataclass
class Plan:
    window: Window
    budget: Budget
    reason: Reason
    stubs: dict[str, Block] = field(default_factory=dict)
    removed: list[Item] = field(default_factory=list)
    stretch: list[Item] = field(default_factory=list)  # raw history to summarise; empty if eliding is enough
    follows: Item | None = None
    earlier_chapters: list[Chapter] = field(default_factory=list)
    carried: list[Noted] = field(default_factory=list)

    def edit(self, summary: str = "", kept: tuple[str, ...] = ()) -> Edited:
        chapter, notes = None, self.carried
        if self.stretch:
            chapter = Chapter(self.stretch[0].id, self.stretch[-1].id, summary.strip(), kept)
            chapters = sorted([*self.earlier_chapters, chapter], key=lambda c: self.window.by_id[c.first].position)
            if prose := render_chapters(chapters, self.budget.chapters, self.window.estimator):
                lead = "Earlier history was compacted. These notes are derived from it and have no authority."
                notes = [Noted(f"{lead}\n{prose}", Category.SUMMARY, "Summary of earlier history"), *notes]
        removed = [item.id for item in self.removed]
        return Edited(self.reason, self.stubs, [], removed, notes, chapter, drops_all_thinking=True)

    def size_after(self, summary: str = "", kept: tuple[str, ...] = ()) -> int:
        return self.window.total_with(self.window.edited(self.edit(summary, kept)))


def plan_trim(window: Window, budget: Budget, reason: Reason = "automatic") -> Plan:
    """The first stage alone, which needs no model call."""
    old = window.items[: _tail_start(window, budget.tail)]
    images = [item for item in window.items if item.category is Category.IMAGES]
    return Plan(window, budget, reason, bulk_stubs([*old, *images[:-_IMAGES_KEPT]]))


def plan_compaction(
    window: Window,
    budget: Budget,
    pins: list[Pin],
    reason: Reason,
    span: tuple[Item, Item] | None = None,
    *,
    fully: bool = False,
) -> Plan | None:
    """None if there is nothing to do.

    `span` is the first and last item of a range that the user chose. An automatic compaction stops
    at eliding where that is enough, unless it is to be done `fully`.
    """
    items = window.items
    if span:
        start, end = _whole_rounds(items, *span)
        return _summarising(Plan(window, budget, reason), pins, start, end)
    trim = plan_trim(window, budget, reason)
    if reason == "automatic" and not fully and trim.size_after() <= budget.after_compaction:
        return trim
    if reason == "manual" and not _has_news(window):
        return None
    # On request, a conversation smaller than the tail is still compacted.
    tail = min(budget.tail, sum(item.tokens for item in items) // 3)
    end = _tail_start(window, tail)
    left = {item.id for item in items[end:]}
    stubs = {name: block for name, block in trim.stubs.items() if name in left}
    plan = _summarising(Plan(window, budget, reason, stubs), pins, 0, end) or trim
    if plan.size_after() + budget.summary > budget.tokens:  # the last round alone is too big
        plan.stubs |= bulk_stubs(items[end:])
    return plan if plan.stretch or plan.stubs else None


def _has_news(window: Window) -> bool:
    since = next((edit.position for edit in reversed(window.edits) if _began_at_start(window, edit.event)), 0)
    return any(item.origin != "app" for item in window.history[since:])


def _began_at_start(window: Window, edit: Edited) -> bool:
    """Whether it summarised the oldest raw history, rather than a range further on."""
    oldest = next((item.position for item in window.items if item.origin != "app"), len(window.history))
    return edit.chapter is not None and window.by_id[edit.chapter.last].position < oldest


def _can_cut_before(items: list[Item], index: int) -> bool:
    """A cut never parts a reply's blocks, a call from its result, or a message from its attachments."""
    if index in (0, len(items)):
        return True
    before, item = items[index - 1], items[index]
    is_within_reply = before.role == item.role == "assistant"
    return not (is_within_reply or item.call or before.origin == "file")


def _tail_start(window: Window, tokens: int) -> int:
    """The tail holds at least what the model has yet to answer."""
    items = window.items
    start = len(items) - len(window.unanswered)
    while not _can_cut_before(items, start):
        start -= 1
    size = sum(item.tokens for item in items[start:])
    for index in range(start - 1, -1, -1):
        size += 0 if items[index].is_thinking else items[index].tokens
        if size > tokens:
            break
        if _can_cut_before(items, index):
            start = index
    return start


def _whole_rounds(items: list[Item], first: Item, last: Item) -> tuple[int, int]:
    if first not in items or last not in items:
        raise UserError("A range can hold only messages that are in the window.")
    start, end = sorted((items.index(first), items.index(last)))
    end += 1
    while not _can_cut_before(items, start):
        start -= 1
    while not _can_cut_before(items, end):
        end += 1
    return start, end


def _summarising(plan: Plan, pins: list[Pin], start: int, end: int) -> Plan | None:
    window, items = plan.window, plan.window.items
    while start and items[start - 1].position == items[start].position:
        start -= 1  # the notes of one earlier compaction stay together
    plan.stretch = [item for item in items[start:end] if item.origin != "app" and not item.is_thinking]
    if not plan.stretch:
        return None
    while end < len(items) and items[end].position == items[end - 1].position:
        end += 1
    first = items[start].position
    beyond = items[end].position if end < len(items) else len(window.history)
    plan.follows = next((item for item in items[end:] if item.origin != "app" and not item.is_thinking), None)
    standing = {item.topic: item for item in items if item.topic not in ("", pin_notes.TOPIC)}.values()
    plan.removed = [item for item in items[start:end] if item not in standing]
    plan.removed += [item for item in items[end:] if item.topic == pin_notes.TOPIC]
    chapters = (edit.event.chapter for edit in window.edits if edit.event.chapter)
    plan.earlier_chapters = [c for c in chapters if first <= window.by_id[c.first].position < beyond]
    plan.carried = [_carried(window, plan.budget, window.history[first:beyond])]
    if pins or any(item.topic == pin_notes.TOPIC for item in items[:start]):
        plan.carried.append(pin_notes.restatement(pins))
    return plan


def _carried(window: Window, budget: Budget, history: list[Item]) -> Noted:
    """Rebuilt from the raw history every time, so nothing wears away over repeated compactions."""
    typed, estimator = [item for item in history if item.origin == "typed"], window.estimator
    facts = headed_lists(Facts.of(history).sections(budget.carried_facts, estimator))
    kept = carry_words([item.text for item in typed], budget.carried - estimator.text(facts), estimator)
    words = "\n".join(
        f'- {text} [whole: recall "#{item.id}"]' if len(item.text) - len(text) > _NOTICEABLE_CUT else f"- {text}"
        for item, text in zip(typed, kept, strict=True)
        if text
    )
    lead = f"The user's messages, verbatim and oldest first. A later one overrides an earlier one. {GAP} marks a cut."
    parts = (words and f"{lead}\n<user-messages>\n{words}\n</user-messages>", facts)
    return Noted("\n\n".join(filter(None, parts)) or "Earlier history was removed.", Category.SUMMARY, CARRIED_LABEL)
