"""A session's journal for people: a trace without content, and exports without secrets."""

import json
from collections.abc import Iterator
from datetime import datetime

import msgspec

from sessiontui.journal import events as ev
from sessiontui.journal.blocks import MCP_PREFIX, text_block
from sessiontui.journal.events import Category, Entry
from sessiontui.journal.rewriting import rewritten
from sessiontui.secrets import KnownSecrets
from sessiontui.text import plural
from sessiontui.window.items import CATEGORY_NAMES
from sessiontui.window.window import Window

_WITH_EFFECTS = ("bash", "write", "edit", MCP_PREFIX)
_SPEAKERS = {"typed": "User", "model": "Assistant"}


def trace(entries: list[Entry]) -> str:
    return "\n".join(
        f"{datetime.fromtimestamp(e.at):%m-%d %H:%M}  {kind:13}{what}" for e, kind, what in _traced(entries)
    )


def as_jsonl(entries: list[Entry], secrets: KnownSecrets) -> str:
    cleaned = (rewritten(msgspec.to_builtins(_without_pdf(entry)), secrets.scrub) for entry in entries)
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in cleaned)


def as_markdown(window: Window, title: str, secrets: KnownSecrets) -> str:
    parts = [f"# {title}"]
    for item in window.history:
        if item.category in (Category.USER, Category.ASSISTANT):
            parts.append(f"## {_SPEAKERS.get(item.origin, 'Task')}\n\n{item.text_with_sources}")
        elif item.category is not Category.SYSTEM and not item.is_thinking:
            indented = "\n".join(f"    {line}" for line in (item.text or item.label).splitlines())
            parts.append(f"*{item.block.get('name') or CATEGORY_NAMES[item.category]}*\n\n{indented}")
    return "\n\n".join(map(secrets.scrub, parts)) + "\n"


def _without_pdf(entry: Entry) -> Entry:
    """Secrets cannot be taken out of one."""
    if isinstance(event := entry.event, ev.Attached) and event.block["type"] == "document":
        return Entry(entry.seq, entry.at, ev.Attached(event.name, text_block("[a PDF, left out]")))
    return entry


def _traced(entries: list[Entry]) -> Iterator[tuple[Entry, str, str]]:
    tools: dict[str, str] = {}
    for entry in entries:
        match event := entry.event:
            case ev.Replied():
                tools.update((block["id"], block["name"]) for block in event.blocks if block["type"] == "tool_use")
            case ev.ToolFinished() if tools.get(event.call_id, "").startswith(_WITH_EFFECTS):
                yield entry, "side effect", f"{tools[event.call_id]} #{entry.seq}: {event.outcome}"
            case ev.Opened():
                yield entry, "checkpoint", f"prefix fixed, with {plural(len(event.tools), 'tool')}"
            case ev.ToolFinished() if event.changed or event.commands:
                done = f"{plural(len(event.changed), 'file')}, {plural(len(event.commands), 'command')}"
                yield entry, "side effect", f"delegate #{entry.seq}: {done}"
            case ev.Delegated():
                yield entry, "subagent", f"{event.specialist}, session {event.session}"
            case ev.HandedOff():
                yield entry, "checkpoint", "handoff written"
            case ev.Edited():
                yield entry, "compaction", f"{event.reason}: {len(event.removed)} removed, {len(event.stubs)} elided"
            case ev.Undone():
                yield entry, "history", "undo"
            case ev.Rewound():
                yield entry, "history", "rewind"
            case ev.ThinkingDropped():
                yield entry, "history", "thinking dropped"
            case ev.Noted(category=Category.MEMORY):
                yield entry, "memory", f"read {event.label}"
            case ev.PinsSet():
                yield entry, "task state", plural(len(event.pins), "pin")
            case ev.GrantsSet():
                yield entry, "task state", plural(len(event.rules), "grant")
            case ev.Traced():
                yield entry, event.kind, event.what
