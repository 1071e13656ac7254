"""A list of one-line rows with a cursor. It draws only the visible ones, so its length costs nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from sessiontui.text import printable
from sessiontui.ui import palette

T = TypeVar("T")


class Rows(Widget, Generic[T], can_focus=True):
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
        Binding("home", "move(-1_000_000)"),
        Binding("end", "move(1_000_000)"),
    ]

    @dataclass
    class Moved(Message):
        pass

    def __init__(self, draw: Callable[[T, int], Text], empty: str = "", id: str | None = None) -> None:
        """`draw` is given a value and the width that there is for it."""
        super().__init__(id=id)
        self.values: Sequence[T] = ()
        self.index = 0
        self.empty = empty
        self._draw = draw
        self._first = 0

    @property
    def current(self) -> T | None:
        return self.values[self.index] if self.values else None

    def show(self, values: Sequence[T], index: int = 0) -> None:
        self.values, self.index = values, index
        self.action_move(0)

    def action_move(self, steps: int) -> None:
        self.index = max(0, min(len(self.values) - 1, self.index + steps))
        self.refresh()
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.action_move(self._first + offset.y - self.index)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        lowest = max(0, min(self._first, self.index, len(self.values) - height))
        self._first = max(lowest, self.index - height + 1)
        index = self._first + y
        is_current = index == self.index and bool(self.values)
        if index < len(self.values):
            text = Text("› " if is_current else "  ") + self._draw(self.values[index], width - 2)
        else:
            text = Text.assemble((f"  {self.empty}" if index == 0 else "", palette.MUTED))
        text.plain = printable(text.plain).replace("\n", " ").replace("\t", " ")
        text.truncate(width, overflow="ellipsis", pad=True)
        is_active = is_current and (self.has_focus or not self.can_focus)
        base = self.rich_style + palette.style(palette.HIGHLIGHT if is_active else "none")
        return Strip(text.render(self.app.console)).apply_style(base)
