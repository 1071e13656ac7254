"""The user's settings, and where their files live."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
import platformdirs
from msgspec import Meta, Struct, field

from sessiontui.errors import UserError
from sessiontui.files import read_document, replace_file

Effort = Literal["low", "medium", "high", "xhigh", "max"]
CacheLifetime = Literal["5m", "1h"]
Tokens = Annotated[int, Meta(ge=1000)]
Dollars = Annotated[float, Meta(ge=0)]


class Settings(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Base of all TOML tables: a mistyped key is refused by name."""


class Rules(Settings):
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []


class Price(Settings):
    """Dollars per million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None


class Config(Settings):
    provider: Literal["anthropic", "bedrock", "vertex"] = "anthropic"
    base_url: str | None = None  # of a local server
    model: str = "claude-sonnet-5-6"
    effort: Effort | None = None
    budget: Tokens | None = None
    max_window_share: Annotated[float, Meta(ge=0.1, le=0.8)] = 0.6
    window: Tokens | None = None
    cache_lifetime: CacheLifetime = "1h"
    auto_compact: Literal["on", "ask", "off"] = "on"
    turn_limit_usd: Dollars = 10.0
    session_cap_usd: Dollars | None = None
    day_cap_usd: Dollars | None = None
    quiet_below_usd: Dollars = 0.1
    when_idle: Literal["warn", "keep-warm", "compact"] | None = None  # None: warn, and offer the others once
    idle_cap_usd: Dollars = 0.25
    rollover: Literal["offer", "auto", "off"] = "offer"
    day_starts_at: Annotated[int, Meta(ge=0, le=23)] = 4
    retention_days: Annotated[int, Meta(ge=1)] | None = None
    theme: str = "dark"
    keys: dict[str, str] = {}  # command -> key
    permissions: Rules = field(default_factory=Rules)
    prices: dict[str, Price] = {}


_CHOICES = ("provider", "effort", "cache_lifetime", "auto_compact", "when_idle", "rollover")  # in any letter case
S = TypeVar("S", bound=Settings)


def config_dir() -> Path:
    return platformdirs.user_config_path("sessiontui", appauthor=False)


def data_dir() -> Path:
    return platformdirs.user_data_path("sessiontui", appauthor=False)


def config_path() -> Path:
    return config_dir() / "config.toml"


def load_settings(path: Path, shape: type[S]) -> S:
    return parse_settings(read_document(path) if path.exists() else "", shape, path)


def save_settings(path: Path, settings: Settings) -> None:
    replace_file(path, msgspec.toml.encode(settings))  # msgspec writes through tomli-w


def change_setting(name: str, value: object) -> None:
    """Set one top-level key in the config file, or remove it with None, leaving its comments and other lines alone."""
    import tomli_w

    path = config_path()
    text = read_document(path) if path.exists() else ""
    top, tables = (*re.split(r"(?m)^(?=[ \t]*\[)", text, maxsplit=1), "")[:2]
    line = "" if value is None else tomli_w.dumps({name: value})
    top, replaced = re.subn(rf"(?m)^[ \t]*{re.escape(name)}[ \t]*=.*\n?", lambda _: line, top)
    text = f"{top}{tables}" if replaced else f"{line}{top}{tables}"
    parse_settings(text, Config, "Not saved")
    replace_file(path, text.encode())


def parse_settings(text: str, shape: type[S], source: object) -> S:
    try:
        table = tomllib.loads(text)
        choices = {name: str(table[name]).lower() for name in _CHOICES if name in table}
        return msgspec.convert(table | choices, shape, strict=False)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UserError(f"{source}: {error}") from None
