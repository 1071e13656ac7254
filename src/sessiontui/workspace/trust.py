"""What the user has allowed or accepted for one project. It lives in their own folder, out of a clone's reach."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from msgspec import field

from sessiontui.config import Settings, config_dir, load_settings, parse_settings, save_settings
from sessiontui.files import read_optional
from sessiontui.text import encodable
from sessiontui.workspace.project import Project


class Trust(Settings):
    project: str = ""  # for people who open the file
    allow: list[str] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)  # fingerprints of pins, facts and configs


def trust_path(project: Project) -> Path:
    return config_dir() / "projects" / f"{project.key}.toml"


def load_trust(project: Project) -> Trust:
    """For reading only. It is read several times a request, and parsed only when it has changed."""
    path = trust_path(project)
    return _parsed(read_optional(path), path)


@lru_cache(maxsize=1)
def _parsed(text: str, path: Path) -> Trust:
    return parse_settings(text, Trust, path)


@contextmanager
def editing_trust(project: Project) -> Iterator[Trust]:
    """Change the trust file. Its lock also keeps two sessions from editing a memory file at once."""
    from filelock import FileLock

    with FileLock(config_dir() / "projects" / "lock"):
        trust = load_settings(trust_path(project), Trust)
        trust.project = encodable(str(project.root))
        yield trust
        save_settings(trust_path(project), trust)


def fingerprint(*content: object) -> str:
    return hashlib.sha256("\0".join(map(str, content)).encode()).hexdigest()[:24]


def accept(project: Project, content_id: str) -> None:
    with editing_trust(project) as trust:
        trust.accepted.append(content_id)
