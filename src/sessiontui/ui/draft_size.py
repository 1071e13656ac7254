"""What the message in the prompt would add to the window, with the files that it names."""

import asyncio
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from sessiontui.agent.conversation import Conversation
from sessiontui.commands.table import parse_command
from sessiontui.errors import UserError
from sessiontui.journal.events import Category
from sessiontui.session.attachments import draft_sizes, mentioned_paths
from sessiontui.window.images import IMAGE_ENDINGS

_SEARCHED = 20_000  # characters; a longer draft is a paste


class DraftSize:
    def __init__(self, on_measured: Callable[[], None]) -> None:
        self.files: dict[str, int | str] = {}  # tokens, or why it cannot go
        self._on_measured = on_measured
        self._text, self._tokens = "", 0
        self._paths: list[Path] = []
        self._measuring: asyncio.Task[None] | None = None

    def of(self, text: str, conversation: Conversation) -> Counter[Category]:
        """Files are measured in the background, and count once that is done."""
        if text != self._text:
            self._text, message = text, "" if _is_command(text) else text
            self._tokens = conversation.window.estimator.text(message)
            if (paths := list(mentioned_paths(conversation, message[:_SEARCHED]))) != self._paths:
                if self._measuring:
                    self._measuring.cancel()
                self._paths, self.files = paths, {}
                self._measuring = asyncio.create_task(self._measure(conversation))
        sizes = Counter({Category.USER: self._tokens})
        for name, size in self.files.items():
            category = Category.IMAGES if name.lower().endswith(IMAGE_ENDINGS) else Category.DOCUMENTS
            sizes[category] += size if isinstance(size, int) else 0
        return sizes

    async def _measure(self, conversation: Conversation) -> None:
        self.files = await draft_sizes(conversation, self._paths)
        self._on_measured()


def _is_command(text: str) -> bool:
    try:
        return parse_command(text) is not None
    except UserError:
        return True
