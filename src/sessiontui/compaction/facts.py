"""What the tools did, read from the history by code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from sessiontui.journal.blocks import MCP_PREFIX
from sessiontui.journal.events import ToolFinished
from sessiontui.text import headed_lists, one_line
from sessiontui.window.items import Item, subject
from sessiontui.window.tokens import Estimator

URL = re.compile(r"https?://[^\s<>\"'`)\]]+[^\s<>\"'`)\].,;:]")
ERROR_LINE = re.compile(r"^.{0,200}(?:Error\b|Exception\b|\berror[:\[]|\bFAIL(?:ED)?\b|\bfatal:|\bpanic:).*", re.M)
CHANGING_TOOLS = ("write", "edit", "multiedit", "notebookedit")
NEVER_RAN = ("refused", "not run")
UNSURE = " (outcome unknown)"
UNCERTAIN = ("unknown", "interrupted")


@dataclass
class Facts:
    """Each is keyed by its subject, and ordered by when that last came up."""

    changed: dict[str, str] = field(default_factory=dict)
    read: dict[str, str] = field(default_factory=dict)
    commands: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, history: Iterable[Item]) -> "Facts":
        facts = cls()
        for item in history:
            if item.call and isinstance(item.event, ToolFinished):
                facts._take_result(item, item.call, item.event)
            elif item.origin in ("typed", "model") and not item.is_thinking and not item.is_call:
                facts.sources.update((url, url) for url in URL.findall(item.text_with_sources))
            elif item.origin == "file":
                _put(facts.read, item.label, item.label)
        return facts

    def sections(self, share: int, estimator: Estimator) -> dict[str, list[str]]:
        """Headings and lines within the share, newest kept. Changed files are served first."""
        read = {path: line for path, line in self.read.items() if path not in self.changed}
        sections = {}
        for heading, lines, portion in (
            ("Files changed", self.changed, 0.9),
            ("Open errors", self.errors, 0.25),
            ("Commands run", self.commands, 0.5),
            ("Sources", self.sources, 0.5),
            ("Files read", read, 1),
        ):
            kept: list[str] = []
            room = share * portion
            for line in reversed(lines.values()):
                size = estimator.text(line) + 2
                if size > room:
                    kept.append(f"({len(lines) - len(kept)} earlier ones are left out)")
                    break
                kept.append(line)
                room, share = room - size, share - size
            if kept:
                sections[heading] = kept[::-1]
        return sections

    def effects(self, share: int, estimator: Estimator) -> str:
        """What was done to the world."""
        return headed_lists(Facts(self.changed, commands=self.commands).sections(share, estimator))

    def _take_result(self, item: Item, call: Item, result: ToolFinished) -> None:
        tool, about = call.block["name"].lower(), subject(call.block)
        if result.outcome in NEVER_RAN:
            return
        if tool in CHANGING_TOOLS and result.outcome != "error":
            _put(self.changed, about, about + UNSURE if result.outcome in UNCERTAIN else about)
        elif tool == "read" and result.outcome == "ok":
            _put(self.read, about, about)
        elif tool == "delegate":
            for lines, found in ((self.changed, result.changed), (self.commands, result.commands)):
                for line in found:
                    _put(lines, line.removesuffix(UNSURE), line)
        elif tool.startswith(MCP_PREFIX):
            _put(self.commands, call.label, f"`{call.label}`: {outcome(result)}")
        elif tool == "bash":
            _put(self.commands, about, command_line(about, result))
        self.sources.update((url, url) for url in URL.findall(about))
        self.errors.pop(call.label, None)
        if result.outcome == "error":
            text = item.text[-20_000:]
            last_line = (ERROR_LINE.findall(text) or text.strip().splitlines() or [""])[-1]
            self.errors[call.label] = f"{one_line(call.label)}: {one_line(last_line, 200)}"


def outcome(result: ToolFinished) -> str:
    if result.exit_code is not None:
        return f"exit {result.exit_code}"
    return "outcome unknown" if result.outcome == "unknown" else result.outcome


def command_line(command: str, result: ToolFinished) -> str:
    return f"`{one_line(command, 160)}`: {outcome(result)}"


def without_omission_note(lines: list[str]) -> list[str]:
    """Of a list that `Facts.sections` made, read back from a file."""
    return [line for line in lines if not re.match(r"\(\d+ earlier ", line)]


def _put(lines: dict[str, str], key: str, line: str) -> None:
    lines.pop(key, None)
    lines[key] = line
