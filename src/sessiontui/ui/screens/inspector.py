"""Every item in the window. Marks are gathered, priced, and applied as one batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from sessiontui.compaction.dead_weight import dead_weight
from sessiontui.compaction.stubs import stub
from sessiontui.journal.blocks import server_of
from sessiontui.journal.events import Category, Edited
from sessiontui.policy.quotes import EditQuote
from sessiontui.session.history import batch_edit
from sessiontui.text import plural, short_count, short_duration, sparkline
from sessiontui.ui import meter
from sessiontui.ui.entries import Plain, chunks
from sessiontui.ui.palette import CATEGORY_LOOKS, ERROR, GOOD, MUTED, WARNING
from sessiontui.ui.screens.base import Page, keys
from sessiontui.ui.screens.viewer import ViewerPage
from sessiontui.ui.widgets.line_view import LineView
from sessiontui.ui.widgets.readout import Readout
from sessiontui.ui.widgets.rows import Rows
from sessiontui.window.items import CATEGORY_NAMES, Item

_SORTS: dict[str, Callable[[Item], float]] = {
    "size": lambda item: -item.tokens,
    "order": lambda item: item.position,
    "category": lambda item: list(Category).index(item.category),
}
_MARKS = {
    "elide": ("E", ERROR),
    "restore": ("R", GOOD),
    "pin": ("P", WARNING),
    "off": ("O", ERROR),
    "range": ("┃", WARNING),
    "": (" ", ""),
}
_COLUMNS = f"    {'category':15}{'tokens':>7}{'share':>6}{'age':>5}{'¢/req':>7}  item"


@dataclass(frozen=True)
class Batch:
    edit: Edited | None
    pins: list[Item]
    span: tuple[Item, Item] | None = None  # to compact
    switched_off: Sequence[Item] = ()  # schemas of MCP tools
    opens_mcp: bool = False


@dataclass(frozen=True)
class Editing:
    """What the inspector needs beyond a reading, when the window is our own."""

    quote: Callable[[Edited], EditQuote]
    modified_at: Callable[[str], float]
    request: Callable[[], str]


class InspectorPage(Page[Batch]):
    AUTO_FOCUS = "Rows"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("e,space", "mark_elide"),
        Binding("p", "mark_pin"),
        Binding("d", "mark_dead_weight"),
        Binding("m", "mark_range"),
        Binding("s", "sort"),
        Binding("f", "filter"),
        Binding("slash", "search"),
        Binding("v", "view"),
        Binding("r", "request"),
        Binding("t", "timeline"),
        Binding("x", "mcp"),
        Binding("enter", "apply"),
        Binding("q", "cancel"),
    ]

    def __init__(self, reading: Callable[[], meter.Reading], editing: Editing | None = None) -> None:
        super().__init__()
        self._read, self._editing = reading, editing
        self._reading = reading()
        self._marks: dict[Item, str] = {}
        self._range: list[Item] = []
        self._dead: dict[str, str] = {}
        self._total = 1
        self._cents_per_token: float | None = None
        self._sort = "size"
        self._category: Category | None = None
        self._search = Input(placeholder="Search the items' text", compact=True)
        self.rows = Rows(self._draw, "Nothing matches.")
        self._preview = LineView()
        self._title, self._batch = Readout(classes="title"), Readout(classes="note")
        self._panel, self._bar = Readout(id="panel"), Readout(id="bar")

    def compose(self) -> ComposeResult:
        with Horizontal():
            with Vertical():
                yield from (
                    self._title,
                    self._bar,
                    self._search,
                    Readout(Text(_COLUMNS[1:]), classes="label"),
                )
                yield from (self.rows, self._preview, self._batch)
            yield self._panel
        if self._editing:
            yield keys("e elide/restore · p pin · d dead weight · m range to compact · enter apply")
        yield keys(
            "s sort · f filter · / search · v view · "
            + ("r request · x MCP" if self._editing else "t timeline")
            + " · esc close"
        )

    def on_mount(self) -> None:
        self.reload()
        self.set_interval(1, self._show_meter)

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_meter)

    def reload(self) -> None:
        self._reading = self._read()
        window = self._reading.report.window
        self._dead = dead_weight(window, self._editing.modified_at) if self._editing else dead_weight(window)
        self._total = max(1, window.total)
        self._cents_per_token = self._reading.report.quoter.per_request(100, self._total)
        self._list(self.rows.index)

    def on_input_changed(self) -> None:
        self._list()

    def on_input_submitted(self) -> None:
        self.rows.focus()

    def on_rows_moved(self) -> None:
        item = self.rows.current
        server = [Plain(self._reading.report.servers[server_of(item.tool)], WARNING)] if item and item.tool else []
        self._preview.show([*server, *chunks(item.text or "(no text)")] if item else [])

    def action_cancel(self) -> None:
        if self._search.display:
            self._search.value, self._search.display = "", False
            self.rows.focus()
        else:
            super().action_cancel()

    def action_sort(self) -> None:
        names = list(_SORTS)
        self._sort = names[(names.index(self._sort) + 1) % len(names)]
        self._list()

    def action_filter(self) -> None:
        present = {item.category for item in self._reading.report.items}
        cycle = [
            None,
            *(category for category in Category if category in present or category is self._category),
        ]
        self._category = cycle[(cycle.index(self._category) + 1) % len(cycle)]
        self._list()

    def action_search(self) -> None:
        self._search.display = True
        self._search.focus()

    def action_view(self) -> None:
        if item := self.rows.current:
            self.app.push_screen(ViewerPage(f"#{item.id}  {item.label}", chunks(item.text)))

    def action_request(self) -> None:
        if self._editing:
            self.app.push_screen(ViewerPage("The next request", chunks(self._editing.request())))

    def action_timeline(self) -> None:
        if findings := self._reading.report.findings:
            self.app.push_screen(ViewerPage("Timeline", chunks("\n".join(findings))))

    def action_mcp(self) -> None:
        if self._editing:
            self.dismiss(Batch(None, [], opens_mcp=True))

    def action_mark_elide(self) -> None:
        if (item := self.rows.current) and self._editing:
            if item.tool:
                self._toggle(item, "off")
            elif item.original or stub(item):
                self._toggle(item, "restore" if item.original else "elide")
            else:
                self.notify(f"{CATEGORY_NAMES[item.category]}: this item cannot be elided.", severity="warning")

    def action_mark_pin(self) -> None:
        if (item := self.rows.current) and self._editing and item.text:
            self._toggle(item, "pin")

    def action_mark_dead_weight(self) -> None:
        if self._editing:
            self._range = []
            self._marks |= {
                item: "elide" for item in self._reading.report.items if item.id in self._dead and stub(item)
            }
            self._show_batch()

    def action_mark_range(self) -> None:
        if (item := self.rows.current) and self._editing and item.role and item.position >= 0:
            self._marks, self._sort = {}, "order"
            self._range = sorted([*self._range, item], key=_SORTS["order"]) if len(self._range) == 1 else [item]
            self._list()
            self.rows.action_move(self.rows.values.index(item))

    def action_apply(self) -> None:
        if len(self._range) == 2:
            self.dismiss(Batch(None, [], (self._range[0], self._range[1])))
        elif self._marks:
            self.dismiss(Batch(self._edit, self._marked("pin"), switched_off=self._marked("off")))
        else:
            self.action_view()

    def _marked(self, mark: str) -> list[Item]:
        return [item for item, chosen in self._marks.items() if chosen == mark]

    @property
    def _edit(self) -> Edited | None:
        elide, restore = self._marked("elide"), self._marked("restore")
        return batch_edit(elide, restore) if elide or restore else None

    def _toggle(self, item: Item, mark: str) -> None:
        self._range = []
        if self._marks.pop(item, "") != mark:
            self._marks[item] = mark
        self.rows.action_move(1)
        self._show_batch()

    def _list(self, index: int = 0) -> None:
        report, sought = self._reading.report, self._search.value.casefold()
        items = [item for item in report.items if self._category in (None, item.category)]
        if sought:
            items = [item for item in items if sought in f"{item.label}\n{item.text}".casefold()]
        self._preview.sought = self._search.value
        self.rows.show(sorted(items, key=_SORTS[self._sort]), index)
        self._show_meter()
        self._show_batch()

    def _show_meter(self) -> None:
        reading, right = self._read(), Text()
        if self._panel.display:
            self._panel.show(meter.panel(reading, self._panel.size.width))
        else:
            self._bar.show(meter.folded(reading, self._bar.size.width))
            growth = sparkline(reading.report.sizes_by_turn[-12:])
            right = Text.assemble((f"{growth}  cache ", MUTED), meter.cache_status(reading))
        only = f" · {CATEGORY_NAMES[self._category]} only" if self._category else ""
        left = Text(f"{plural(len(self.rows.values), 'item')} by {self._sort}{only} · {reading.report.name}")
        self._title.show(meter.spread(left, right, self._title.size.width))

    def _show_batch(self) -> None:
        parts = []
        if self._range:
            parts.append("Enter compacts this range." if self._range[1:] else "Press m on the range's other end.")
        if (edit := self._edit) and self._editing:
            parts.append(str(self._editing.quote(edit)))
        if pins := self._marked("pin"):
            parts.append(f"Pins {plural(len(pins), 'item')}.")
        if tools := self._marked("off"):
            parts.append(
                f"Switches off {plural(len(tools), 'tool')}, {short_count(sum(t.tokens for t in tools))} tokens."
            )
        dead = [item.tokens for item in self._reading.report.items if item.id in self._dead]
        idle = f"Dead weight: {short_count(sum(dead))} tokens in {plural(len(dead), 'item')}." if dead else ""
        self._batch.show(Text(" ".join(parts), WARNING) if parts else Text(idle or self._reading.report.totals, MUTED))
        self.rows.refresh()

    def _draw(self, item: Item, width: int) -> Text:
        in_range = self._range and self._range[0].position <= item.position <= self._range[-1].position
        cents = "–" if self._cents_per_token is None else f"{self._cents_per_token * item.tokens:.3f}"
        age = short_duration(self._reading.now - item.at) if item.at else ""
        figures = f"{item.tokens / self._total:6.0%}{age:>5}{cents:>7}  "
        tag = "elided" if item.original else self._dead.get(item.id, "")
        tag = "never used" if item.tool in self._reading.report.unused_tools else tag
        return Text.assemble(
            _MARKS["range" if in_range else self._marks.get(item, "")],
            " ",
            CATEGORY_LOOKS[item.category],
            f" {CATEGORY_NAMES[item.category]:13}{short_count(item.tokens):>7}",
            (figures, MUTED),
            (f"[{tag}] " if tag else "", WARNING),
            item.label,
        )
