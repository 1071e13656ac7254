"""The working budget, and every size that is a share of it."""

from dataclasses import dataclass

from sessiontui.config import Config

DEFAULT_BUDGET = 120_000


@dataclass(frozen=True)
class Budget:
    tokens: int

    @classmethod
    def of(cls, config: Config, window: int, price_tier: int | None) -> "Budget":
        # A tenth below the tier leaves room for the round that crosses the budget, and for its summary.
        default = min(DEFAULT_BUDGET, price_tier * 9 // 10) if price_tier else DEFAULT_BUDGET
        return cls(min(config.budget or default, int(window * config.max_window_share)))

    @property
    def after_compaction(self) -> int:
        return self.tokens // 2

    @property
    def tail(self) -> int:
        """Recent history, which compaction leaves verbatim."""
        return self.tokens // 6

    @property
    def tool_round(self) -> int:
        return self.tokens // 6

    @property
    def tool_result(self) -> int:
        return self.tokens // 10

    @property
    def image(self) -> int:
        return min(2700, self.tokens // 8)

    @property
    def instructions(self) -> int:
        return self.tokens // 6

    @property
    def memory(self) -> int:
        return max(200, self.tokens // 80)

    @property
    def large_paste(self) -> int:
        return self.tokens // 4

    @property
    def pins(self) -> int:
        return self.tokens // 6

    @property
    def between_pin_reminders(self) -> int:
        return self.tokens // 4

    @property
    def summary(self) -> int:
        """One chapter or handoff."""
        return max(300, self.tokens // 48)

    @property
    def chapters(self) -> int:
        return self.tokens // 12

    @property
    def carried(self) -> int:
        """The coded facts and the user's words, which get all that the facts leave."""
        return self.tokens * 13 // 100

    @property
    def carried_facts(self) -> int:
        return self.tokens // 25

    @property
    def recall(self) -> int:
        return max(300, self.tokens // 80)

    @property
    def retry_gap(self) -> int:
        """Growth before an automatic compaction that failed, was declined or was undone comes up again."""
        return self.tokens // 5
