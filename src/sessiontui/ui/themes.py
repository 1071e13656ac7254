"""Reading a theme's file."""

import re
from dataclasses import dataclass
from pathlib import Path

from textual.color import Color

from sessiontui.config import Settings, load_settings
from sessiontui.errors import UserError
from sessiontui.theme_files import own_theme_path, require_theme, shipped_themes, spelling

DEFAULT_THEME = "dark"
_TABLES = ("colours", "categories", "syntax")


class _ThemeFile(Settings):
    base: str = ""
    colours: dict[str, object] = {}  # noqa: RUF012
    categories: dict[str, object] = {}  # noqa: RUF012
    syntax: dict[str, object] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Theme:
    colours: dict[str, str]
    categories: dict[str, str]
    syntax: dict[str, str]

    @property
    def is_dark(self) -> bool:
        return _is_dark(self.colours["background"])


def shipped_theme(name: str) -> Theme:
    written = load_settings(path := shipped_themes()[name], _ThemeFile)
    return Theme(*(_table(written, table, path) for table in _TABLES))


def load_theme(name: str) -> Theme:
    """The user's file of that name, filled up from a shipped theme; or else the shipped one."""
    shipped, path = shipped_themes(), own_theme_path(name)
    if path is None:
        if spelling(name) not in shipped:  # spares the start-up listing both folders again
            require_theme(name)
        return shipped_theme(spelling(name))
    written = load_settings(path, _ThemeFile)
    own = {table: _table(written, table, path) for table in _TABLES}
    if written.base and spelling(written.base) not in shipped:
        raise UserError(f'{path}: the base "{written.base}" is not one of: {", ".join(shipped)}.')
    by_background = "dark" if _is_dark(own["colours"].get("background", "black")) else "light"
    base = shipped_theme(next(each for each in map(spelling, (written.base, name, by_background)) if each in shipped))
    for table, colours in own.items():
        if unknown := [key for key in colours if key not in getattr(base, table)]:
            raise UserError(f"{path}: [{table}] has no {unknown[0]}. It takes: {', '.join(getattr(base, table))}.")
    return Theme(*(getattr(base, table) | own[table] for table in _TABLES))


def _table(written: _ThemeFile, table: str, path: Path) -> dict[str, str]:
    colours = {key.lower(): str(value).strip().lower() for key, value in getattr(written, table).items()}
    for key, colour in colours.items():
        if not re.fullmatch(r"#([0-9a-f]{3}){1,2}", colour):
            raise UserError(f'{path}: under [{table}], {key} needs a colour like "#7aa8ff", not "{colour}".')
    return {key: Color.parse(colour).hex6.lower() for key, colour in colours.items()}


def _is_dark(colour: str) -> bool:
    return Color.parse(colour).brightness < 0.5
