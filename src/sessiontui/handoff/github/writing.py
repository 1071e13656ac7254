"""A summary as a github-handoff comment, and as the body of a new issue. See docs/github.md."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from sessiontui.handoff import document as doc
from sessiontui.handoff import sections
from sessiontui.handoff.document import Handoff
from sessiontui.handoff.library import Summary
from sessiontui.handoff.sections import Section
from sessiontui.handoff.user_words import standing
from sessiontui.secrets import KnownSecrets
from sessiontui.text import bullets, printable

MOST_CHARACTERS = 65_536
_ROOM = MOST_CHARACTERS - 4_000  # the rest is for the markers and the prompt
_CUT = "\n\n(Cut to fit GitHub's size limit.)"
_CONTRACT = (doc.GOAL, doc.PINS, doc.DONE_WHEN)


@dataclass(frozen=True)
class Outgoing:
    """All that may leave of a summary. Secrets are gone before anything is cut, so no half of one stays."""

    body: str
    facts: dict[str, str]
    day: str
    id: UUID  # the same for the same summary, so that any later attempt can find an earlier one

    @classmethod
    def of(cls, summary: Summary, root: Path, secrets: KnownSecrets) -> "Outgoing":
        handoff = summary.handoff
        body = printable(secrets.scrub(doc.with_section(handoff.body, doc.CONTINUE, "")))
        for folder, short in ((root, ""), (Path.home(), "~/")):
            body = re.sub(rf"(?<![\w/.-]){_either_spelling(folder)}[/\\](?=[\w.])", short, body)
        body = re.sub(r"<!--(?=\s*(?:github-handoff|sessiontui))", "&lt;!--", body, flags=re.I)
        names = ("status", "branch", "commit")
        facts = {name: secrets.scrub(value)[:100] for name in names if (value := handoff.fact(name))}
        digest = hashlib.sha256(f"{handoff.fact('session')}\n{handoff.fact('created')}\n{body}".encode()).digest()
        return cls(body, facts, summary.day, UUID(bytes=digest[:16], version=4))

    @property
    def title(self) -> str:
        return Handoff(self.body).title or "Handoff"

    @property
    def is_finished(self) -> bool:
        return self.facts.get("status") == "finished"

    @property
    def comment_marker(self) -> str:
        return f"<!-- github-handoff session: {self.id} -->"

    @property
    def issue_marker(self) -> str:
        return f"<!-- sessiontui issue: {self.id} -->"

    def comment(self, issue_url: str) -> str:
        parts = sections.split(self.body)
        if self.body.startswith("# ") and len(parts) > 1:
            parts[:2] = [("", f"**{parts[1][0]}**\n\n{parts[1][1]}".strip())]
        prompt = [] if self.is_finished else [(doc.CONTINUE, continuation_prompt(issue_url))]
        metadata = json.dumps({"format": doc.FORMAT} | self.facts).replace(">", "\\u003e").replace("--", "-\\u002d")
        text = sections.join([("", _fitted(parts)), *prompt], "###")
        return f"{self.comment_marker}\n\n## handoff · {self.day}\n\n{text}\n\n<!-- sessiontui {metadata} -->"

    def issue_body(self) -> str:
        goal, pins, done = (doc.section(self.body, heading) for heading in _CONTRACT)
        words = bullets(standing(doc.listed_under(self.body, doc.USER_WORDS)))
        parts = [(doc.GOAL, goal or self.title), ("Limits", f"{words}\n{pins}".strip()), (doc.DONE_WHEN, done)]
        return f"{self.issue_marker}\n\n{_fitted([(heading, text or 'Not stated.') for heading, text in parts])}"


def continuation_prompt(issue_url: str) -> str:
    return (
        f"Read {issue_url} and its newest handoff comment, and continue from that comment's next step. "
        "Keep to its constraints, and check its claims first."
    )


def _either_spelling(folder: Path) -> str:
    """On Windows, a path may be written with either slash."""
    return f"(?:{re.escape(str(folder))}|{re.escape(folder.as_posix())})"


def _fitted(parts: list[Section]) -> str:
    """The longest sections give way first, so that a pasted log does not push out the next step."""
    text, most = sections.join(parts, "###"), _ROOM
    while len(text) > _ROOM and most > 200:
        most = most * 9 // 10
        text = sections.join([(heading, _cut(part, most)) for heading, part in parts], "###")
    return text if len(text) <= _ROOM else text[:_ROOM] + _CUT


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else sections.join(sections.split(text[:most]), "###") + _CUT
