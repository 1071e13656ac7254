"""Editing a draft before it is accepted. The focus starts on the first button, so Enter accepts it as it is."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Button

from sessiontui.agent.frontend import Draft
from sessiontui.errors import UserError
from sessiontui.ui.external_editor import edit_externally
from sessiontui.ui.palette import ERROR, WARNING
from sessiontui.ui.screens.answering import Answering
from sessiontui.ui.screens.base import keys, note, title
from sessiontui.ui.widgets.prompt import Prompt, SafeTextArea

T = TypeVar("T")


class EditingPage(Answering[T]):
    DEFAULT_CLASSES = "page"
    AUTO_FOCUS = "Button"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "accept", priority=True),
        Binding("ctrl+g", "external_editor", priority=True),
    ]

    def __init__(self, text: str, prompt: Prompt) -> None:
        super().__init__(prompt)
        self.editor = SafeTextArea(text, classes="box", highlight_cursor_line=False)
        self.editor.cursor_blink = False
        self._drafted = self.editor.text
        self._warned_about = ""

    @property
    def takes_typing(self) -> bool:
        return not isinstance(self.focused, Button | None)

    def action_accept(self) -> None:
        self.query(Button).first().press()

    def action_cancel(self) -> None:
        if self.editor.text in (self._drafted, self._warned_about):
            super().action_cancel()
        else:
            self._warned_about = self.editor.text
            self.notify("Esc again discards your edits.", severity="warning")

    def action_external_editor(self) -> None:
        try:
            self.editor.text = edit_externally(self.app, self.editor.text)
        except UserError as error:
            self.notify(str(error), severity="error")


class DraftPage(EditingPage[tuple[str, str]]):
    def __init__(self, draft: Draft, prompt: Prompt) -> None:
        super().__init__(draft.text, prompt)
        self._draft = draft

    def compose(self) -> ComposeResult:
        yield title(self._draft.title)
        if self._draft.failure or self._draft.note:
            yield note(self._draft.failure or self._draft.note, ERROR if self._draft.failure else WARNING)
        yield self.editor
        with Horizontal(classes="buttons"):
            for action, label in self._draft.actions.items():
                yield Button(label, name=action, compact=True)
        yield keys("enter accept · tab next, or edit · ^s accept · ^g $EDITOR · esc cancel")

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss((event.button.name or "", self.editor.text))
