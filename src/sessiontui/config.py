"""The user's settings, and where their files live."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
import platformdirs
from msgspec import Meta, Struct, field

from sessiontui.errors import UserError
from sessiontui.files import read_optional, replace_file

HOME_VARIABLE = "SESSIONTUI_HOME"  # one folder in place of the usual two

Effort = Literal["low", "medium", "high", "xhigh", "max"]
CacheLifetime = Literal["5m", "1h"]
Tokens = Annotated[int, Meta(ge=1000)]
WhenIdle = Literal["warn", "keep-warm", "compact"]
Days = Annotated[int, Meta(ge=1, le=1_000_000)]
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


class McpServer(Settings):
    """Either a command to start, or a URL."""

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    cwd: str = ""  # from the project's root
    timeout: Annotated[float, Meta(gt=0)] = 120  # seconds for one call


def _about(meaning: str, ge: float | None = None, le: float | None = None) -> Meta:
    return Meta(description=meaning, ge=ge, le=le)


class Config(Settings):
    model: Annotated[str, _about("The model of new sessions.")] = "claude-sonnet-5-6"
    effort: Annotated[Effort | None, _about("How hard it thinks. Unset: the model's own level.")] = None
    provider: Annotated[Literal["anthropic", "bedrock", "vertex"], _about("Who serves Claude.")] = "anthropic"
    base_url: Annotated[str | None, _about("A local server to use instead. It is sent no key.")] = None
    theme: Annotated[str, _about("The colours. Your own themes go in the config folder's themes/.")] = "dark"
    web: Annotated[bool, _about("Lets the model search and fetch pages. Searches are billed.")] = False
    budget: Annotated[Tokens | None, _about("Tokens at which compaction starts. Unset: 120k.")] = None
    max_window_share: Annotated[float, _about("The budget's ceiling, as a share of the window.", ge=0.1, le=0.8)] = 0.6
    window: Annotated[Tokens | None, _about("Overrides the window that the server reports.")] = None
    auto_compact: Annotated[Literal["on", "ask", "off"], _about("What happens at the budget.")] = "on"
    cache_lifetime: Annotated[CacheLifetime, _about("An hour costs more to write, and outlasts a break.")] = "1h"
    when_idle: Annotated[WhenIdle | None, _about("As the cache nears its end. Unset: warn, and ask once.")] = None
    idle_cap_usd: Annotated[Dollars, _about("The most that when_idle spends on one absence.")] = 0.25
    quiet_below_usd: Annotated[Dollars, _about("Cache matters under this amount neither ring nor ask.")] = 0.1
    turn_limit_usd: Annotated[Dollars, _about("A turn pauses to ask after spending this.")] = 10.0
    session_cap_usd: Annotated[Dollars | None, _about("A session sends no request past this.")] = None
    day_cap_usd: Annotated[Dollars | None, _about("No request is sent past this in a day.")] = None
    rollover: Annotated[Literal["offer", "auto", "off"], _about("Hands off a session from an earlier day.")] = "offer"
    day_starts_at: Annotated[int, _about("The hour that ends the night.", ge=0, le=23)] = 4
    briefing: Annotated[str | None, _about("A command whose output opens a coordinator's day.")] = None
    retention_days: Annotated[Days | None, _about("Sessions unused for longer are deleted at start-up.")] = None
    keys: dict[str, str] = {}  # command -> key
    permissions: Rules = field(default_factory=Rules)
    prices: dict[str, Price] = {}
    mcp: dict[str, McpServer] = {}


def single_settings() -> dict[str, tuple[str, list[str]]]:
    """Each setting that is one value: what it means, and its choices if there are few."""
    found = {}
    for name, schema in msgspec.json.schema(Config)["$defs"]["Config"]["properties"].items():
        if "description" in schema:
            kinds = schema.get("anyOf", [schema])
            choices = ["true", "false"] if schema.get("type") == "boolean" else kinds[0].get("enum", [])
            is_optional = len(kinds) > 1
            found[name] = schema["description"], [*choices, "unset"] if choices and is_optional else choices
    return found


_CHOICES = ("provider", "effort", "cache_lifetime", "auto_compact", "when_idle", "rollover")  # in any letter case
_DEEP_KEY = re.compile(r"""^[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){100}""", re.M)
S = TypeVar("S", bound=Settings)


def config_dir() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or platformdirs.user_config_path("sessiontui", appauthor=False))


def data_dir() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or platformdirs.user_data_path("sessiontui", appauthor=False))


def config_path() -> Path:
    return config_dir() / "config.toml"


def load_settings(path: Path, shape: type[S]) -> S:
    return parse_settings(read_optional(path), shape, path)


def save_settings(path: Path, settings: Settings) -> None:
    replace_file(path, msgspec.toml.encode(settings))  # msgspec writes through tomli-w


def change_setting(name: str, value: object) -> None:
    """Set one top-level key in the config file, or remove it with None, leaving its comments and other lines alone."""
    import tomli_w

    path = config_path()
    text = read_optional(path)
    top, tables = (*re.split(r"(?m)^(?=[ \t]*\[)", text, maxsplit=1), "")[:2]
    line = "" if value is None else tomli_w.dumps({name: value})
    top, replaced = re.subn(rf"(?m)^[ \t]*{re.escape(name)}[ \t]*=.*\n?", lambda _: line, top)
    text = f"{top}{tables}" if replaced else f"{line}{top}{tables}"
    parse_settings(text, Config, "Not saved")
    replace_file(path, text.encode())


def parse_settings(text: str, shape: type[S], source: object) -> S:
    try:
        if _DEEP_KEY.search(text):  # tomllib would take quadratic time and memory
            raise RecursionError
        table = tomllib.loads(text)
        choices = {name: str(table[name]).lower() for name in _CHOICES if name in table}
        return msgspec.convert(table | choices, shape, strict=False)
    except RecursionError:
        raise UserError(f"{source}: it is nested too deeply.") from None
    except (ValueError, msgspec.ValidationError) as error:
        problem = re.sub(r"^(.*) - at `\$\.(.*)`$", r"\2: \1", str(error))  # the setting's name goes first
        raise UserError(f"{source}: {problem}") from None
