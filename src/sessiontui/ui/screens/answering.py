"""A screen that comes up unbidden may land on someone who is typing. Their keys must not answer it."""

from typing import TypeVar

from textual import events

from sessiontui.ui.screens.base import Overlay
from sessiontui.ui.widgets.prompt import Prompt

T = TypeVar("T")
_DELIBERATE_KEYS = ("up", "down", "left", "right", "tab", "shift+tab")


class Answering(Overlay[T]):
    """Typing goes on into the draft. While there is one, Enter answers only after an arrow key or Tab."""

    def __init__(self, prompt: Prompt) -> None:
        super().__init__()
        self._prompt = prompt
        self._has_attention = not prompt.text

    @property
    def takes_typing(self) -> bool:
        """Whether the focused widget has a use for letters."""
        return False

    def on_key(self, event: events.Key) -> None:
        self._has_attention |= self.takes_typing or event.key in _DELIBERATE_KEYS
        if self.takes_typing:
            return
        if event.is_printable and (self._prompt.text or event.key != "space"):
            self._type(event.character or "")
        elif event.key == "backspace":
            self._prompt.action_delete_left()
        elif event.key == "enter" and not self._has_attention:
            self.remark("Your draft is waiting behind this. To answer, press an arrow key first.")
        else:
            return
        event.stop()

    def on_paste(self, event: events.Paste) -> None:
        if not self.takes_typing:
            self._type(event.text)

    def _type(self, text: str) -> None:
        if not self._prompt.text:
            self.remark("Typing goes into your message, behind this.")
        self._prompt.insert(text)
        self._has_attention = False
