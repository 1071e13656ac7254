"""A project's own `.sessiontui/config.toml`, which has no effect until the user has accepted that very text."""

import tomllib

from msgspec.structs import replace

from sessiontui.config import Config, Rules, config_path, load_settings, parse_settings
from sessiontui.errors import UserError
from sessiontui.workspace.project import Project
from sessiontui.workspace.trust import fingerprint, load_trust

NAME = "config.toml"
_PERSONAL = ("retention_days", "provider", "base_url")  # they delete every project's sessions, or redirect them


def config_id(text: str) -> str:
    return fingerprint("config", text.strip())


def effective_config(project: Project) -> Config:
    """The user's settings, under the project's if those are accepted. Permission rules add up."""
    config, accepted = load_settings(config_path(), Config), load_trust(project).accepted
    text = project.read_own(NAME) if accepted else ""
    return overlaid(config, text) if config_id(text) in accepted else config


def overlaid(config: Config, text: str) -> Config:
    own = parse_settings(text, Config, f".sessiontui/{NAME}")
    given = {name: getattr(own, name) for name in tomllib.loads(text)}
    if personal := next((name for name in _PERSONAL if name in given), None):
        raise UserError(f".sessiontui/{NAME}: {personal} can be set only in your own config.")
    rules = Rules(*(getattr(config.permissions, k) + getattr(own.permissions, k) for k in Rules.__struct_fields__))
    tables = {name: getattr(config, name) | getattr(own, name) for name in ("keys", "prices", "mcp")}
    return replace(config, **given | tables | {"permissions": rules})
