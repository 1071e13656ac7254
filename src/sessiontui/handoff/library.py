"""The project's saved summaries, in `.sessiontui/handoffs/`."""

import os
import re
from dataclasses import dataclass
from datetime import date, datetime
from itertools import count
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.files import read_document
from sessiontui.handoff.document import Handoff
from sessiontui.workspace.project import Project


@dataclass(frozen=True)
class Summary:
    path: Path
    handoff: Handoff
    written: float
    problem: str = ""  # why the file cannot be read

    @property
    def title(self) -> str:
        return self.handoff.title or self.path.stem

    @property
    def day(self) -> str:
        return f"{datetime.fromtimestamp(self.written):%Y-%m-%d}"

    def as_json(self) -> dict[str, str]:
        facts = {name: self.handoff.fact(name) for name in ("status", "task", "session", "branch")}
        return {
            "title": self.title,
            "path": str(self.path),
            "date": self.day,
            **facts,
            "problem": self.problem,
        }

    def matches(self, query: str) -> bool:
        text = _folded(f"{self.path.name}\n{self.handoff.body}")
        return all(word in text for word in _folded(query).split())


def save(project: Project, handoff: Handoff, day: date) -> Summary:
    """Write a new file, never over an old one, and read it back."""
    slug = "-".join(re.findall(r"[^\W_]+", handoff.title.lower()))[:48].strip("-") or "handoff"
    folder, text = project.own_path("handoffs"), str(handoff)
    names = (folder / f"{day}-{slug}{f'-{number}' * (number > 1)}.md" for number in count(1))
    path = next(name for name in names if not os.path.lexists(name))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            try:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            except OSError:
                path.unlink()
                raise
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    if (saved := _load(path)).handoff != Handoff.parse(re.sub(r"\r\n?", "\n", text)):
        raise UserError(f"{path} did not read back as it was written.")
    return saved


def summaries(project: Project, query: str = "") -> list[Summary]:
    """Newest first."""
    folder = project.own_path("handoffs")
    paths = (path for path in folder.glob("*.[mM][dD]") if path.is_file() and not path.is_symlink())
    found = (summary for summary in map(_load, paths) if not query or summary.matches(query))
    return sorted(found, key=lambda summary: (summary.written, summary.path.name), reverse=True)


def listing(project: Project, query: str) -> str:
    found = summaries(project, query)
    lines = [
        f"{summary.day}  {summary.problem or summary.title}\n{'':12}{project.show(summary.path)}" for summary in found
    ]
    return "\n".join(lines) or ("No summary matches." if query else "No summaries yet. /handoff writes one.")


def _load(path: Path) -> Summary:
    try:
        handoff, problem = Handoff.parse(read_document(path)), ""
    except UserError as error:
        handoff, problem = Handoff(""), str(error)
    # A checkout resets file times, so the file's own date comes first.
    for spelling in (handoff.fact("created"), path.name[:10]):
        try:
            return Summary(path, handoff, datetime.fromisoformat(spelling).timestamp(), problem)
        except ValueError:
            continue
    return Summary(path, handoff, path.stat().st_mtime, problem)


def _folded(text: str) -> str:
    return text.casefold().replace("ё", "е")
