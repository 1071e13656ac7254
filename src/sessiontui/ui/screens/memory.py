"""Reviewing, editing and deleting what is remembered, and what is proposed."""

from collections.abc import Awaitable, Callable

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Draft
from sessiontui.commands.memory import NOTHING_YET
from sessiontui.errors import UserError
from sessiontui.session.memories import Listed, accept_memory, delete_memory, list_memories
from sessiontui.text import one_line
from sessiontui.ui.entries import Plain, chunks
from sessiontui.ui.palette import GOOD, MUTED, WARNING
from sessiontui.ui.screens.base import Page, keys, title
from sessiontui.ui.widgets.line_view import LineView
from sessiontui.ui.widgets.rows import Rows

_STYLES = {"live": GOOD, "expired": MUTED}


class MemoryPage(Page[None]):
    def __init__(self, conversation: Conversation) -> None:
        super().__init__()
        self._conversation = conversation
        self._rows = Rows(self._draw, NOTHING_YET)
        self._preview = LineView()

    def compose(self) -> ComposeResult:
        yield title("Memory")
        with Vertical(classes="panes stacks"):
            yield self._rows
            yield self._preview.add_class("preview")
        yield keys("y accept or renew · e edit · d delete · esc close")

    def on_mount(self) -> None:
        self.run_worker(self._carry_out())

    def on_rows_moved(self) -> None:
        item = self._rows.current
        self._preview.show([*chunks(item.memory.text), Plain(item.details, MUTED, is_spaced=True)] if item else [])

    def on_key(self, event: events.Key) -> None:
        action = {"y": self._accept, "e": self._edit, "d": self._delete}.get(event.key)
        if action and (item := self._rows.current):
            event.stop()
            self.run_worker(self._carry_out(lambda: action(item)))

    async def _accept(self, item: Listed) -> str:
        return await accept_memory(self._conversation, item)

    async def _edit(self, item: Listed) -> str:
        draft = Draft("Edit", item.memory.text, {"save": "Remember"}, starts_in_editor=True)
        answer = await self._conversation.services.frontend.edit(draft)
        return await accept_memory(self._conversation, item, answer[1]) if answer and answer[1].strip() else ""

    async def _delete(self, item: Listed) -> str:
        if not self.is_meant(item, "d again deletes this for good."):
            return ""
        delete_memory(self._conversation, item)
        return f"Deleted: {one_line(item.memory.text, 200)}"

    async def _carry_out(self, action: Callable[[], Awaitable[str]] | None = None) -> None:
        try:
            if action and (said := await action()):
                self.notify(said)
            self._rows.show(list_memories(self._conversation), self._rows.index)
        except UserError as error:
            self.notify(str(error), severity="error")

    def _draw(self, item: Listed, width: int) -> Text:
        state = (f"{item.state:11}", _STYLES.get(item.state, WARNING))
        return Text.assemble(state, (f"{item.memory.kind:11}", MUTED), one_line(item.memory.text, width))
