"""A dialog that takes one line, and stays open until that has worked."""

from collections.abc import Awaitable, Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input

from sessiontui.errors import UserError
from sessiontui.ui.palette import ACCENT, ERROR, MUTED
from sessiontui.ui.screens.base import Dialog, keys, note, title
from sessiontui.ui.widgets.readout import Readout


class EntryDialog(Dialog[str]):
    """Its result is what `take` returns."""

    def __init__(
        self, heading: str, about: str, take: Callable[[str], Awaitable[str]], value: str = "", *, secret: bool = False
    ) -> None:
        super().__init__()
        self._heading, self._about, self._take = heading, about, take
        self._input = Input(value, password=secret, compact=True, classes="entry")
        self._outcome = Readout(classes="note")

    def compose(self) -> ComposeResult:
        with Vertical():
            yield from (title(self._heading), note(self._about, MUTED), self._input, self._outcome)
            yield keys("enter accept · esc cancel")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.run_worker(self._try(event.value.strip()), exclusive=True)

    async def _try(self, text: str) -> None:
        self._outcome.show(Text("◌ Checking", ACCENT))
        try:
            self.dismiss(await self._take(text))
        except UserError as error:
            self._outcome.show(Text(str(error), ERROR))
