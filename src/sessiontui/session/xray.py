"""Reports on files from elsewhere: a Claude Code transcript, or a request body. It only reads, and needs no key."""

import math
from bisect import bisect
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from sessiontui.config import Config
from sessiontui.economy.cache import CacheState
from sessiontui.economy.ledger import Spending
from sessiontui.economy.prices import Prices
from sessiontui.errors import UserError
from sessiontui.journal.events import Billed, Usage
from sessiontui.policy.quotes import Quoter
from sessiontui.policy.replay import SUMMARY_TOKENS, replay, steps_of
from sessiontui.session.report import Report
from sessiontui.text import dollars, load_json, plural, short_count, short_duration, sparkline
from sessiontui.window.budget import Budget
from sessiontui.window.claude_code import ClaudeCodeTranscript
from sessiontui.window.request_body import window_of_request
from sessiontui.window.window import Window

MAX_FILE_BYTES = 1_000_000_000
_MAX_RECORD_BYTES = 128_000_000  # a request, or one line of a transcript
_MOST_REPLAYED = 1000
_CHART_WIDTH = 70
_NOTICEABLE_REWRITE = 5000  # tokens


class Xray:
    """Each `report` takes in what has been appended to the file since the last."""

    def __init__(self, path: Path, config: Config, *, is_growing: bool = False) -> None:
        self._path = path
        self._config = config
        self._is_growing = is_growing
        self._prices = Prices(config.prices)
        self._transcript = ClaudeCodeTranscript()
        self._offset = self._inode = 0

    def report(self) -> Report:
        try:
            self._read_on()
            if self._transcript.is_empty and not self._is_growing:
                return self._report(self._request_window(), [], [])
        except OSError as error:
            raise UserError(f"Cannot read {self._path}: {error.strerror}.") from None
        transcript = self._transcript
        bills = [replace(bill, cost=self._prices.cost(bill.model, bill.usage)) for bill in transcript.bills()]
        return self._report(transcript.window(), bills, self._findings(bills))

    def _read_on(self) -> None:
        status = self._path.stat()
        size = status.st_size
        self._check_size(size)
        if size < self._offset or status.st_ino != self._inode:
            self._transcript, self._offset, self._inode = ClaudeCodeTranscript(), 0, status.st_ino
        with self._path.open("rb") as file:
            if self._offset:  # a pipe cannot seek
                file.seek(self._offset)
            while line := file.readline(_MAX_RECORD_BYTES + 1):
                if len(line) > _MAX_RECORD_BYTES:
                    raise UserError(f"{self._path} has a line over the 128 MB limit.")
                if self._is_growing and not line.endswith(b"\n"):
                    break  # still being written
                self._transcript.feed(line)
                self._offset += len(line)
                self._check_size(self._offset)  # a pipe has no size

    def _check_size(self, size: int) -> None:
        if size > MAX_FILE_BYTES:
            raise UserError(f"{self._path} is over the 1 GB limit.")

    def _request_window(self) -> Window:
        if self._offset > _MAX_RECORD_BYTES:
            raise UserError(f"{self._path} is no Claude Code transcript, and is over a request's 128 MB limit.")
        try:
            body = load_json(self._path.read_bytes()) if self._path.is_file() else None
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict) or "messages" not in body:
            raise UserError(f"{self._path} is neither a Claude Code transcript in UTF-8 nor a Messages API request.")
        return window_of_request(body)

    def _report(self, window: Window, bills: list[Billed], findings: list[str]) -> Report:
        cache, model, transcript = CacheState(), window.model, self._transcript
        for bill in bills:
            cache.observe(bill.started, bill.usage)
        quoter = Quoter(self._prices, model.id, self._config.cache_lifetime)
        budget = Budget(model.window)  # ours does not bind another tool
        compactions = len(transcript.compaction_times)
        return Report(
            self._path.name,
            window,
            budget,
            quoter,
            cache,
            bills,
            compactions,
            transcript.last_request_tokens,
            findings,
        )

    def _findings(self, bills: list[Billed]) -> list[str]:
        damaged = self._transcript.damaged_lines
        lines = [f"Damaged: {plural(damaged, 'line')}. The rest was read.", ""] if damaged else []
        if not bills:
            return lines
        marks = dict(self._marks(bills))
        peak = max(bill.usage.prompt for bill in bills)
        per_column = math.ceil(len(bills) / _CHART_WIDTH)
        columns = [range(at, min(len(bills), at + per_column)) for at in range(0, len(bills), per_column)]
        lines += [
            f"Size over time (peak {short_count(peak)}; C compaction, ! cache rewrite)",
            "  " + sparkline([max(bills[index].usage.prompt for index in column) for column in columns]),
            "  " + "".join(max(marks.get(index, " ")[0] for index in column) for column in columns),
            *(f"  {mark}" for mark in marks.values()),
        ]
        scope = f" for the first {_MOST_REPLAYED:,} requests" if len(bills) > _MOST_REPLAYED else ""
        steps = steps_of(bills[:_MOST_REPLAYED], self._transcript.turn_starts)
        paid = Spending.of(bills[:_MOST_REPLAYED]).total
        if paid and (ours := replay(steps, bills[-1].model, self._config)):
            lines += [
                f"\nEstimate (a simulation){scope}:",
                f"{dollars(ours.cost)} under sessiontui's policy, against {dollars(paid)}.",
                "It assumes the same work after each compaction. Both leave out subagents.",
            ]
        return lines

    def _marks(self, bills: list[Billed]) -> Iterator[tuple[int, str]]:
        compactions = sorted(self._transcript.compaction_times)
        for index, (before, bill) in enumerate(pairwise(bills), 1):
            usage, when = bill.usage, f"{datetime.fromtimestamp(bill.started):%m-%d %H:%M}"
            rewritten = min(before.usage.prompt, usage.prompt) - usage.read
            if bisect(compactions, before.started) < bisect(compactions, bill.started):
                # Transcripts omit the summary request, so it is priced as a warm one.
                summary = self._prices.total(bill.model, Usage(read=before.usage.prompt, output=SUMMARY_TOKENS))
                sizes = f"{short_count(before.usage.prompt)} → {short_count(usage.prompt)}"
                price = dollars(summary + bill.cost.writes if summary and bill.cost else None)
                yield index, f"C {when}  compacted {sizes}: about {price}"
            elif rewritten >= _NOTICEABLE_REWRITE:
                warm = self._prices.total(bill.model, Usage(read=usage.prompt, output=usage.output))
                gap = short_duration(bill.started - before.started)
                extra = bill.cost.total - warm if warm and bill.cost else None
                yield index, f"! {when}  rewrote {short_count(rewritten)} after {gap}: {dollars(extra)} extra"
