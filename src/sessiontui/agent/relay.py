"""A subagent's front end, which passes what matters on to its parent's."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Activity, Notice, Question, Unattended, Update
from sessiontui.text import one_line


class Relay(Unattended):
    """Its activity becomes progress, and its questions go to the user one at a time."""

    def __init__(
        self, parent: Conversation, name: str, task: str, asking: asyncio.Lock, on_progress: Callable[[], None]
    ) -> None:
        self.activity = "Waiting to start"
        self._task, self._has_called = one_line(task, 160), False
        self.deadline: asyncio.Timeout | None = None
        self._parent, self._name, self._asking, self._on_progress = parent, name, asking, on_progress

    def emit(self, update: Update) -> None:
        if isinstance(update, Activity):
            if update.kind != "request" or not self._has_called:  # most calls take no time, so the last stays on show
                self.activity = update.text.removeprefix("Running ")
            self._has_called = update.kind == "tool"
            self._on_progress()
        elif isinstance(update, Notice):
            self._parent.emit(replace(update, text=f"Subagent {self._name}: {update.text}"))

    async def ask(self, question: Question) -> str | None:
        detail = f"{question.detail}\nIts task: {self._task}"
        ask = self._parent.services.frontend.ask
        return await ask(replace(question, title=f"{self._name}: {question.title}", detail=detail))

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """The user's attention, for which the time limit stands still."""
        clock, deadline = asyncio.get_running_loop().time, self.deadline
        left = due - clock() if deadline and not deadline.expired() and (due := deadline.when()) else None
        if deadline and left is not None:
            deadline.reschedule(None)
        self.emit(Activity("Waiting for your answer"))
        try:
            async with self._asking:
                yield
        finally:
            if deadline and left is not None:
                deadline.reschedule(clock() + left)
