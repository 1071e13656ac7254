"""The conversation, with a cursor for acting on one item."""

from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from sessiontui.ui.widgets.line_view import Entry, LineView

MARGIN = 7
KEYS = "↑↓ move · enter fold · p pin · c copy · / find · esc back"


class Transcript(LineView, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("home", "move(-1_000_000)"),
        Binding("end", "move(1_000_000)"),
        Binding("enter,space", "fold"),
        Binding("p", "pin"),
        Binding("c,y", "copy"),
        Binding("slash", "screen.find"),
    ]

    @dataclass
    class PinWanted(Message):
        text: str

    def __init__(self) -> None:
        super().__init__(margin=MARGIN, follows=True)

    @property
    def pointed_at(self) -> Entry | None:
        return self.entries[self.cursor] if self.cursor is not None and self.cursor < len(self.entries) else None

    def on_focus(self) -> None:
        self.action_move(0)

    def on_blur(self) -> None:
        self.cursor = None
        self.redraw()

    def action_move(self, steps: int) -> None:
        if count := len(self.entries):
            self.point_at(max(0, min(count - 1, (count if self.cursor is None else self.cursor) + steps)))

    def action_fold(self) -> None:
        if entry := self.pointed_at:
            entry.set_open(not entry.is_open)
            self.redraw()
            self.action_move(0)

    def action_pin(self) -> None:
        if entry := self.pointed_at:
            self.post_message(self.PinWanted(entry.source))

    def action_copy(self) -> None:
        if entry := self.pointed_at:
            self.app.copy_to_clipboard(entry.source)
            self.notify("Copied.")
