"""Task state: what must hold whatever happens to the conversation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sessiontui.journal.events import (
    AnyEvent,
    Billed,
    Delegated,
    GrantsSet,
    HandedOff,
    IssueLinked,
    Pin,
    PinsSet,
    Said,
    ToolFinished,
    ToolStarted,
)


@dataclass
class TaskState:
    pins: list[Pin] = field(default_factory=list)
    grants: list[str] = field(default_factory=list)
    bills: list[Billed] = field(default_factory=list)
    turn_start: int = 0  # index of the latest turn's first bill
    running_calls: set[str] = field(default_factory=set)
    issue: str = ""
    spent: float = 0
    has_unpriced_bills: bool = False
    has_unsaved_progress: bool = False
    _runs: dict[str, Delegated] = field(default_factory=dict)

    @classmethod
    def of(cls, events: Iterable[AnyEvent]) -> "TaskState":
        state = cls()
        for event in events:
            state.apply(event)
        return state

    def apply(self, event: AnyEvent) -> None:
        match event:
            case PinsSet():
                self.pins = event.pins
            case GrantsSet():
                self.grants = event.rules
            case Billed():
                self.bills.append(event)
                self.spent += event.cost.total if event.cost else 0
                self.has_unpriced_bills |= event.cost is None
            case Delegated():
                self._runs[event.session] = event  # its end takes the place of its start
            case ToolStarted():
                self.running_calls.add(event.call_id)
            case ToolFinished():
                self.running_calls.discard(event.call_id)
            case Said():
                self.turn_start = len(self.bills)
                self.has_unsaved_progress = True
            case IssueLinked():
                self.issue = event.url
            case HandedOff():
                self.has_unsaved_progress = False

    @property
    def subagents(self) -> list[Delegated]:
        return list(self._runs.values())

    @property
    def own_bills(self) -> Iterator[Billed]:
        """Those of this window's requests, latest first."""
        return (bill for bill in reversed(self.bills) if bill.purpose != "subagent")

    @property
    def cost(self) -> float | None:
        """The session's cost, or None if part of it has no known price."""
        return None if self.has_unpriced_bills else self.spent
