"""A window with its costs, for `inspect`: from a session, a Claude Code transcript or a request body."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from sessiontui.agent.conversation import Conversation
from sessiontui.economy.cache import CacheState
from sessiontui.economy.ledger import Spending
from sessiontui.journal.blocks import server_of
from sessiontui.journal.events import Billed, Delegated
from sessiontui.policy.quotes import Quoter
from sessiontui.text import dollars, one_line, plural, short_count
from sessiontui.window.budget import Budget
from sessiontui.window.items import CATEGORY_NAMES, Item
from sessiontui.window.window import Window

_LARGEST = 10


@dataclass
class Report:
    name: str
    window: Window
    budget: Budget
    quoter: Quoter
    cache: CacheState
    bills: list[Billed]
    compactions: int
    last_request_tokens: int
    findings: list[str] = field(default_factory=list)
    subagents: list[Delegated] = field(default_factory=list)
    called_before: list[str] = field(default_factory=list)  # MCP tools, in any session of the project

    @classmethod
    def of(cls, conversation: Conversation) -> "Report":
        window = conversation.window
        return cls(
            f"Session {conversation.info.id}",
            window,
            conversation.budget,
            conversation.quoter,
            conversation.cache,
            conversation.state.bills,
            window.compactions,
            window.measurements[-1].reported if window.measurements else 0,
            subagents=conversation.state.subagents,
            called_before=conversation.services.mcp.choices.called,
        )

    @property
    def has_budget(self) -> bool:
        return self.budget.tokens < self.window.model.window

    @property
    def items(self) -> list[Item]:
        return [*self.window.prefix, *self.window.items, *self.window.waiting]

    @property
    def sizes_by_turn(self) -> list[int]:
        """The window's size at each turn's last request, and now."""
        sizes = {measurement.turn: measurement.reported for measurement in self.window.measurements[-2000:]}
        return list((sizes | {self.window.turn: self.window.total}).values())

    @property
    def cost(self) -> float | None:
        return Spending.of(self.bills).total

    @property
    def delegated(self) -> str:
        """What subagents kept out of the window, and what they cost."""
        cost = Spending.of(bill for bill in self.bills if bill.purpose == "subagent").total
        kept_out = f"{short_count(sum(run.kept_out for run in self.subagents))} kept out"
        return kept_out if cost == 0 else f"{kept_out}, {dollars(cost)}"

    @cached_property
    def unused_tools(self) -> set[str]:
        """The MCP tools in the window that were never called."""
        offered = {item.tool for item in self.window.prefix if item.tool}.difference(self.called_before)
        return offered and offered - {item.block["name"] for item in self.window.history if item.is_call}

    @property
    def servers(self) -> dict[str, str]:
        """A line about each MCP server's schemas, by its name in rules."""
        tools: dict[str, list[Item]] = defaultdict(list)
        for item in self.window.prefix:
            tools[server_of(item.tool)].append(item)
        return {
            name: f"{name}: {short_count(sum(item.tokens for item in items))} tokens in {plural(len(items), 'tool')}, "
            f"{sum(item.tool in self.unused_tools for item in items)} never used"
            for name, items in tools.items()
            if name
        }

    @property
    def totals(self) -> str:
        counts = f"{plural(len(self.bills), 'request')}, {plural(self.compactions, 'compaction')}"
        return f"{counts}, cost {dollars(self.cost)}"

    def as_json(self) -> dict[str, Any]:
        window = self.window
        return {
            "model": window.model.id,
            "total_tokens": window.total,
            "last_request_tokens": self.last_request_tokens,
            "window_tokens": window.model.window,
            "budget_tokens": self.budget.tokens,
            "requests": len(self.bills),
            "compactions": self.compactions,
            "cost_usd": self.cost,
            "categories": window.categories(),
            "items": [
                {
                    "id": i.id,
                    "category": i.category,
                    "tokens": i.tokens,
                    "label": i.label,
                    "elided": bool(i.original),
                }
                for i in self.items
            ],
            "findings": self.findings,
            "unused_tools": sorted(self.unused_tools),
            "subagents": [msgspec.structs.asdict(run) for run in self.subagents],
        }

    def __str__(self) -> str:
        window = self.window
        total = max(1, window.total)
        budget = f"{short_count(self.budget.tokens)} budget, " if self.has_budget else ""
        lines = [
            f"{self.name} · {window.model.id}",
            f"{short_count(window.total)} tokens ({budget}{short_count(window.model.window)} window)",
            self.totals,
            "\nBy category (estimates)",
        ]
        for category, tokens in window.categories().items():
            if tokens:
                bar = "█" * round(30 * tokens / total)
                lines.append(f"  {CATEGORY_NAMES[category]:14} {short_count(tokens):>7} {tokens / total:4.0%}  {bar}")
        if servers := self.servers:
            lines += ["\nMCP servers", *(f"  {line}" for line in servers.values())]
        if self.subagents:
            lines.append(f"\n{plural(len(self.subagents), 'subagent')}: {self.delegated}")
        lines.append("\nLargest items")
        for item in sorted(self.items, key=lambda item: -item.tokens)[:_LARGEST]:
            lines.append(f"  {'#' + item.id:10} {short_count(item.tokens):>7}  {one_line(item.label, 56)}")
        if self.findings:
            lines += ["", *self.findings]
        return "\n".join(line.rstrip() for line in lines)
