"""What the user has allowed or accepted for one project. It lives in their own folder, out of a clone's reach."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import field

from sessiontui.config import Settings, config_dir, load_settings, save_settings
from sessiontui.workspace.project import Project


class Trust(Settings):
    project: str = ""  # for people who open the file
    allow: list[str] = field(default_factory=list)
    accepted_pins: list[str] = field(default_factory=list)  # fingerprints


def trust_path(project: Project) -> Path:
    return config_dir() / "projects" / f"{project.key}.toml"


def load_trust(project: Project) -> Trust:
    return load_settings(trust_path(project), Trust)


@contextmanager
def editing_trust(project: Project) -> Iterator[Trust]:
    """Change the trust file. Its lock also keeps two sessions from editing the project's memory at once."""
    from filelock import FileLock

    with FileLock(trust_path(project).with_suffix(".lock")):
        trust = load_trust(project)
        trust.project = str(project.root)
        yield trust
        save_settings(trust_path(project), trust)
