"""Making one pin, and managing them all."""

from datetime import datetime
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Input

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.notes import update_pins
from sessiontui.errors import UserError
from sessiontui.journal.events import Pin, PinScope
from sessiontui.memory.expiry import parse_expiry
from sessiontui.memory.project_pins import read_project_pins
from sessiontui.session.pins import describe_pin, make_pin, move_pin, remove_pin, set_pin
from sessiontui.text import one_line
from sessiontui.tools.guards import suggest_guard
from sessiontui.ui.entries import Plain, chunks
from sessiontui.ui.palette import ERROR, GOOD, MUTED, WARNING
from sessiontui.ui.screens.base import Dialog, Page, keys, title
from sessiontui.ui.widgets.line_view import LineView
from sessiontui.ui.widgets.prompt import SafeTextArea
from sessiontui.ui.widgets.readout import Readout
from sessiontui.ui.widgets.rows import Rows
from sessiontui.workspace.trust import accept

_SCOPES: dict[PinScope, str] = {
    "session": "ends with this session",
    "task": "crosses handoffs until the task is finished",
    "project": "kept in .sessiontui/memory.md",
}


class PinDialog(Dialog[Pin]):
    """Sets the pin itself, so that a mistake leaves the form open."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", priority=True),
        Binding("ctrl+j", "new_line", priority=True),
    ]

    def __init__(self, conversation: Conversation, text: str, old: Pin | None = None, heading: str = "Pin") -> None:
        super().__init__()
        self._conversation, self._old, self._heading = conversation, old, heading
        until = f"{datetime.fromtimestamp(old.expires):%Y-%m-%d %H:%M}" if old and old.expires else ""
        self._offered = ""
        self._text = SafeTextArea(text, compact=True, highlight_cursor_line=False)
        self._scope: Rows[PinScope] = Rows(lambda scope, _: Text.assemble(f"{scope:9}", (_SCOPES[scope], MUTED)))
        self._until = Input(until, "never; or 2h, Friday, 2027-03-01", compact=True)
        self._guard = Input(old.guard if old else "", "advisory; or ask bash(git push), deny write(db/)", compact=True)
        self._problem = Readout(classes="note")

    def compose(self) -> ComposeResult:
        with Vertical():
            yield title(self._heading)
            for name, field in (
                ("Text", self._text),
                ("Scope", self._scope),
                ("Expires", self._until),
                ("Enforce", self._guard),
            ):
                yield Horizontal(Readout(name, classes="label"), field, classes="field")
            yield self._problem
            yield keys("enter pin · tab next field · ^j new line · esc cancel")

    def on_mount(self) -> None:
        self._scope.show(list(_SCOPES), list(_SCOPES).index(self._old.scope if self._old else "task"))
        self._text.move_cursor(self._text.document.end)
        self.on_text_area_changed()

    def on_text_area_changed(self) -> None:
        """The offered rule follows the text until the user changes the rule."""
        if not self._old and self._guard.value == self._offered and self._conversation.window.mode != "chat":
            self._guard.value = self._offered = suggest_guard(self._text.text[:2000])

    def action_new_line(self) -> None:
        self._text.insert("\n")

    def action_save(self) -> None:
        try:
            expires = parse_expiry(self._until.value, self._conversation.now) if self._until.value.strip() else None
            pin = make_pin(self._text.text, self._scope.current or "task", expires, self._guard.value)
            set_pin(self._conversation, pin, self._old)
        except UserError as error:
            self._problem.show(Text(str(error), ERROR))
        else:
            self.dismiss(pin)


class PinsPage(Page[None]):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self._conversation = conversation
        self._unaccepted: list[Pin] = []
        self._rows = Rows(self._draw, "No pins yet. Press a to add a rule that no compaction can lose.")
        self._preview = LineView()

    def compose(self) -> ComposeResult:
        yield title("Pins")
        with Vertical(classes="panes stacks"):
            yield self._rows
            yield self._preview.add_class("preview")
        yield keys("a add · enter edit · d remove · [ earlier · ] later · esc close")

    def on_screen_resume(self) -> None:
        self._carry_out("", None)

    def on_rows_moved(self) -> None:
        pin = self._rows.current
        state = "Someone else put this in memory.md. Press y to accept it." if pin in self._unaccepted else ""
        self._preview.show([*chunks(pin.text), Plain(state or describe_pin(pin), MUTED, is_spaced=True)] if pin else [])

    def on_key(self, event: events.Key) -> None:
        pin = self._rows.current
        if event.key == "a":
            self.app.push_screen(PinDialog(self._conversation, ""))
        elif pin and event.key in ("enter", "e") and pin not in self._unaccepted:
            self.app.push_screen(PinDialog(self._conversation, pin.text, pin))
        elif pin and event.character in ("d", "y", "[", "]"):
            self._carry_out(event.character, pin)
        else:
            return
        event.stop()

    def _carry_out(self, key: str, pin: Pin | None) -> None:
        conversation = self._conversation
        try:
            if pin and key == "d":
                if self.is_meant(pin, "d again removes this pin."):
                    remove_pin(conversation, pin)
            elif pin in self._unaccepted and pin and key == "y":
                accept(conversation.services.project, pin.id)
            elif pin and key in ("[", "]"):
                move_pin(conversation, pin, 1 if key == "]" else -1)
            update_pins(conversation)
            _, self._unaccepted = read_project_pins(conversation.services.project)
        except UserError as error:
            self.notify(str(error), severity="error")
        pins = [*conversation.pins, *self._unaccepted]
        self._rows.show(pins, pins.index(pin) if pin in pins else self._rows.index)

    def _draw(self, pin: Pin, width: int) -> Text:
        state = ("enforced", GOOD) if pin.guard else ("advisory", MUTED)
        state = ("inactive", WARNING) if pin in self._unaccepted else state
        return Text.assemble((f"{pin.scope:8}", MUTED), state, "  ", one_line(pin.text, width))
