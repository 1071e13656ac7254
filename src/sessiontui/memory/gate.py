"""The one way into long-term memory. Its caller must have the user's yes before `commit`."""

import math
from dataclasses import dataclass

from sessiontui.errors import UserError
from sessiontui.memory.expiry import day, implied_expiry
from sessiontui.memory.items import Kind, Memory, read_facts, read_preferences, write_memory
from sessiontui.memory.lists import tidy
from sessiontui.secrets import MASK_PREFIX, KnownSecrets
from sessiontui.text import encodable, folded, stems
from sessiontui.workspace.project import Project

MAX_CHARACTERS = 1000
NEVER = math.inf  # as `until`: the text only seems to name an end
_REVIEW_AFTER = 180 * 86400
_CONFLICTING = 0.5  # of the shorter item's words


@dataclass(frozen=True)
class Candidate:
    memory: Memory
    conflicts: list[Memory]


@dataclass(frozen=True)
class Gate:
    project: Project
    secrets: KnownSecrets
    now: float

    def admit(
        self, kind: Kind, text: str, source: str, until: float | None = None, old: Memory | None = None
    ) -> Candidate:
        """Raises if the item may not be stored. `old` is the item that it is an edit of."""
        text = tidy(encodable(text))
        if not text or len(text) > MAX_CHARACTERS:
            raise UserError(f"A memory needs some text, and at most {MAX_CHARACTERS:,} characters of it.")
        if self.secrets.scrub(text) != text or MASK_PREFIX in text:
            raise UserError("That looks like a secret, so it is not remembered.")
        until = None if until == NEVER else until or implied_expiry(text, self.now)
        known = [m for m in (*read_preferences(), *read_facts(self.project)[0]) if m.is_live(self.now) and m != old]
        if any(_plain(other.text) == _plain(text) for other in known):
            raise UserError("That is already remembered.")
        dates = (day(until), "") if until else ("", day(self.now + _REVIEW_AFTER))
        memory = Memory(kind, text, " ".join(self.secrets.scrub(source).split()), day(self.now), *dates)
        return Candidate(memory, [other for other in known if _overlap(other.text, text) >= _CONFLICTING])

    def commit(self, candidate: Candidate, replacing: list[Memory]) -> None:
        write_memory(self.project, candidate.memory, replacing)


def _plain(text: str) -> str:
    return " ".join(folded(text).split()).rstrip(".!")


def _overlap(one: str, other: str) -> float:
    ours, theirs = stems(one), stems(other)
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))
