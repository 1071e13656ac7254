"""What the user has allowed or accepted for one project. It lives in their own folder, out of a clone's reach."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import field

from sessiontui.config import Settings, config_dir, load_settings, save_settings
from sessiontui.text import encodable
from sessiontui.workspace.project import Project


class Trust(Settings):
    project: str = ""  # for people who open the file
    allow: list[str] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)  # fingerprints of pins, facts and configs


def trust_path(project: Project) -> Path:
    return config_dir() / "projects" / f"{project.key}.toml"


def load_trust(project: Project) -> Trust:
    return load_settings(trust_path(project), Trust)


@contextmanager
def editing_trust(project: Project) -> Iterator[Trust]:
    """Change the trust file. Its lock also keeps two sessions from editing a memory file at once."""
    from filelock import FileLock

    with FileLock(config_dir() / "projects" / "lock"):
        trust = load_trust(project)
        trust.project = encodable(str(project.root))
        yield trust
        save_settings(trust_path(project), trust)


def fingerprint(*content: object) -> str:
    return hashlib.sha256("\0".join(map(str, content)).encode()).hexdigest()[:24]


def accept(project: Project, content_id: str) -> None:
    with editing_trust(project) as trust:
        trust.accepted.append(content_id)
