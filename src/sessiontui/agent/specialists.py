"""What a subagent is: a prompt, a model, tools and limits, from the user's files or the project's."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from sessiontui.config import Dollars, Effort, Settings, Tokens, config_dir, parse_settings
from sessiontui.errors import UserError
from sessiontui.files import read_document
from sessiontui.journal.blocks import MCP_PREFIX
from sessiontui.workspace.project import Project
from sessiontui.workspace.trust import fingerprint, load_trust

DEFAULT = "lookup"
FOLDER = "specialists"
WEB = "web"
_GRANTABLE = ("read", "search", "recall", "write", "edit", "bash", WEB)  # none writes memory or delegates


class Specialist(Settings):
    description: str = ""
    prompt: str = ""
    model: str | None = None  # None: the session's
    effort: Effort | None = None
    tools: list[str] = field(default_factory=lambda: ["read", "search"])
    seconds: Annotated[float, Meta(gt=0)] = 30
    tokens: Tokens = 150_000  # in its window
    usd: Dollars = 1.0
    report_tokens: Annotated[int, Meta(ge=100)] = 500


BUILT_IN = {DEFAULT: Specialist("the default, for a narrow look-up", effort="low")}


def specialists(project: Project, warn: Callable[[str], None]) -> dict[str, Specialist]:
    """By name. A project's file counts once accepted, and then overrides the user's own."""
    found, accepted = dict(BUILT_IN), load_trust(project).accepted
    own = _files(config_dir() / FOLDER)
    for path in (*own, *(project_files(project) if accepted else [])):
        try:
            text = read_document(path).strip()
            if path in own or specialist_id(path, text) in accepted:
                found[path.stem.lower()] = parse_specialist(text, path)
        except UserError as error:
            warn(f"A specialist is left out. {error}")
    return found


def project_files(project: Project) -> list[Path]:
    return _files(project.root / ".sessiontui" / FOLDER)


def specialist_id(path: Path, text: str) -> str:
    return fingerprint(FOLDER, path.name, text)


def parse_specialist(text: str, path: Path) -> Specialist:
    specialist = parse_settings(text, Specialist, path)
    specialist.tools = list(dict.fromkeys(name.strip().lower() for name in specialist.tools))
    for name in specialist.tools:
        if name not in _GRANTABLE and not name.startswith(MCP_PREFIX):
            choices = ", ".join((*_GRANTABLE, f"{MCP_PREFIX}SERVER", f"{MCP_PREFIX}SERVER__TOOL"))
            raise UserError(f"{path}: a specialist cannot have {name!r}. Choose from: {choices}.")
    return specialist


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() == ".toml" and path.is_file())
