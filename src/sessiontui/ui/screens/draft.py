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
        Binding("left", "next_button(-1)"),
        Binding("right", "next_button(1)"),
    ]

    def __init__(self, text: str, prompt: Prompt) -> None:
        super().__init__(prompt)
        self.editor = SafeTextArea(text, classes="box", highlight_cursor_line=False)
        self.editor.cursor_blink = False
        self._drafted = self.editor.text

    @property
    def takes_typing(self) -> bool:
        return not isinstance(self.focused, Button | None)

    def action_accept(self) -> None:
        (self.focused if isinstance(self.focused, Button) else self.query(Button).first()).press()

    def action_next_button(self, steps: int) -> None:
        if isinstance(self.focused, Button):
            buttons = list(self.query(Button))
            buttons[(buttons.index(self.focused) + steps) % len(buttons)].focus()

    def may_leave(self) -> bool:
        text = self.editor.text
        return text == self._drafted or self.is_meant(text, "Once more discards your edits.")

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
        enter = "" if self._draft.starts_in_editor else "enter accept · "
        yield keys(f"{enter}tab next, or edit · ^s accept · ^g $EDITOR · esc cancel")

    def on_mount(self) -> None:
        if self._draft.starts_in_editor:
            self.editor.focus().move_cursor(self.editor.document.end)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss((event.button.name or "", self.editor.text))
