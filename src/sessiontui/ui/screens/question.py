"""A question with a few answers."""

import time
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from sessiontui.agent.frontend import Question
from sessiontui.ui.entries import Diff, chunks
from sessiontui.ui.palette import MUTED
from sessiontui.ui.screens.base import Dialog, keys, title
from sessiontui.ui.widgets.line_view import LineView
from sessiontui.ui.widgets.prompt import Prompt
from sessiontui.ui.widgets.rows import Rows

TYPING_PAUSE = 1.0  # seconds
_MOST_OPTIONS_SHOWN = 12


class QuestionDialog(Dialog[str]):
    """Keys from someone who is still typing go on into their draft, and answer nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    def __init__(self, question: Question, prompt: Prompt) -> None:
        super().__init__()
        self.question = question
        self._prompt = prompt
        self._answers = list(question.options)
        self._rows = Rows(self._draw)
        self._detail = LineView()
        self._deaf_until = time.monotonic() + TYPING_PAUSE / 2 * bool(prompt.text)

    def compose(self) -> ComposeResult:
        question = self.question
        self._detail.entries = chunks(question.detail) + (chunks(f"\n{question.diff}", Diff) if question.diff else [])
        self._rows.styles.height = options = min(_MOST_OPTIONS_SHOWN, len(self._answers))
        width, room = min(90, self.app.size.width) - 4, max(1, self.app.size.height - options - 6)
        needed = sum(len(entry.render(width)) for entry in self._detail.entries[:3]) if question.detail else 0
        self._detail.styles.height = min(needed, room)
        with Vertical():
            yield title(question.title)
            yield self._detail
            yield self._rows
            yield keys("enter choose · 1-9 pick · esc stop" + " · pgdn read the rest first" * (needed > room))

    def on_mount(self) -> None:
        self._rows.show(self._answers)

    def on_key(self, event: events.Key) -> None:
        if event.key != "enter" and not event.is_printable:
            return
        is_listening = time.monotonic() >= self._deaf_until
        event.stop()  # or the screen that the answer opens would get this key too
        if is_listening and event.key == "enter":
            self.dismiss(self._rows.current)
        elif is_listening and event.key in map(str, range(1, len(self._answers) + 1)):
            self.dismiss(self._answers[int(event.key) - 1])
        elif event.key != "enter" and event.character:
            self._prompt.insert(event.character)
            self._deaf_until = time.monotonic() + TYPING_PAUSE

    def action_page(self, pages: int) -> None:
        self._detail.scroll_pages(pages)

    def _draw(self, answer: str, width: int) -> Text:
        number = self._answers.index(answer) + 1
        return Text.assemble((f"{number} " if number < 10 else "  ", MUTED), self.question.options[answer])
