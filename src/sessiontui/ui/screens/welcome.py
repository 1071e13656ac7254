"""The screen that a run without a key opens on."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from sessiontui.provider.embedded import DEFAULT_REPOSITORY, DEFAULT_SIZE
from sessiontui.ui.palette import ACCENT, ERROR, MUTED
from sessiontui.ui.screens.answering import Answering
from sessiontui.ui.screens.base import keys, note
from sessiontui.ui.widgets.prompt import Prompt
from sessiontui.ui.widgets.readout import Readout
from sessiontui.ui.widgets.rows import Rows

KEY_START = "sk-ant-"
_PITCH = "Chat and code with Claude, with the context window in plain view, priced, and under your control."
_WAYS = {
    "key": ("Enter an API key", "It is checked with a free call, and kept in your system's keyring."),
    "server": ("Use a local server", "Looks for llama-server, Ollama and LM Studio on this computer. No key, no bill."),
    "embedded": ("Run a model on this computer", f"Downloads {DEFAULT_REPOSITORY} ({DEFAULT_SIZE}) the first time."),
    "xray": ("X-ray your Claude Code sessions", "What filled their windows, and what that cost. It only reads."),
    "tour": ("Take the one-minute tour", "A scripted model drives the real app in a scratch project."),
}


class WelcomePage(Answering[str]):
    DEFAULT_CLASSES = "page"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose")]

    def __init__(self, prompt: Prompt, reason: str, last_choice: str = "key", problem: str = "") -> None:
        super().__init__(prompt)
        self._reason, self._last_choice, self._problem = reason, last_choice, problem
        self._rows: Rows[str] = Rows(lambda way, _: Text(_WAYS[way][0]))
        self._about = Readout(classes="note about")

    def compose(self) -> ComposeResult:
        with Vertical(classes="centre"), Vertical(classes="card"):
            yield from (note("sessiontui", f"bold {ACCENT}"), note(_PITCH), note(f"\n{self._reason}", "bold"))
            yield from (self._rows, self._about)
        yield keys("↑↓ choose · enter go · esc look around first")

    def on_mount(self) -> None:
        self._rows.styles.height = len(_WAYS)
        self._rows.show(list(_WAYS), list(_WAYS).index(self._last_choice))

    def on_rows_moved(self) -> None:
        way = self._rows.current or self._last_choice
        has_failed = self._problem and way == self._last_choice
        self._about.show(Text(self._problem, ERROR) if has_failed else Text(_WAYS[way][1], MUTED))

    def _type(self, text: str) -> None:
        super()._type(text)
        if text.strip().startswith(KEY_START):  # pasted a step early
            self.dismiss("key")

    def action_choose(self) -> None:
        self.dismiss(self._rows.current)
