"""Putting back the files that write and edit changed, unless something else has changed them since."""

from collections import defaultdict
from dataclasses import dataclass, field

from sessiontui.agent.conversation import Conversation
from sessiontui.errors import UserError
from sessiontui.files import replace_file
from sessiontui.journal.events import FileChanged
from sessiontui.tools.file_changes import taken_back, version
from sessiontui.tools.files import read_exactly
from sessiontui.window.items import Item
from sessiontui.workspace.project import Project


@dataclass
class Restoration:
    project: Project
    texts: dict[str, str | None] = field(default_factory=dict)  # by path; None: the file was not there
    left: dict[str, str] = field(default_factory=dict)  # why, by path

    @classmethod
    def before(cls, message: Item, conversation: Conversation) -> "Restoration":
        """From the files as they are now, to what they were when the message was sent."""
        by_path: dict[str, list[FileChanged]] = defaultdict(list)
        for entry in conversation.services.store.entries(conversation.info.id, kinds=(FileChanged,)):
            if entry.seq > int(message.id) and isinstance(entry.event, FileChanged):
                by_path[entry.event.path].append(entry.event)
        restoration = cls(conversation.services.project)
        for name, changes in by_path.items():
            restoration._plan(name, changes)
        return restoration

    def listing(self, *, is_done: bool) -> str:
        delete, restore, leave = ("Deleted", "Restored", "Left") if is_done else ("Delete", "Restore", "Leave")
        lines = [f"{delete if text is None else restore} {name}" for name, text in self.texts.items()]
        return "\n".join(lines + [f"{leave} {name}: {why}" for name, why in self.left.items()])

    def carry_out(self) -> None:
        """A file that cannot be written moves to `left`, and does not stop the others."""
        for name, text in list(self.texts.items()):
            try:
                if text is None:
                    (self.project.root / name).unlink()
                else:
                    replace_file(self.project.root / name, text.encode(errors="surrogateescape"))
            except (UserError, OSError) as error:
                self.left[name] = str(error)
                del self.texts[name]

    def _plan(self, name: str, changes: list[FileChanged]) -> None:
        path = self.project.root / name
        try:
            current = read_exactly(path) if path.exists() else None
        except (UserError, OSError) as error:
            self.left[name] = str(error)
            return
        if version(current) == changes[0].before:
            return
        text = taken_back(current, changes)
        if self.project.resolve(name) != path:
            self.left[name] = "it is now a link"
        elif version(text) == changes[0].before:
            self.texts[name] = text
        elif version(text) in {version(current), *(change.before for change in changes)}:
            self.left[name] = "it has changed since"
        else:
            self.left[name] = "the lines that it lost held a secret, or were not UTF-8, so they were not kept"
