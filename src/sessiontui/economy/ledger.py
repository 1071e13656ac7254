"""Spending, added up by what it was for."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sessiontui.journal.events import Billed, Cost

_BY_PURPOSE = {"ping": "pings", "summary": "summaries", "subagent": "subagents"}
COLUMNS = (*Cost.__struct_fields__, *_BY_PURPOSE.values())


@dataclass
class Spending:
    parts: dict[str, float] = field(default_factory=lambda: dict.fromkeys(COLUMNS, 0.0))
    unpriced_requests: int = 0

    @classmethod
    def of(cls, bills: Iterable[Billed]) -> "Spending":
        spending = cls()
        for bill in bills:
            if bill.cost is None:
                spending.unpriced_requests += 1
            elif bill.purpose == "turn":
                for name in bill.cost.__struct_fields__:
                    spending.parts[name] += getattr(bill.cost, name)
            else:
                spending.parts[_BY_PURPOSE[bill.purpose]] += bill.cost.total
        return spending

    @property
    def known(self) -> float:
        return sum(self.parts.values())

    @property
    def total(self) -> float | None:
        return None if self.unpriced_requests else self.known
