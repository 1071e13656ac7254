"""Finding the transcripts of Claude Code sessions."""

import os
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sessiontui.window.claude_code import ClaudeCodeTranscript
from sessiontui.workspace.project import Project

_MOST_LISTED = 50
_LINES_FOR_A_TITLE = 30


@dataclass(frozen=True)
class ForeignSession:
    path: Path
    title: str
    updated: float


def claude_code_sessions(project: Project | None) -> list[ForeignSession]:
    """The latest first. None stands for all projects."""
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    folder = re.sub(r"[^A-Za-z0-9]", "-", str(project.root)) if project else "*"
    paths = sorted(filter(Path.is_file, home.glob(f"projects/{folder}/*.jsonl")), key=os.path.getmtime, reverse=True)
    titled = ((path, _first_message(path)) for path in paths[:_MOST_LISTED])
    return [ForeignSession(path, f"Claude Code: {title}", os.path.getmtime(path)) for path, title in titled if title]


def _first_message(path: Path) -> str:
    transcript = ClaudeCodeTranscript()
    try:
        with path.open("rb") as file:
            for line in islice(file, _LINES_FOR_A_TITLE):
                transcript.feed(line)
    except OSError:
        return ""
    return next((item.label for item in transcript.window().history if item.origin == "typed"), "")
