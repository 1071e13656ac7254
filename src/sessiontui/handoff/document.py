"""A handoff as Markdown with TOML front matter. See docs/formats.md."""

import re
import tomllib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tomli_w

from sessiontui.errors import UserError
from sessiontui.handoff.sections import headings
from sessiontui.text import one_line

FORMAT = 1
GOAL = "Goal"
DONE_WHEN = "Done when"
DECISIONS = "Decisions"
DEAD_ENDS = "Dead ends"
USER_WORDS = "Requests and constraints, verbatim"
PINS = "Pins when this was written"
FILES_CHANGED = "Files changed"
CONTINUE = "Prompt to continue"
_FRONT_MATTER = re.compile(r"\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.S | re.M)
_LONGEST_FRONT_MATTER = 8000  # tomllib takes quadratic time and memory over a long dotted key
_TITLE = re.compile(r"^#[^\S\n]+(.+)", re.M)


@dataclass(frozen=True)
class Handoff:
    body: str
    front_matter: str = ""

    @classmethod
    def parse(cls, text: str) -> "Handoff":
        match = _FRONT_MATTER.match(text)
        return cls(text[match.end() :].strip(), match[1]) if match else cls(text.strip())

    @classmethod
    def of(cls, body: str, about: dict[str, Any]) -> "Handoff":
        return cls(re.sub(r"\r\n?", "\n", body).strip(), tomli_w.dumps({"format": FORMAT} | about))

    def __str__(self) -> str:
        return f"+++\n{self.front_matter}+++\n\n{self.body}\n"

    @cached_property
    def _about(self) -> dict[str, str]:
        """Front matter that someone has broken counts as none: the text still opens."""
        try:
            table = tomllib.loads(self.front_matter) if len(self.front_matter) <= _LONGEST_FRONT_MATTER else {}
            return {name.lower(): str(value) for name, value in table.items()}
        except (ValueError, RecursionError):
            return {}

    @property
    def title(self) -> str:
        heading = _TITLE.search(self.body)
        return one_line(heading[1] if heading else self.body.partition("\n")[0].lstrip("# "))

    def fact(self, name: str) -> str:
        # Listing thousands of files needs only plain one-line values, which spares parsing each.
        plain = re.search(rf'^{name} = (?:"([^"\\\n]*)"|([\d :T+-]+))$', self.front_matter, re.M)
        return (plain[1] or plain[2] or "") if plain else self._about.get(name, "")

    def require_known_format(self) -> None:
        version = self.fact("format")
        if version.isdecimal() and float(version) > FORMAT:
            raise UserError(f"This summary comes from a newer sessiontui (format {one_line(version, 20)}). Upgrade.")


def section(body: str, heading: str) -> str:
    """The text under a heading, which may go on in brackets, with its subsections."""
    _, start, end = _find(body, heading)
    return body[start:end].strip()


def with_section(body: str, heading: str, text: str) -> str:
    """With that section replaced or added, or removed if the text is empty."""
    before, _, end = _find(body, heading)
    return "\n\n".join(filter(None, (body[:before].strip(), text and f"## {heading}\n{text}", body[end:].strip())))


def listed_under(body: str, heading: str) -> list[str]:
    """The bullets of a section. Text before the first counts as one."""
    bullets = re.split(r"^(?:[-*+]|\d+\.)[^\S\n]", section(body, heading), flags=re.M)
    return [bullet.strip().replace("\n  ", "\n") for bullet in bullets if bullet.strip()]


def _find(body: str, heading: str) -> tuple[int, int, int]:
    """Where the heading starts, and where its text starts and ends. All at the end if there is none."""
    wanted, later = re.compile(rf"{re.escape(heading)}(?: \(.*\))?:?", re.I), headings(body)
    if not (found := next((each for each in later if each.level > 1 and wanted.fullmatch(each.title)), None)):
        return len(body), len(body), len(body)
    ends = (each.start for each in later if each.level <= found.level and each.level != 1)
    return found.start, found.end, next(ends, len(body))
