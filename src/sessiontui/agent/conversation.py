"""One session's journal, with everything that is folded from it."""

from contextlib import AbstractAsyncContextManager, nullcontext
from copy import copy
from pathlib import Path
from typing import Any

from sessiontui.agent.frontend import Changed, Notice, Update
from sessiontui.agent.services import Services
from sessiontui.economy.cache import SECONDS, CacheState
from sessiontui.journal import events as ev
from sessiontui.journal.events import AnyEvent, Block, Entry, Pin, Purpose
from sessiontui.journal.state import TaskState
from sessiontui.journal.store import SessionInfo
from sessiontui.policy.forecast import Forecast, forecast, threshold
from sessiontui.policy.quotes import EditQuote, Quoter, quote_edit, reusable_prefix
from sessiontui.tools.guards import parse_guard
from sessiontui.tools.permissions import Permissions
from sessiontui.tools.rules import Rule
from sessiontui.window.budget import Budget
from sessiontui.window.clipping import clip
from sessiontui.window.items import Item
from sessiontui.window.window import Window
from sessiontui.workspace.trust import load_trust

_SET_UP = (ev.Opened, ev.ModelSet, ev.Noted, ev.Counted)  # a session with nothing else is not worth storing
_REWRITES = (ev.Edited, ev.Undone, ev.Rewound, ev.ThinkingDropped)


class Conversation:
    purpose: Purpose = "turn"  # what its requests are billed as

    def __init__(self, services: Services, info: SessionInfo, entries: list[Entry]) -> None:
        self.services = services
        self.info = info
        self.window = Window()
        self.state = TaskState()
        self.cache = CacheState()
        self._as_cached: tuple[list[Item], CacheState] | None = None  # before the edits that no request has seen
        self.project_pins: list[Pin] = []
        self.known_pins: dict[str, Pin] = {}
        self.seen_files: dict[Path, int] = {}
        self._warnings: set[str] = set()
        self.last_request: dict[str, Any] | None = None
        self.compaction_postponed_at = 0
        self.declined_tools: list[Block] | None = None
        self.paused_at = entries[-1].at if entries else None  # until it has been revalidated
        self._unstored: list[Entry] | None = None if entries else []
        for entry in entries:
            self._apply(entry)

    def record(self, *events: AnyEvent) -> None:
        """Journal the events, all or none, and only then let them take effect."""
        if not events:
            return
        entries = [Entry(seq, self.now, event) for seq, event in enumerate(events, self.window.last_seq + 1)]
        if self._unstored is not None and all(isinstance(event, _SET_UP) for event in events):
            self._unstored += entries
        else:
            self._store(entries)
        for entry in entries:
            self._apply(entry)
        self.emit(Changed())

    def keep(self) -> None:
        """Store the session although nothing has been said in it, so that `-c` finds it."""
        if self._unstored:
            self._store([])

    def emit(self, update: Update) -> None:
        self.services.frontend.emit(update)

    def warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            self.emit(Notice(text, "warning"))

    def users_attention(self) -> AbstractAsyncContextManager[None]:
        """Held from deciding to ask until the answer, since subagents ask one at a time."""
        return nullcontext()

    def grant(self, rule: str) -> None:
        self.record(ev.GrantsSet([*self.state.grants, rule]))

    def keep_output(self, text: str) -> str:
        return self.services.store.keep_output(self.info.id, text, self.now)

    def clip(self, text: str, tokens: int) -> str:
        """The text if it fits, else its head and tail, with the whole stored for `read`."""
        return clip(text, tokens, self.window.estimator, self.keep_output)

    @property
    def now(self) -> float:
        return self.services.clock.now()

    @property
    def pins(self) -> list[Pin]:
        """Those in force."""
        now = self.now
        return [pin for pin in (*self.project_pins, *self.state.pins) if not pin.expires or pin.expires > now]

    @property
    def budget(self) -> Budget:
        model = self.window.model
        tier = None if model.local else self.services.prices.tier(model.id)
        return Budget.of(self.services.config, model.window, tier)

    @property
    def threshold(self) -> int:
        return threshold(self.window, self.budget, self.compaction_postponed_at)

    def forecast(self, *, running: bool, extra: int = 0) -> Forecast:
        return forecast(self.window, self.threshold, self.services.config.auto_compact, running=running, extra=extra)

    @property
    def quoter(self) -> Quoter:
        model = self.window.model
        server_grants_less = self.cache.tokens and self.cache.lifetime < SECONDS["1h"]
        lifetime = "5m" if server_grants_less else self.services.config.cache_lifetime
        return Quoter(self.services.prices, "" if model.local else model.id, lifetime)

    def quote(self, edit: ev.Edited) -> EditQuote:
        return quote_edit(self.window, self.window.edited(edit), self.cache.warm_tokens(self.now), self.quoter)

    def permissions(self) -> Permissions:
        """Read afresh for each call, so that a revoked grant stops at once."""
        services = self.services
        configured = services.config.permissions
        granted = [*configured.allow, *load_trust(services.project).allow, *self.state.grants]
        rules = {
            answer: [Rule.parse(text) for text in texts]
            for answer, texts in (("allow", granted), ("ask", configured.ask), ("deny", configured.deny))
        }
        for answer, rule in (parse_guard(pin.guard) for pin in self.pins if pin.guard):
            rules[answer].append(rule)
        return Permissions(services.project, rules["allow"] + services.allowed, rules["ask"], rules["deny"])

    def _store(self, entries: list[Entry]) -> None:
        self.services.store.append(self.info, [*(self._unstored or []), *entries])
        self._unstored = None

    def _apply(self, entry: Entry) -> None:
        window, event = self.window, entry.event
        if isinstance(event, _REWRITES):
            self._apply_rewrite(entry)
            return
        settings = (window.model.id, window.effort)
        window.apply(entry)
        self.state.apply(event)
        if isinstance(event, ev.Billed) and not window.model.local:
            is_uncached_summary = event.purpose == "summary" and event.usage.prompt == event.usage.input
            if event.purpose != "subagent" and not is_uncached_summary:
                self.cache.observe(event.started, event.usage)
                self._as_cached = None
        elif isinstance(event, ev.Replied) and event.retrieved_tokens:
            self.cache.tokens = min(self.cache.tokens, event.prompt_tokens)  # its bill counts the prompt once a pass
        elif isinstance(event, ev.PinsSet):
            self.known_pins.update((pin.id, pin) for pin in event.pins)
        elif settings != (window.model.id, window.effort) or isinstance(event, ev.Opened):
            self.cache.keep_only(0)
            self._as_cached = None

    def _apply_rewrite(self, entry: Entry) -> None:
        """It is set against what was cached, not against the edit before, so that an undo gets the cache back."""
        items, cache = self._as_cached = self._as_cached or (list(self.window.items), copy(self.cache))
        self.window.apply(entry)
        self.state.apply(entry.event)
        self.cache.tokens, self.cache.was_rewritten = cache.tokens, cache.was_rewritten
        self.cache.keep_only(reusable_prefix(self.window, items, self.window.items))
        self.compaction_postponed_at = 0
