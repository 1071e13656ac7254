"""A list that narrows as the user types, with a preview."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Input

from sessiontui.errors import UserError
from sessiontui.ui.entries import Plain
from sessiontui.ui.palette import MUTED
from sessiontui.ui.screens.base import Page, keys, title
from sessiontui.ui.widgets.line_view import Entry, LineView
from sessiontui.ui.widgets.rows import Rows

T = TypeVar("T")


@dataclass(frozen=True)
class Listing(Generic[T]):
    title: str
    search: Callable[[str], Sequence[T]]
    row: Callable[[T], tuple[str, str]]  # a muted lead, and the name
    preview: Callable[[T], list[Entry]]
    empty: str
    actions: dict[str, str] = field(default_factory=dict)  # key -> what it does
    query: str = ""
    placeholder: str = "Type to search"
    more_keys: str = ""
    margin: int = 0  # of the preview, for its entries' sizes
    is_live: bool = False  # its rows change by themselves
    has_short_previews: bool = False
    change: Callable[[T], Awaitable[None]] | None = None  # with it, an action keeps the page open


class PickerPage(Page[tuple[str, T]]):
    """Its result is the key that was pressed, and the value under the cursor."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", priority=True),
        Binding("down", "move(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    def __init__(self, listing: Listing[T]) -> None:
        super().__init__()
        self._listing = listing
        self.rows = Rows(self._draw)
        self.rows.can_focus = False
        self.preview = LineView(margin=listing.margin)
        self.heading = title(listing.title)

    def compose(self) -> ComposeResult:
        yield self.heading
        yield Input(self._listing.query, self._listing.placeholder, compact=True, select_on_focus=False)
        with Container(classes="panes stacks -short" if self._listing.has_short_previews else "panes stacks"):
            yield self.rows
            yield self.preview.add_class("preview")
        actions = [f"{key.replace('ctrl+', '^')} {label}" for key, label in self._listing.actions.items()]
        if self._listing.more_keys:
            yield keys(self._listing.more_keys)
        yield keys(" · ".join([*actions, "↑↓ choose", "pgdn read on", "esc close"]))

    def on_mount(self) -> None:
        self._search(self._listing.query)
        if self._listing.is_live:
            self.set_interval(1, self._update)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._search(event.value)

    def on_rows_moved(self) -> None:
        try:
            self.preview.show([] if self.rows.current is None else self._listing.preview(self.rows.current))
        except UserError as error:
            self.preview.show([Plain.notice(str(error), "error")])

    def on_key(self, event: events.Key) -> None:
        if event.key in self._listing.actions and self.rows.current is not None:
            event.stop()
            if self._listing.change:
                self.run_worker(self._change(self._listing.change, self.rows.current), exclusive=True)
            else:
                self.dismiss((event.key, self.rows.current))

    def search_again(self) -> None:
        self._search(self.query_one(Input).value)

    def action_move(self, steps: int) -> None:
        self.rows.action_move(steps)

    def action_page(self, pages: int) -> None:
        self.preview.scroll_pages(pages)

    async def _change(self, change: Callable[[T], Awaitable[None]], value: T) -> None:
        try:
            await change(value)
        except UserError as error:
            self.notify(str(error), severity="error")
        self._update()

    def _update(self) -> None:
        if (values := self._listing.search(self.query_one(Input).value)) != self.rows.values:
            self.rows.show(values, self.rows.index)
        self.rows.refresh()

    def _search(self, query: str) -> None:
        self.rows.empty = "Nothing matches." if query.strip() else self._listing.empty
        self.preview.sought = query.strip()
        try:
            self.rows.show(self._listing.search(query))
        except UserError as error:
            self.rows.empty = str(error)
            self.rows.show([])

    def _draw(self, value: T, width: int) -> Text:
        lead, name = self._listing.row(value)
        return Text.assemble((f"{lead}  ", MUTED), name)
