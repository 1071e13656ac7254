"""A compaction, shown before it is applied."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.timer import Timer
from textual.widgets import Button

from sessiontui.agent.frontend import CompactionReview
from sessiontui.compaction.losses import Detail, details_leaving
from sessiontui.journal.events import Edited
from sessiontui.text import dollars, short_count
from sessiontui.ui.entries import chunks
from sessiontui.ui.meter import stacked_bar
from sessiontui.ui.palette import GOOD, MUTED
from sessiontui.ui.screens.base import keys, title
from sessiontui.ui.screens.draft import EditingPage
from sessiontui.ui.screens.viewer import ViewerPage
from sessiontui.ui.widgets.prompt import Prompt
from sessiontui.ui.widgets.readout import Readout
from sessiontui.ui.widgets.rows import Rows


class ReviewPage(EditingPage[Edited]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "keep"), Binding("ctrl+o", "show_result")]

    def __init__(self, review: CompactionReview, prompt: Prompt) -> None:
        super().__init__(review.summary, prompt)
        self._review = review
        self._kept: dict[Detail, None] = {}
        self._figures = Readout(classes="note")
        self._leaving = Rows(self._draw, "Nothing exact would leave.")
        self._recount: Timer | None = None

    def compose(self) -> ComposeResult:
        yield title("Compact")
        yield self._figures
        with Container(classes="panes"):
            self.editor.border_title = "Summary"
            self.editor.placeholder = "No summary. Your words, pins and the coded facts are carried anyway."
            self._leaving.border_title = "Leaves the window"
            yield self.editor
            yield self._leaving.add_class("box")
        with Horizontal(classes="buttons"):
            yield Button("Compact", compact=True)
        yield keys("enter compact · tab edit, list · space keep · ^o see the result · esc cancel")

    def on_mount(self) -> None:
        plan = self._review.plan
        details = details_leaving(plan.window.items, plan.window.edited(self._edit)) if plan.stretch else []
        self.editor.disabled = not plan.stretch
        self._leaving.show(details)

    def on_resize(self) -> None:
        self._show_figures()

    def on_text_area_changed(self) -> None:
        if self._recount:
            self._recount.stop()
        self._recount = self.set_timer(0.3, self._show_figures)

    def on_button_pressed(self) -> None:
        self.dismiss(self._edit)

    def action_keep(self) -> None:
        if detail := self._leaving.current:
            if detail in self._kept:
                del self._kept[detail]
            else:
                self._kept[detail] = None
            self._leaving.action_move(1)
            self._show_figures()

    def action_show_result(self) -> None:
        text = "\n\n".join(note.text for note in self._edit.inserted)
        self.app.push_screen(ViewerPage("What the model will see in place of the old history", chunks(text)))

    @property
    def _edit(self) -> Edited:
        return self._review.plan.edit(self.editor.text, tuple(detail.text for detail in self._kept))

    def _show_figures(self) -> None:
        review, edit = self._review, self._edit
        window, lines = review.plan.window, []
        scale = max(window.total, window.total_with(window.edited(edit)))
        for name, items in (("Before", window.items), ("After", window.edited(edit))):
            bar = stacked_bar(window.categories(items), scale, self.size.width - 17)
            lines.append(Text.assemble(f"{name:7}", bar, f"{short_count(window.total_with(items)):>8}"))
        paid = f" The summary cost {dollars(review.summary_cost)}." if review.summary_cost else ""
        self._figures.show(Text("\n").join([*lines, Text(f"{review.quote(edit)}{paid}", MUTED)]))

    def _draw(self, detail: Detail, width: int) -> Text:
        mark = ("✓ kept ", GOOD) if detail in self._kept else (f"{detail.kind:6} ", MUTED)
        return Text.assemble(mark, detail.text)
