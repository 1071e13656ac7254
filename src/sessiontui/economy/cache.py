"""What the server has cached, and until when, as far as its responses show."""

from dataclasses import dataclass

from sessiontui.config import CacheLifetime
from sessiontui.journal.events import Usage

SECONDS: dict[CacheLifetime, int] = {"5m": 300, "1h": 3600}


@dataclass
class CacheState:
    tokens: int = 0
    started: float = 0  # the lifetime runs from the start of the last request
    lifetime: int = SECONDS["5m"]
    was_rewritten: bool = False  # since the last request, so a miss is no surprise
    tokens_read: int = 0
    tokens_sent: int = 0

    def observe(self, started: float, usage: Usage) -> None:
        self.renew(started, usage)
        self.tokens_read += usage.read
        self.tokens_sent += usage.prompt

    def renew(self, started: float, usage: Usage) -> None:
        if not usage.prompt:
            return
        if usage.write_5m or usage.write_1h:  # a plain read renews the lifetime that the entry had
            self.lifetime = SECONDS["5m" if usage.write_5m else "1h"]
        self.tokens = usage.prompt - usage.input
        self.started = started
        self.was_rewritten = False

    def keep_only(self, tokens: int) -> None:
        """History changed after this many tokens."""
        self.was_rewritten |= tokens < self.tokens
        self.tokens = min(self.tokens, tokens)

    def seconds_left(self, now: float) -> float:
        return max(0, self.started + self.lifetime - now) if self.tokens else 0

    def warm_tokens(self, now: float) -> int:
        return self.tokens if self.seconds_left(now) else 0

    def has_lapsed(self, now: float) -> bool:
        return bool(self.tokens or self.was_rewritten) and now >= self.started + self.lifetime

    def is_expiring(self, now: float) -> bool:
        return 0 < self.seconds_left(now) <= self.lifetime - self.ping_interval

    @property
    def ping_interval(self) -> float:
        """Four minutes of five, 55 of 60. The warning comes then too."""
        return self.lifetime - min(300, self.lifetime / 5)

    @property
    def hit_rate(self) -> float:
        return self.tokens_read / self.tokens_sent if self.tokens_sent else 0


def expected_usage(total: int, cached: int, lifetime: CacheLifetime, output: int = 0) -> Usage:
    """What a request of `total` tokens is billed for when the first `cached` are warm."""
    read = min(total, cached)
    if lifetime == "1h":
        return Usage(read=read, write_1h=total - read, output=output)
    return Usage(read=read, write_5m=total - read, output=output)
