"""A handoff as Markdown with TOML front matter. See docs/formats.md."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import tomli_w

from sessiontui.errors import UserError
from sessiontui.text import one_line

FORMAT = 1
USER_WORDS = "The user's instructions, verbatim"
PINS = "Pins when this was written"
_FRONT_MATTER = re.compile(r"\A\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$\n*", re.S | re.M)
_HEADING = re.compile(r"^# +(.+)", re.M)


@dataclass(frozen=True)
class Handoff:
    body: str
    about: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Handoff":
        """A file without front matter, or with a damaged one, is all body."""
        if match := _FRONT_MATTER.match(text):
            try:
                return cls(text[match.end() :].strip(), tomllib.loads(match[1]))
            except tomllib.TOMLDecodeError:
                pass
        return cls(text.strip())

    def __str__(self) -> str:
        return f"+++\n{tomli_w.dumps({'format': FORMAT} | self.about)}+++\n\n{self.body.strip()}\n"

    @property
    def title(self) -> str:
        heading = _HEADING.search(self.body)
        return one_line(heading[1] if heading else self.body.partition("\n")[0].lstrip("# "))

    def fact(self, name: str) -> str:
        return str(self.about.get(name, ""))

    def require_known_format(self) -> None:
        version = self.about.get("format", FORMAT)
        if isinstance(version, int) and version > FORMAT:
            raise UserError(f"This summary comes from a newer sessiontui (format {version}). Upgrade.")


def listed_under(body: str, heading: str) -> list[str]:
    """The bullets of a section."""
    section = re.search(rf"^#+ +{re.escape(heading)}\s*$(.*?)(?=^#|^</handoff>|\Z)", body, re.S | re.M | re.I)
    bullets = re.split(r"^[-*+] ", section[1] if section else "", flags=re.M)[1:]
    return [bullet.strip().replace("\n  ", "\n") for bullet in bullets]
