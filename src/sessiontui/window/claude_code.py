"""Reads a Claude Code transcript into the same window as one of our own sessions."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from sessiontui.journal import events as ev
from sessiontui.journal.blocks import block_text, whole_blocks
from sessiontui.journal.events import Block, Category
from sessiontui.provider.models import assumed_model
from sessiontui.provider.usage import context_usage, read_usage
from sessiontui.text import CONVERTIBLE_YEARS
from sessiontui.window.tokens import count_cl100k, count_roughly
from sessiontui.window.window import Window

# Attachments that reach the model: the fields that hold their text, and the tokens that frame them.
_ATTACHMENTS = {
    "skill_listing": (("content",), 30),
    "deferred_tools_delta": (("addedLines",), 60),
    "mcp_instructions_delta": (("addedBlocks",), 50),
    "agent_listing_delta": (("addedLines",), 50),
    "task_reminder": ((), 140),
    "edited_text_file": (("snippet",), 140),
    "file": (("content",), 60),
    "diagnostics": (("files",), 80),
    "queued_command": (("prompt",), 80),
    "hook_additional_context": (("content",), 20),
    "date_change": ((), 50),
}
_MOST_TOKENS = 100_000_000
_EXACTLY_COUNTED = 600  # replies
_FIXED_PREFIX = ev.Noted(
    "The transcript does not hold these. This is what its first request leaves over.",
    Category.UNATTRIBUTED,
    "System prompt and tool schemas",
)
_UNSEEN_SCHEMA = 1000  # what a `tool_reference` loads
_NOT_TYPED = (
    "<command-",
    "<local-command",
    "<task-notification",
    "<system-reminder",
    "<bash-",
    "[Request interr",
)


class _Message(Struct):
    id: str = ""
    model: str = ""
    content: str | list[Block] | None = None
    usage: dict[str, Any] | None = None
    stop_reason: str | None = None


class _Line(Struct, rename="camel"):
    """The fields that we use. The rest, often most of the file, is skipped unparsed."""

    type: str = ""
    subtype: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    timestamp: datetime | None = None
    message: _Message | None = None
    attachment: dict[str, Any] | None = None

    @property
    def at(self) -> float:
        return self.timestamp.timestamp() if self.timestamp else 0


@dataclass
class _Reply:
    """One API reply, which the transcript spreads over a line a block."""

    started: float
    last: _Message
    blocks: list[Block] = field(default_factory=list)


class ClaudeCodeTranscript:
    """Feed it lines, then ask for the window. More lines may follow."""

    def __init__(self) -> None:
        self.damaged_lines = 0
        self.compaction_times: list[float] = []
        self.turn_starts: set[str] = set()  # ids of the replies that follow a user's message
        self._decoder = msgspec.json.Decoder(_Line)
        self._lines: dict[str, _Line] = {}
        self._previous: dict[str, str | None] = {}
        self._leaf: str | None = None
        self._follows_result = False
        self._replies: dict[str, _Reply] = {}
        self._results: dict[str, Block] = {}

    @property
    def is_empty(self) -> bool:
        return self._leaf is None

    def feed(self, raw: bytes) -> None:
        text = raw.strip(b"\0 \r\n").removeprefix(b"\xef\xbb\xbf")
        try:
            line = self._decoder.decode(text) if text else _Line()
            if line.timestamp and line.timestamp.year not in CONVERTIBLE_YEARS:
                line.timestamp = None
            if line.message and line.message.usage:
                _check_figures(line.message.usage)
        except (msgspec.DecodeError, ValueError, TypeError, AttributeError, RecursionError):
            self.damaged_lines += 1
            return
        self.damaged_lines += b"\0" in raw[:1] + raw[-2:]
        if line.uuid and line.uuid not in self._lines and not line.is_sidechain:
            self._take(line.uuid, line)

    def _take(self, uuid: str, line: _Line) -> None:
        self._lines[uuid] = line
        self._previous[uuid] = self._leaf
        if line.subtype == "compact_boundary":
            self.compaction_times.append(line.at)
        if (message := line.message) and line.type == "assistant" and message.model != "<synthetic>":
            asked = self._lines[self._leaf].at if self._leaf else line.at
            if not self._follows_result and message.id not in self._replies:
                self.turn_starts.add(message.id)
            reply = self._replies.setdefault(message.id, _Reply(asked, message))
            reply.last = message
            reply.blocks += whole_blocks(message.content)
        elif message and line.type == "user":
            results = [block for block in whole_blocks(message.content) if block["type"] == "tool_result"]
            self._follows_result = bool(results) or (self._follows_result and line.is_meta)
            self._results.update((str(block["tool_use_id"]), block) for block in results)
        if line.type in ("user", "assistant", "attachment") or line.subtype == "compact_boundary":
            self._leaf = uuid

    def bills(self) -> list[ev.Billed]:
        """Every request, abandoned branches too, without prices."""
        return [
            ev.Billed("turn", reply.last.model, reply.started, read_usage(reply.last.usage or {}), None, name)
            for name, reply in self._replies.items()
        ]

    @property
    def last_request_tokens(self) -> int:
        last = next(reversed(self._replies.values()), None)
        return context_usage(last.last.usage or {}).prompt if last else 0

    def window(self) -> Window:
        """The live branch."""
        unplayed = dict(self._replies)
        # Far back, a rough count will do: reported usage corrects it, and little of that is still in the window.
        rough = len(unplayed) > _EXACTLY_COUNTED
        window = Window(count=lambda text: count_roughly(text) if rough else count_cl100k(text))

        def play(event: ev.AnyEvent, at: float, framing: int = 0) -> None:
            window.play(event, at)
            if framing:
                (window.waiting or window.items)[-1].tokens += framing

        if first := next(iter(self._replies.values()), None):
            play(ev.ModelSet(assumed_model(first.last.model)), 0)
        recent = set(list(unplayed)[-_EXACTLY_COUNTED:])
        for line in self._live_branch():
            rough = rough and not (line.message and line.message.id in recent)
            if line.is_compact_summary and line.message:
                text = "\n".join(map(block_text, whole_blocks(line.message.content)))
                summary = ev.Noted(text, Category.SUMMARY, "Claude Code's summary")
                removed = [item.id for item in window.items]
                play(ev.Edited("automatic", removed=removed, inserted=[summary]) if removed else summary, line.at)
            elif line.attachment:
                for note, framing in _attachment_notes(line.attachment):
                    play(note, line.at, framing)
            elif line.message and line.type == "user":
                for block in whole_blocks(line.message.content):
                    if block["type"] != "tool_result":
                        play(_user_event(line, block), line.at)
            elif line.message and (reply := unplayed.pop(line.message.id, None)):
                if reply.last.model != window.model.id:
                    play(ev.ModelSet(assumed_model(reply.last.model)), line.at)
                play(_replied(reply), line.at)
                if window.unattributed and not window.prefix:
                    window.name_remainder(_FIXED_PREFIX)
                for call_id in list(window.open_calls):
                    result, framing = _finished(call_id, self._results.get(call_id))
                    play(result, line.at, framing)
        return window

    def _live_branch(self) -> list[_Line]:
        """From the newest leaf back. Where a parent is missing, the line before stands in."""
        branch: dict[str, _Line] = {}
        uuid = self._leaf
        while uuid and uuid not in branch:
            line = branch[uuid] = self._lines[uuid]
            parent = line.parent_uuid or line.logical_parent_uuid
            is_root = parent is None and line.subtype != "compact_boundary"
            uuid = parent if parent in self._lines or is_root else self._previous[uuid]
        return list(reversed(branch.values()))


def _check_figures(raw: dict[str, Any]) -> None:
    for usage in (read_usage(raw), context_usage(raw)):
        if not all(0 <= figure <= _MOST_TOKENS for figure in msgspec.structs.astuple(usage)):
            raise ValueError("not a count of tokens")


def _replied(reply: _Reply) -> ev.Replied:
    usage = context_usage(reply.last.usage or {})
    output = usage.output if reply.last.stop_reason else 0  # a placeholder until the reply has stopped
    return ev.Replied(reply.blocks, reply.last.stop_reason or "", usage.prompt, output)


def _finished(call_id: str, block: Block | None) -> tuple[ev.ToolFinished, int]:
    if block is None:
        return ev.ToolFinished(call_id, "", "unknown"), 0
    parts = block["content"]
    unseen = sum(part["type"] == "tool_reference" for part in parts)
    return ev.ToolFinished(call_id, parts, "error" if block.get("is_error") else "ok"), unseen * _UNSEEN_SCHEMA


def _user_event(line: _Line, block: Block) -> ev.AnyEvent:
    if block["type"] != "text":
        return ev.Attached(block["type"], block)
    if line.is_meta or block["text"].startswith(_NOT_TYPED):
        return ev.Noted(block["text"], Category.SYSTEM, "Added by Claude Code")
    return ev.Said(block["text"])


def _attachment_notes(attachment: dict[str, Any]) -> list[tuple[ev.Noted, int]]:
    kind = str(attachment.get("type"))
    fields, framing = _ATTACHMENTS.get(kind, ((), 0))
    if rendered := attachment.get("rendered"):
        text, framing = _strings(rendered), 0
    elif not framing:
        return []
    elif kind == "task_reminder":
        tasks = attachment.get("content")
        tasks = tasks if isinstance(tasks, list) else []
        text = _strings([task.get("subject") for task in tasks if isinstance(task, dict)])
    else:
        text = _strings([attachment.get(name) for name in fields])
    category = Category.DOCUMENTS if "file" in kind else Category.SYSTEM
    return [(ev.Noted(text, category, kind.replace("_", " ").capitalize()), framing)]


def _strings(value: object) -> str:
    """All the text in a JSON value."""
    if isinstance(value, dict | list):
        return "\n".join(filter(None, map(_strings, value.values() if isinstance(value, dict) else value)))
    return value if isinstance(value, str) else ""
