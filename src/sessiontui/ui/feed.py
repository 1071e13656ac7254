"""Keeps the transcript in step with the window's history and the reply that is streaming."""

from collections import Counter
from itertools import groupby
from operator import itemgetter

from sessiontui.journal.events import Category, Noted
from sessiontui.text import short_count
from sessiontui.ui.entries import ItemEntry, Live
from sessiontui.ui.widgets.line_view import Entry
from sessiontui.ui.widgets.transcript import Transcript
from sessiontui.window.items import Item, reply_category
from sessiontui.window.window import Window


class Feed:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._window = Window()
        self._history: list[Item] = []
        self._seen = 0
        self._settled = 0  # entries before the live and queued ones
        self._calls: dict[Item, ItemEntry] = {}
        self._in_window: dict[str, Item] = {}
        self._live: list[Live] = []
        self._unshown: list[tuple[str, str]] = []

    @property
    def streamed(self) -> Counter[Category]:
        sizes: Counter[Category] = Counter()
        for entry in self._live:
            sizes[reply_category({"type": entry.block_type})] += entry.tokens
        return sizes

    def follow(self, window: Window) -> None:
        """Take in what the journal has added. A rewind or another session starts the view over."""
        if window.history is not self._history:
            self._history, self._seen, self._settled, self._calls = window.history, 0, 0, {}
            self._transcript.show([])
        self._window = window
        self._in_window = {item.id: item for item in window.items}
        if not window.in_flight:
            self.restart_stream()
        entries = self._transcript.entries
        del entries[self._settled :]
        for item in window.history[self._seen :]:
            self._take(item, entries)
        self._seen, self._settled = len(window.history), len(entries)
        self.flush()

    def add(self, entry: Entry) -> None:
        """Show something that is not part of the conversation."""
        self._transcript.entries.insert(self._settled, entry)
        self._settled += 1
        self._transcript.redraw()

    def restart_stream(self) -> None:
        self._live, self._unshown = [], []

    def stream(self, block_type: str, text: str) -> None:
        self._unshown.append((block_type, text))

    def flush(self) -> None:
        for block_type, pieces in groupby(self._unshown, key=itemgetter(0)):
            if not self._live or self._live[-1].block_type != block_type:
                self._live.append(Live(block_type))
            text = "".join(piece for _, piece in pieces)
            self._live[-1].extend(text, self._window.estimator.text(text))
        self._unshown = []
        queued = [
            ItemEntry(item, lambda _: "queued", is_spaced=True) for item in self._window.waiting if _is_shown(item)
        ]
        self._transcript.entries[self._settled :] = [*self._live, *queued]
        self._transcript.redraw()

    def _take(self, item: Item, entries: list[Entry]) -> None:
        if item.call:
            call = self._calls.pop(item.call)
            call.result = item
            call.version += 1
        elif _is_shown(item):
            last = entries[-1] if entries and isinstance(entries[-1], ItemEntry) else None
            before = last and last.item
            if last and last.item.event is item.event and last.item.is_prose and item.is_prose:
                last.continuations.append(item)
                return
            entry = ItemEntry(item, self._size, is_spaced=not (before and _is_brief(before) and _is_brief(item)))
            entries.append(entry)
            if item.is_call:
                self._calls[item] = entry

    def _size(self, items: list[Item]) -> str:
        present = [self._in_window[item.id] for item in items if item.id in self._in_window]
        if any(item.original for item in present):
            return "elided"
        if present:
            return short_count(sum(item.tokens for item in present))
        return "" if items[0].category is Category.PINS else "out"  # live pins are restated, never out


def _is_shown(item: Item) -> bool:
    return not (isinstance(item.event, Noted) and item.category is Category.SYSTEM)


def _is_brief(item: Item) -> bool:
    return item.category not in (Category.USER, Category.ASSISTANT)
