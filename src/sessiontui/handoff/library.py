"""The saved summaries in `.sessiontui/handoffs/`."""

import os
import re
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import count
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.files import MAX_DOCUMENT_BYTES, create_file, read_document
from sessiontui.handoff.document import Handoff
from sessiontui.text import folded, stem
from sessiontui.workspace.project import Project

FILTERS = ("branch", "task", "status", "after", "before", "on")


@dataclass(frozen=True)
class Summary:
    path: Path
    handoff: Handoff
    written: float
    problem: str = ""  # why the file cannot be read

    @property
    def title(self) -> str:
        return self.handoff.title or self.path.stem

    @cached_property
    def day(self) -> str:
        return date.fromtimestamp(self.written).isoformat()

    @cached_property
    def searched_text(self) -> str:
        return folded(f"{self.path.name}\n{self.handoff.body}")

    def as_json(self) -> dict[str, str]:
        facts = {name: self.handoff.fact(name) for name in ("status", "task", "session", "branch", "issue")}
        return {"title": self.title, "path": str(self.path), "date": self.day, **facts, "problem": self.problem}


def free_path(project: Project, title: str, day: date) -> Path:
    slug = "-".join(re.findall(r"[^\W_]+", title.lower()))[:48].strip("-") or "handoff"
    folder = project.own_path("handoffs")
    endings = (f"-{number}" if number > 1 else "" for number in count(1))
    names = (folder / f"{day}-{slug}{ending}.md" for ending in endings)
    return next(name for name in names if not os.path.lexists(name))


def save(path: Path, handoff: Handoff) -> Summary:
    """Write a new file, never over an old one, and read it back."""
    if len(str(handoff).encode()) > MAX_DOCUMENT_BYTES:
        raise UserError("The summary is over the 2 MB limit.")
    create_file(path, str(handoff))
    if (saved := load(path)).handoff != handoff:
        raise UserError(f"{path} did not read back as it was written.")
    return saved


def summaries(project: Project, query: str = "") -> list[Summary]:
    """Newest first."""
    folder = project.own_path("handoffs")
    try:
        entries = list(os.scandir(folder)) if folder.is_dir() else []
    except OSError as error:
        raise UserError(f"Cannot read {folder}: {error.strerror}.") from None
    names = sorted(e.name for e in entries if e.name.lower().endswith(".md") and e.is_file(follow_symlinks=False))
    return newest_first(search([load(folder / name) for name in reversed(names)], query))


def newest_first(found: list[Summary]) -> list[Summary]:
    return sorted(found, key=lambda summary: summary.written, reverse=True)


def handoffs_first(found: list[Summary]) -> list[Summary]:
    """Those with front matter before other files, such as a README."""
    return sorted(found, key=lambda summary: not summary.handoff.front_matter)


def search(found: list[Summary], query: str) -> list[Summary]:
    """Those that hold every word, in any inflection, and pass every filter such as `branch:main`."""
    for word in folded(query).split():
        name, _, value = word.partition(":")
        if name in FILTERS and ":" in word:
            found = _filtered(found, name, value)
        else:
            root = stem(word) if word.startswith(stem(word)) else stem(word)[:-1]  # "study" stems to "studi"
            root = root if len(root) >= 3 else word
            found = [summary for summary in found if root in summary.searched_text]
    return found


def chain(found: list[Summary], summary: Summary) -> list[Summary]:
    """The handoffs of one task, newest first."""
    task = summary.handoff.fact("task")
    return [other for other in found if other.handoff.fact("task") == task] if task else [summary]


def listing(project: Project, found: list[Summary], query: str) -> str:
    lines = [f"{s.day}  {s.problem or s.title}\n{'':12}{project.show(s.path)}" for s in found]
    return "\n".join(lines) or ("No summary matches." if query else "No summaries yet. /handoff writes one.")


def load(path: Path) -> Summary:
    try:
        handoff, problem = Handoff.parse(read_document(path)), ""
    except UserError as error:
        handoff, problem = Handoff(""), str(error)
    # A checkout resets file times, so the file's own date comes first.
    for spelling in (handoff.fact("created"), path.name[:10]):
        try:
            written = datetime.fromisoformat(spelling).timestamp()
            date.fromtimestamp(written)  # it must be a date here too
            return Summary(path, handoff, written, problem)
        except (ValueError, OverflowError, OSError):
            continue
    return Summary(path, handoff, path.stat().st_mtime if path.exists() else 0, problem)


def _filtered(found: list[Summary], name: str, value: str) -> list[Summary]:
    if name not in ("after", "before", "on"):
        return [summary for summary in found if folded(summary.handoff.fact(name)).startswith(value)]
    if not re.fullmatch(r"\d{4}(?:-\d\d){0,2}|", value):
        raise UserError(f"Write the date after {name}: as YYYY, YYYY-MM or YYYY-MM-DD.")
    if name == "on":
        return [summary for summary in found if summary.day.startswith(value)]
    return [summary for summary in found if not value or (summary.day >= value) == (name == "after")]
