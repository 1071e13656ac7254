"""A question with a few answers."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from sessiontui.agent.frontend import Question
from sessiontui.ui.entries import Diff, chunks
from sessiontui.ui.screens.answering import Answering
from sessiontui.ui.screens.base import keys, title
from sessiontui.ui.widgets.line_view import LineView
from sessiontui.ui.widgets.prompt import Prompt
from sessiontui.ui.widgets.rows import Rows

_MOST_OPTIONS_SHOWN = 12


class QuestionDialog(Answering[str]):
    DEFAULT_CLASSES = "dialog"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose"),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    def __init__(self, question: Question, prompt: Prompt) -> None:
        super().__init__(prompt)
        self._question = question
        self._rows: Rows[str] = Rows(lambda answer, _: Text(question.options[answer]))
        self._detail = LineView()

    def compose(self) -> ComposeResult:
        question = self._question
        self._detail.entries = chunks(question.detail) + (chunks(f"\n{question.diff}", Diff) if question.diff else [])
        self._rows.styles.height = options = min(_MOST_OPTIONS_SHOWN, len(question.options))
        width, room = min(90, self.app.size.width) - 4, max(1, self.app.size.height - options - 6)
        needed = sum(len(entry.render(width)) for entry in self._detail.entries[:3]) if question.detail else 0
        self._detail.styles.height = min(needed, room)
        with Vertical():
            yield title(question.title)
            yield self._detail
            yield self._rows
            yield keys(
                "↑↓ choose · enter answer · esc stop" + (" · pgdn there is more to read" if needed > room else "")
            )

    def on_mount(self) -> None:
        answers, chosen = list(self._question.options), self._question.chosen
        self._rows.show(answers, answers.index(chosen) if chosen in answers else 0)

    def action_choose(self) -> None:
        self.dismiss(self._rows.current)

    def action_page(self, pages: int) -> None:
        self._detail.scroll_pages(pages)
