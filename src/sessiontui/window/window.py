"""The window, folded from journal entries. The request, the meter and the trigger all read this one value."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from typing import NamedTuple

from sessiontui.journal import events as ev
from sessiontui.journal.blocks import MCP_PREFIX, text_block
from sessiontui.journal.events import Block, Category, Entry, Mode, Role
from sessiontui.provider.models import assumed_model
from sessiontui.text import short_count
from sessiontui.window.items import Item, input_category, reply_category
from sessiontui.window.sizing import Tally
from sessiontui.window.tokens import Estimator, count_cl100k

_PARALLEL_RESULT_FRAMING = 25
_EDIT_TITLES = {"manual": "Compacted", "automatic": "Compacted automatically", "inspector": "Edited the window"}


class Measurement(NamedTuple):
    """One request's size: what the meter said, and what the server then reported."""

    at: float
    turn: int
    predicted: int
    reported: int
    comparable: bool  # False for the first request, and the first after an edit or a change of model


@dataclass(frozen=True)
class StandingEdit:
    event: ev.Edited
    before: list[Item]
    position: int  # of its mark in the history


class Window:
    def __init__(self, entries: Iterable[Entry] = (), count: Callable[[str], int] = count_cl100k) -> None:
        self.opened = ev.Opened("", [])
        self.model = assumed_model("")
        self.effort: str | None = None
        self.prefix: list[Item] = []
        self.items: list[Item] = []  # the messages of the next request
        self.waiting: list[Item] = []  # added in mid-request; they join at the next tool boundary
        self.history: list[Item] = []  # all of the conversation, in or out of the window
        self.by_id: dict[str, Item] = {}
        self.open_calls: dict[str, Item] = {}
        self.edits: list[StandingEdit] = []
        self.measurements: list[Measurement] = []
        self.in_flight = False
        self.last_seq = 0
        self.turn = 0
        self.size_at_undo = 0  # until the next edit
        self._count = count
        self.estimator = Estimator("", count)
        self._tally = Tally()
        self._calls_in_round = 0
        self._notes: dict[str, ev.Noted] = {}  # the latest in the window, by topic
        for entry in entries:
            self.apply(entry)

    @property
    def total(self) -> int:
        return self._tally.total + sum(item.tokens for item in self.waiting)

    @property
    def unattributed(self) -> int:
        """What the server reported beyond what the items account for."""
        return self._tally.unattributed

    def total_with(self, items: list[Item]) -> int:
        return self.unattributed + sum(item.tokens for item in (*self.prefix, *items, *self.waiting))

    def categories(self, items: list[Item] | None = None) -> dict[Category, int]:
        """Tokens by category, for the window as it stands or with other `items`."""
        sizes = dict.fromkeys(Category, 0) | {Category.UNATTRIBUTED: self.unattributed}
        for item in (*self.prefix, *(self.items if items is None else items), *self.waiting):
            sizes[item.category] += item.tokens
        return sizes

    @property
    def mode(self) -> Mode:
        return self.opened.mode or ("code" if self.opened.tools else "chat")

    @property
    def compactions(self) -> int:
        return sum(edit.event.reason != "inspector" for edit in self.edits)

    @property
    def unanswered(self) -> list[Item]:
        """What has come since the model last spoke."""
        start = len(self.items)
        while start and self.items[start - 1].role != "assistant":
            start -= 1
        return self.items[start:]

    @property
    def unsent_attachments(self) -> list[ev.Attached]:
        """Those that wait for the user's next message."""
        since = takewhile(lambda item: item.origin in ("file", "app"), reversed(self.unanswered))
        return [item.event for item in since if isinstance(item.event, ev.Attached) and not item.original][::-1]

    @property
    def has_open_round(self) -> bool:
        return any(item.call for item in self.unanswered)

    @property
    def last_change(self) -> str:
        """The latest edit or undo, in one line."""
        return next(item for item in reversed(self.history) if item.role is None).text.partition("\n")[0]

    @property
    def topics(self) -> list[str]:
        return list(self._notes)

    def offers(self, tool: str) -> bool:
        return any(schema.get("name") == tool for schema in self.opened.tools)

    def schema_size(self, schema: Block) -> int:
        return self.estimator.tools([schema]) - self.estimator.tool_preamble

    def latest_note(self, topic: str) -> ev.Noted | None:
        return _latest_notes(self.waiting).get(topic) or self._notes.get(topic)

    def name_remainder(self, note: ev.Noted) -> None:
        """Make an item of what no item accounts for, where that is known to be a fixed prefix."""
        self.prefix.append(Item("0", None, note.category, text_block(note.text), note, 0, self.unattributed))
        self._tally.settled_tokens += self.unattributed
        self._tally.unattributed = 0

    def play(self, event: ev.AnyEvent, at: float = 0) -> None:
        """Apply an event that no journal holds, numbering it as one would."""
        self.apply(Entry(self.last_seq + 1, at, event))

    def apply(self, entry: Entry) -> None:
        self.last_seq = entry.seq
        match event := entry.event:
            case ev.Opened():
                self._open(entry, event)
            case ev.ModelSet():
                if event.model.id != self.model.id:
                    self.estimator = Estimator(event.model.id, self._count)
                    self._tally.is_anchored = False
                self.model, self.effort = event.model, event.effort
            case ev.Said():
                self._admit(self._item(entry, "user", Category.USER, text_block(event.text)))
            case ev.Attached():
                item = self._item(entry, "user", input_category(event.block), event.block)
                self._admit(replace(item, tokens=event.tokens or item.tokens))
            case ev.Noted():
                self._admit(self._item(entry, event.role, event.category, text_block(event.text)))
            case ev.Requested():
                self.in_flight = True
            case ev.Replied():
                self._take_reply(entry, event)
            case ev.ToolFinished():
                self._take_result(entry, event)
            case ev.Counted():
                self._settle(event.tokens)
            case ev.Edited():
                self._edit(entry, event)
            case ev.ThinkingDropped():
                for edit in self.edits:
                    edit.before[:] = [item for item in edit.before if not item.is_thinking]
                self._replace_items([item for item in self.items if not item.is_thinking])
            case ev.Undone():
                self._undo(entry)
            case ev.Rewound():
                self._rewind(self.by_id[event.item].position)

    def edited(self, event: ev.Edited, seq: int = 0, at: float = 0) -> list[Item]:
        """The items as they would be after an edit. Nothing is changed."""
        removed, restored = set(event.removed), set(event.restored)
        notes = list(enumerate(event.inserted))
        drops_thinking = event.drops_all_thinking
        result: list[Item] = []
        for item in self.items:
            if item.id in removed:
                for index, note in notes:
                    entry = Entry(seq, at, note)
                    new = self._item(entry, note.role, note.category, text_block(note.text), f".{index}")
                    result.append(replace(new, position=item.position, turn=item.turn))
                notes = []
            elif (stub := event.stubs.get(item.id)) and not item.original:
                category = Category.TOOL_OUTPUT if item.call else item.category
                size = self.estimator.block(stub)
                result.append(replace(item, block=stub, category=category, tokens=size, original=item))
            elif item.id in restored and item.original:
                result.append(item.original)
            elif drops_thinking and item.block["type"] == "text" and "citations" in item.block:
                result.append(replace(item, block=text_block(item.text)))  # what it cites may be gone
            else:
                if not (drops_thinking and item.is_thinking):
                    result.append(item)
                continue
            drops_thinking = True  # thinking is bound to all that precedes it
        return result

    def _item(self, entry: Entry, role: Role | None, category: Category, block: Block, part: str = "") -> Item:
        size = self.estimator.block(block)
        return Item(f"{entry.seq}{part}", role, category, block, entry.event, entry.at, size)

    def _open(self, entry: Entry, event: ev.Opened) -> None:
        self.opened = event
        system = self._item(entry, None, Category.SYSTEM, text_block(event.system), ".system")
        system.tokens += 1  # a request's framing is 7, of which this item and the first message hold 3 each
        from_mcp = {name: tool for tool in event.tools if (name := str(tool.get("name"))).startswith(MCP_PREFIX)}
        others = [tool for tool in event.tools if str(tool.get("name")) not in from_mcp]
        self.prefix = [system]
        if event.tools:
            size = self.estimator.tools(others) or self.estimator.tool_preamble
            self.prefix.append(Item(f"{entry.seq}.tools", None, Category.TOOLS, _shown(others), event, entry.at, size))
        for number, (name, tool) in enumerate(from_mcp.items(), 1):
            size, part = self.schema_size(tool), f"{entry.seq}.mcp{number}"
            self.prefix.append(Item(part, None, Category.TOOLS, _shown(tool), event, entry.at, size, tool=name))
        self._tally.unsettled += self.prefix
        self._replace_items(self.items)

    def _admit(self, item: Item) -> None:
        self.waiting.append(item)
        self._release_waiting()

    def _release_waiting(self) -> None:
        if not self.in_flight and not self.open_calls:
            for item in self.waiting:
                self.turn += item.origin == "typed"
                self._append(item)
            self.waiting = []

    def _append(self, item: Item) -> None:
        item.position, item.turn = len(self.history), self.turn
        self.history.append(item)
        self.by_id[item.id] = item
        if item.role:
            self.items.append(item)
            self._notes |= _latest_notes([item])
            self._tally.unsettled.append(item)

    def _take_reply(self, entry: Entry, event: ev.Replied) -> None:
        if event.prompt_tokens:
            predicted, comparable = self._tally.total, self._tally.is_anchored
            self._settle(event.prompt_tokens)
            self.measurements.append(Measurement(entry.at, self.turn, predicted, event.prompt_tokens, comparable))
        items = [
            self._item(entry, "assistant", reply_category(block), block, f".{index}")
            for index, block in enumerate(event.blocks)
        ]
        for item in items:
            self._append(item)
        self._tally.settle_reply(items, event)
        self.open_calls = {item.block["id"]: item for item in items if item.is_call}
        self._calls_in_round = len(self.open_calls)
        self.in_flight = False
        self._release_waiting()

    def _take_result(self, entry: Entry, event: ev.ToolFinished) -> None:
        block: Block = {"type": "tool_result", "tool_use_id": event.call_id, "content": event.content}
        if event.outcome != "ok":
            block["is_error"] = True
        item = self._item(entry, "user", input_category(block), block)
        item.call = self.open_calls.pop(event.call_id)
        if self._calls_in_round > 1:
            item.tokens += _PARALLEL_RESULT_FRAMING
        self._append(item)
        self._release_waiting()

    def _settle(self, reported: int) -> None:
        self._tally.settle(reported, chain(self.prefix, self.items), self.estimator)

    def _edit(self, entry: Entry, event: ev.Edited) -> None:
        before, size_before = self.items, self.total
        self.edits.append(StandingEdit(event, list(before), len(self.history)))
        after = self.edited(event, entry.seq, entry.at)
        self._tally.unsettled += set(after).difference(before)
        self._replace_items(after)
        self.size_at_undo = 0
        self._mark(entry, _EDIT_TITLES[event.reason], size_before, "\n\n".join(note.text for note in event.inserted))

    def _undo(self, entry: Entry) -> None:
        edit, size_before = self.edits.pop(), self.total
        since = [item for item in self.history[edit.position :] if item.role and not item.is_thinking]
        self._replace_items(edit.before + since)
        self.size_at_undo = self.total
        self._mark(entry, "Undone", size_before)

    def _rewind(self, position: int) -> None:
        while self.edits and self.edits[-1].position >= position:
            self.items = self.edits.pop().before
        self._replace_items([item for item in self.items if item.position < position])
        self.history = self.history[:position]  # a new list tells views to start over
        self.turn = self.history[-1].turn if self.history else 0

    def _replace_items(self, items: list[Item]) -> None:
        self.items = items
        self._notes = _latest_notes(items)
        self._tally.keep_only([*self.prefix, *items])

    def _mark(self, entry: Entry, title: str, size_before: int, detail: str = "") -> None:
        line = f"{title}: {short_count(size_before)} → {short_count(self.total)} tokens"
        block = text_block(f"{line}\n{detail}".strip())
        self._append(Item(str(entry.seq), None, Category.SUMMARY, block, entry.event, entry.at, 0))


def _shown(schemas: object) -> Block:
    return text_block(json.dumps(schemas, indent=1, ensure_ascii=False))


def _latest_notes(items: list[Item]) -> dict[str, ev.Noted]:
    return {item.event.topic: item.event for item in items if isinstance(item.event, ev.Noted) and item.event.topic}
