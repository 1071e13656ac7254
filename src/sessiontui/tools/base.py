"""What every tool is made of."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from msgspec import Struct

from sessiontui.journal.events import Block, FileChanged, Outcome
from sessiontui.journal.store import Store
from sessiontui.memory.items import Memory
from sessiontui.secrets import KnownSecrets
from sessiontui.tools.permissions import Permissions, Verdict
from sessiontui.window.budget import Budget
from sessiontui.window.items import subject
from sessiontui.window.window import Window
from sessiontui.workspace.project import Project


@dataclass(frozen=True)
class Bench:
    """What a tool may use."""

    project: Project
    permissions: Permissions
    secrets: KnownSecrets
    store: Store
    session_id: str
    window: Window
    budget: Budget
    room: int  # tokens that this call's result may take
    seen: dict[Path, int]  # hashes of files as the model last saw them
    propose: Callable[[Literal["pin", "fact", "preference"], str], str]
    memories: Callable[[], list[Memory]]
    record: Callable[[FileChanged], None]
    delegate: "Callable[[str, str], Awaitable[Result]] | None" = None  # given the task and the specialist's name


@dataclass(frozen=True)
class Result:
    """The caller masks secrets in `text` and `diff`, and cuts `text` to the room there is."""

    text: str
    outcome: Outcome = "ok"
    exit_code: int | None = None
    image: Block | None = None
    diff: str = ""


class Tool(Struct, forbid_unknown_fields=True):
    """A call. The subclass's fields are its arguments, and its docstring is what the model is told."""

    name: ClassVar[str]

    def verdict(self, bench: Bench) -> Verdict:
        return bench.permissions.for_tool(self.name)

    def about(self, call: Block) -> str:
        """What the user is asked to approve."""
        return subject(call)

    def preview(self, bench: Bench) -> str:
        """The diff that the user sees before approving."""
        return ""

    async def run(self, bench: Bench) -> Result:
        """Raises `UserError` with a message for the model."""
        raise NotImplementedError
