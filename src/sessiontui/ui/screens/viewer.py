"""Long text to read."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from sessiontui.ui.screens.base import Page, keys, title
from sessiontui.ui.widgets.line_view import Entry, LineView


class ViewerPage(Page[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "lines(-1)"),
        Binding("down", "lines(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown,space", "page(1)"),
        Binding("home", "start"),
        Binding("end", "end"),
        Binding("c", "copy"),
        Binding("q,enter", "cancel"),
    ]

    def __init__(self, heading: str, entries: list[Entry], margin: int = 0) -> None:
        super().__init__()
        self._heading = heading
        self.view = LineView(margin=margin)
        self.view.entries = entries

    def compose(self) -> ComposeResult:
        yield title(self._heading)
        yield self.view
        yield keys("↑↓ scroll · pgdn page · end to the end · c copy · esc close")

    def action_lines(self, lines: int) -> None:
        self.view.scroll_lines(lines)

    def action_page(self, pages: int) -> None:
        self.view.scroll_pages(pages)

    def action_start(self) -> None:
        self.view.show(self.view.entries)

    def action_end(self) -> None:
        self.view.to_end()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard("\n".join(entry.source for entry in self.view.entries))
        self.notify("Copied.")
