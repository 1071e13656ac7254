"""The window's composition as text: a side panel, or two lines where there is no room for one."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from rich.text import Text

from sessiontui.journal.events import Category, Pin
from sessiontui.policy.forecast import Forecast
from sessiontui.session.report import Report
from sessiontui.text import countdown, one_line, short_count, sparkline
from sessiontui.ui.keys import way_to
from sessiontui.ui.palette import CATEGORY_LOOKS, FAINT, GOOD, MUTED, WARNING
from sessiontui.window.items import CATEGORY_NAMES

_MOST_LISTED = 5


@dataclass(frozen=True)
class Reading:
    report: Report
    now: float
    forecast: Forecast | None = None
    pins: Sequence[Pin] | None = None
    incoming: Mapping[Category, int] = field(default_factory=dict)  # a draft, or a reply as it streams
    is_kept_warm: bool = False

    @property
    def sizes(self) -> dict[Category, int]:
        sizes = self.report.window.categories()
        return {category: size + self.incoming.get(category, 0) for category, size in sizes.items()}


def stacked_bar(sizes: Mapping[Category, int], scale: int, width: int) -> Text:
    """The full width stands for `scale` tokens, or for the total if that is more."""
    total = sum(sizes.values())
    cells = {category: size * width / max(1, scale, total) for category, size in sizes.items() if size}
    drawn = {category: max(1, round(share)) if share >= 0.25 else 0 for category, share in cells.items()}
    target = max(bool(total), round(sum(cells.values())))
    while cells and (excess := sum(drawn.values()) - target):
        worst = (max if excess > 0 else min)(drawn, key=lambda category: drawn[category] - cells[category])
        drawn[worst] -= 1 if excess > 0 else -1
    parts = ((CATEGORY_LOOKS[category][0] * count, CATEGORY_LOOKS[category][1]) for category, count in drawn.items())
    return Text.assemble(*parts, ("·" * (width - target), FAINT))


def spread(left: Text, right: Text, width: int) -> Text:
    left = left.copy()
    left.truncate(max(0, width - right.cell_len - 1), overflow="ellipsis", pad=True)
    return Text.assemble(left, " ", right)


def cache_status(reading: Reading) -> Text:
    cache = reading.report.cache
    if left := cache.seconds_left(reading.now):
        state = "kept warm" if reading.is_kept_warm else "warm"
        return Text.assemble((f"{state} {countdown(left)}", WARNING if cache.is_expiring(reading.now) else GOOD))
    return Text.assemble(("cold" if cache.tokens or cache.was_rewritten else "empty", MUTED))


def folded(reading: Reading, width: int) -> Text:
    sizes, report = reading.sizes, reading.report
    figures = f"{short_count(sum(sizes.values()))} of {short_count(report.budget.tokens)}"
    right = Text.assemble((figures, "bold"), (_window_size(report), MUTED))
    if reading.forecast and reading.forecast.left is not None and reading.forecast.left < 100:
        right += Text("  ") + _forecast(reading.forecast)
    bar = stacked_bar(sizes, report.budget.tokens, max(8, width - right.cell_len - 1))
    legend = Text()
    for category in sorted(filter(sizes.__getitem__, sizes), key=sizes.__getitem__, reverse=True):
        entry = Text.assemble(_key(category), (f" ~{short_count(sizes[category])}  ", MUTED))
        if legend.cell_len + entry.cell_len - 2 > width:
            break
        legend += entry
    legend.rstrip()
    return Text.assemble(bar, " ", right, "\n", legend)


def panel(reading: Reading, width: int) -> Text:
    report, sizes = reading.report, reading.sizes
    window, total = report.window, sum(sizes.values())
    limits = f" of {short_count(report.budget.tokens)}{' budget' * report.has_budget}{_window_size(report)}"
    lines = [
        Text.assemble((f"Context {short_count(total)}", "bold"), (limits, MUTED)),
        stacked_bar(sizes, report.budget.tokens, width),
        Text(),
    ]
    for category, size in sizes.items():
        if size:
            figures = Text.assemble(f"~{short_count(size)}", (f"{size / total:5.0%}", MUTED))
            lines.append(spread(_key(category), figures, width))
    lines += [
        Text(),
        _field("Growth", Text.assemble((sparkline(report.sizes_by_turn[-(width - 9) :]), MUTED))),
    ]
    if reading.forecast:
        lines.append(_field("", _forecast(reading.forecast)))
    if not window.model.local:
        hits = f"  hit rate {report.cache.hit_rate:.0%}" if report.cache.tokens_sent else ""
        lines += [Text(), _field("Cache", Text.assemble(cache_status(reading), (hits, MUTED)))]
    if report.subagents:
        lines += [Text(), _field("Agents", Text.assemble(f"{len(report.subagents)} used  ", (report.delegated, MUTED)))]
    if reading.pins is not None:
        pins = [Text(f"{'◆' if pin.guard else '●'} {one_line(pin.text, width - 11)}") for pin in reading.pins]
        more = [Text(f"and {len(pins) - _MOST_LISTED} more", MUTED)] * (len(pins) > _MOST_LISTED)
        lines += _section("Pins", pins[:_MOST_LISTED] + more or [Text(f"none; {way_to('pin')} pins a rule", MUTED)])
    largest = heapq.nlargest(_MOST_LISTED, report.items, key=attrgetter("tokens"))
    rows = [spread(Text(item.label), Text(short_count(item.tokens), MUTED), width - 9) for item in largest]
    return Text("\n").join(lines + _section("Largest", rows))


def _window_size(report: Report) -> str:
    return f" ({short_count(report.window.model.window)} window)" if report.has_budget else " window"


def _key(category: Category) -> Text:
    return Text.assemble(CATEGORY_LOOKS[category], " ", CATEGORY_NAMES[category])


def _forecast(forecast: Forecast) -> Text:
    return Text.assemble((str(forecast), WARNING if forecast.is_near else MUTED))


def _field(name: str, value: Text) -> Text:
    return Text.assemble((f"{name:9}", "bold"), value)


def _section(name: str, rows: list[Text]) -> list[Text]:
    return [Text(), *(_field("" if number else name, row) for number, row in enumerate(rows))]
