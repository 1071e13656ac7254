"""Which themes there are: those that come with the app, and the user's own."""

from pathlib import Path

from sessiontui.config import config_dir
from sessiontui.errors import UserError

_PACKAGE = Path(__file__).parent
_SHIPPED = _PACKAGE / "themes" if (_PACKAGE / "themes").is_dir() else _PACKAGE.parents[1] / "themes"  # or a checkout


def own_themes_dir() -> Path:
    return config_dir() / "themes"


def shipped_themes() -> dict[str, Path]:
    return _files(_SHIPPED)


def theme_names() -> list[str]:
    return list(shipped_themes() | _files(own_themes_dir()))


def own_theme_path(name: str) -> Path | None:
    return _files(own_themes_dir()).get(spelling(name))


def require_theme(name: str) -> None:
    if spelling(name) not in (names := theme_names()):
        raise UserError(f'There is no theme "{name}". Choose from: {", ".join(names)}.')


def spelling(name: str) -> str:
    return name.strip().lower()


def _files(folder: Path) -> dict[str, Path]:
    found = (path for path in folder.glob("[!.]*") if path.suffix.lower() == ".toml")
    return dict(sorted((spelling(path.stem), path) for path in found))
