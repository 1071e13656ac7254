"""Where the user types: several lines, history, and completion of commands and files."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.message import Message
from textual.widgets import TextArea

from sessiontui.text import printable
from sessiontui.ui import palette
from sessiontui.ui.widgets.rows import Rows
from sessiontui.ui.widgets.still import Still

_MOST_SHOWN = 7


@dataclass(frozen=True)
class Completion:
    replaces: int  # characters before the cursor
    text: str
    help: str = ""


class SafeTextArea(TextArea):
    """Keeps control characters in its text, but never passes them to the terminal."""

    def get_line(self, line_index: int) -> Text:
        line = super().get_line(line_index)
        line.plain = printable(line.plain)
        return line


class Completions(Rows[Completion], can_focus=False):
    def __init__(self) -> None:
        super().__init__(lambda c, _: Text.assemble(f"{c.text:14} ", (c.help, palette.MUTED)))

    def offer(self, completions: list[Completion]) -> None:
        if completions or self.values:
            self.display = bool(completions)
            self.styles.height = min(_MOST_SHOWN, len(completions))
            self.show(completions)


class Prompt(Still, SafeTextArea):
    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, completions: Completions) -> None:
        placeholder = "Ask anything. / for commands, @ for files, ^j for a new line"
        super().__init__(placeholder=placeholder, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self.complete: Callable[[str], list[Completion]] = lambda text: []
        self.sent: list[str] = []
        self.typed_at = 0.0
        self.completions = completions
        self._steps_back = 0
        self._draft = ""

    def set_text(self, text: str) -> None:
        self.replace(text, (0, 0), self.document.end)  # unlike assigning, this can be undone
        self.move_cursor(self.document.end)

    def take_text(self) -> str:
        """Clear the prompt. Its text stays one Up away."""
        text, self._steps_back = self.text, 0
        if text.strip() and self.sent[-1:] != [text]:
            self.sent.append(text)
        self.load_text("")
        self.completions.offer([])
        return text

    async def _on_key(self, event: events.Key) -> None:
        self.typed_at = time.monotonic()
        if self._handle(event.key):
            event.stop()
            event.prevent_default()
        elif event.is_printable or event.key == "backspace":
            self._steps_back = 0
            self.call_after_refresh(self._offer_completions)

    def _handle(self, key: str) -> bool:
        if key in ("enter", "tab"):
            self._offer_completions()
        completion = self.completions.current
        if completion and key in ("up", "down"):
            self.completions.action_move(1 if key == "down" else -1)
        elif completion and key in ("tab", "enter"):
            row, column = self.cursor_location
            self.replace(f"{completion.text} ", (row, column - completion.replaces), (row, column))
            self.completions.offer([])
            is_whole = completion.text.startswith("/") or completion.replaces == len(completion.text)
            if key == "enter" and is_whole:
                self.post_message(self.Submitted(self.take_text().rstrip()))
        elif key == "enter":
            if self.text.strip():
                self.post_message(self.Submitted(self.take_text()))
        elif key in ("ctrl+j", "shift+enter"):
            self.insert("\n")
        elif key == "up" and self.navigator.is_first_wrapped_line(self.cursor_location):
            self._recall(1)
        elif key == "down" and self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(-1)
        else:
            return False
        return True

    def _offer_completions(self) -> None:
        row, column = self.cursor_location
        before = "\n" * (row > 0) + self.document[row][:column]
        found = [] if self._steps_back else self.complete(before[-300:])
        if found != self.completions.values:
            self.completions.offer(found)

    def _recall(self, step: int) -> None:
        if 0 <= self._steps_back + step <= len(self.sent):
            self._draft = self._draft if self._steps_back else self.text
            self._steps_back += step
            self.set_text(self.sent[-self._steps_back] if self._steps_back else self._draft)
