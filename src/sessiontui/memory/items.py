"""Long-term memory: the user's preferences, and the project's facts."""

from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Literal

from sessiontui.config import config_dir
from sessiontui.files import read_optional, replace_document
from sessiontui.memory import project_pins
from sessiontui.memory.expiry import written_date
from sessiontui.memory.lists import Bullet, read_list, read_other_lists, with_list, without_bullet
from sessiontui.workspace.project import Project
from sessiontui.workspace.trust import editing_trust, fingerprint, load_trust

Kind = Literal["preference", "fact"]
_TEMPORARY = "Temporary"


@dataclass(frozen=True)
class Memory:
    kind: Kind  # a preference holds in every project, a fact in this one
    text: str
    source: str = ""
    added: str = ""
    until: str = ""  # its last day, as written
    review: str = ""  # when to check that it still holds

    @cached_property
    def id(self) -> str:
        return fingerprint(self.kind, self.text, self.until)

    @cached_property
    def _ends(self) -> float | None:
        return written_date(self.until)

    @property
    def problem(self) -> str:
        """An end that cannot be read keeps the item out, rather than making it permanent."""
        return f"write {self.until!r} as YYYY-MM-DD" if self.until and not self._ends else ""

    def is_live(self, now: float) -> bool:
        return not self.until or (self._ends or 0) > now

    def is_due_for_review(self, now: float) -> bool:
        return (written_date(self.review) or now) < now


def preferences_path() -> Path:
    return config_dir() / "preferences.md"


def read_preferences() -> list[Memory]:
    return list(_memories_in(read_optional(preferences_path()), "preference"))


def read_facts(project: Project) -> tuple[list[Memory], list[Memory]]:
    """Those that the user has accepted, and those that someone else wrote."""
    facts = _memories_in(project.read_own(project_pins.FILE), "fact")
    accepted = set(load_trust(project).accepted if facts else ())
    return [fact for fact in facts if fact.id in accepted], [fact for fact in facts if fact.id not in accepted]


def write_memory(project: Project, add: Memory | None, remove: list[Memory]) -> None:
    """Under a lock, and from the files as they are now, so that no other edit is lost. Only the gate may add."""
    with editing_trust(project) as trust:
        for kind in sorted({item.kind for item in filter(None, (add, *remove))}):
            document = project.read_own(project_pins.FILE) if kind == "fact" else read_optional(preferences_path())
            for item in (item for item in remove if item.kind == kind):
                document = without_bullet(document, project_pins.HEADING, partial(_is_item, item))
            if add and add.kind == kind:
                heading = _TEMPORARY if add.until else f"{kind.capitalize()}s"
                settings = {"source": add.source, "added": add.added, "until": add.until, "review": add.review}
                document = with_list(document, heading, [*read_list(document, heading), (add.text, settings)])
                if kind == "fact":
                    trust.accepted.append(add.id)
            replace_document(project.own_path(project_pins.FILE) if kind == "fact" else preferences_path(), document)


@lru_cache(maxsize=4)  # read before every request
def _memories_in(document: str, kind: Kind) -> tuple[Memory, ...]:
    return tuple(_memory(kind, bullet) for bullet in read_other_lists(document, project_pins.HEADING))


def _is_item(item: Memory, bullet: Bullet) -> bool:
    return _memory(item.kind, bullet) == item


def _memory(kind: Kind, bullet: Bullet) -> Memory:
    text, settings = bullet
    return Memory(kind, text, *(settings.get(name, "") for name in ("source", "added", "until", "review")))
