"""What dialogs and pages share."""

import asyncio
import time
from typing import Any, ClassVar, TypeVar

from rich.text import Text
from textual.app import App
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel
from textual.screen import ModalScreen

from sessiontui.text import printable
from sessiontui.ui.widgets.readout import Readout, key_hints
from sessiontui.ui.width import width_class

T = TypeVar("T")
_REMARK_SECONDS = 5


class Overlay(ModalScreen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel", priority=True)]

    _warned_of: object = None
    _remarked_at = 0.0

    def on_compose(self) -> None:
        self.add_class(width_class(self.app))

    def is_meant(self, what: object, warning: str) -> bool:
        """For what cannot be taken back: false the first time, with the warning, and true the second."""
        is_repeated, self._warned_of = what == self._warned_of and self._is_remarking, what
        if is_repeated:
            self._warned_of = None
            self.app.clear_notifications()
        else:
            self.remark(warning, "warning")
        return is_repeated

    def remark(self, text: str, severity: SeverityLevel = "information") -> None:
        """A toast about this screen, which goes with it."""
        self.app.clear_notifications()
        self.notify(text, severity=severity, timeout=_REMARK_SECONDS)
        self._remarked_at = time.monotonic()

    @property
    def _is_remarking(self) -> bool:
        return time.monotonic() - self._remarked_at < _REMARK_SECONDS

    def on_unmount(self) -> None:
        if self._is_remarking:
            self.app.clear_notifications()

    def may_leave(self) -> bool:
        return True

    def action_cancel(self) -> None:
        if self.may_leave():
            self.dismiss(None)

    async def answer(self, app: App[Any]) -> T | None:
        """Show the screen until it is dismissed, or until whoever waits for it is interrupted."""
        result: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        app.push_screen(self, lambda value: None if result.done() else result.set_result(value))
        try:
            return await result
        finally:
            if result.cancelled() and app.is_running and app.screen_stack[-1:] == [self]:
                self.dismiss(None)


class Dialog(Overlay[T]):
    """A box over the screen."""

    DEFAULT_CLASSES = "dialog"


class Page(Overlay[T]):
    """The whole screen."""

    DEFAULT_CLASSES = "page"


def title(text: str) -> Readout:
    return Readout(Text(printable(text)), classes="title")


def note(text: str, style: str = "") -> Readout:
    return Readout(Text(printable(text), style), classes="note")


def keys(hints: str) -> Readout:
    return Readout(key_hints(hints), classes="keys")
