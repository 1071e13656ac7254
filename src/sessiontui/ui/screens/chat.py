"""The main screen's layout. It imports nothing of the core, so it is up before the core has loaded."""

from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input

from sessiontui.ui.widgets.prompt import Completions, Prompt
from sessiontui.ui.widgets.readout import Readout
from sessiontui.ui.widgets.still import Still
from sessiontui.ui.widgets.transcript import Transcript


class ChatScreen(Still, Screen[None]):
    AUTO_FOCUS = "Prompt"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "escape", priority=True),
        Binding("ctrl+c", "copy_or_stop", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    @dataclass
    class StopWanted(Message):
        may_mean_quit: bool = False

    def __init__(self, classes: str) -> None:
        super().__init__(classes=classes)
        self.transcript = Transcript()
        self.prompt = Prompt(Completions())
        self.header = Readout(id="header")
        self.panel = Readout(id="panel")
        self.bar = Readout(id="bar")
        self.status = Readout(id="status")
        self.keys = Readout(classes="keys")
        self._finder: Input | None = None

    def compose(self) -> ComposeResult:
        # Docked rather than nested: each container would be drawn, unseen, at every paint.
        yield from (self.header, self.bar, self.transcript, self.status, self.prompt.completions, self.prompt)
        yield from (self.keys, self.panel)

    async def action_find(self, text: str = "") -> None:
        if self._finder is None:
            self._finder = Input(placeholder="Find. Enter for the one before, Esc to stop there", compact=True)
            await self.mount(self._finder, before=self.prompt)
        self._finder.value = text
        self._finder.focus()

    def on_input_changed(self, event: Input.Changed) -> None:
        is_found = self.transcript.find(event.value, -1, from_here=True)
        event.input.set_class(bool(event.value) and not is_found, "-missing")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.transcript.find(event.value, -1)

    def action_page(self, pages: int) -> None:
        self.transcript.scroll_pages(pages)

    def action_escape(self) -> None:
        if self._finder:
            (self.prompt if self.transcript.cursor is None else self.transcript).focus()
            self._finder.remove()
            self._finder, self.transcript.sought = None, ""
            self.transcript.redraw()
        elif self.prompt.completions.values:
            self.prompt.completions.offer([])
        elif self.transcript.has_focus:
            self.prompt.focus()
            self.transcript.to_end()
        else:
            self.post_message(self.StopWanted())

    def action_copy_or_stop(self) -> None:
        if selected := self.get_selected_text() or self.prompt.selected_text:
            self.app.copy_to_clipboard(selected)
            self.clear_selection()
            self.notify("Copied.")
        elif not self.prompt.take_text():
            self.post_message(self.StopWanted(may_mean_quit=True))
