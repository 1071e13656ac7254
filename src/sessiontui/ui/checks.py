"""`doctor`'s checks of the theme and the keys."""

from sessiontui.session.doctor import Checker, Finding, Setup
from sessiontui.text import plural
from sessiontui.ui.keys import keymap
from sessiontui.ui.themes import load_theme


def _appearance(setup: Setup) -> Finding:
    load_theme(setup.config.theme)
    keymap(setup.config.keys)
    return "ok", f"The theme {setup.config.theme}, and {plural(len(setup.config.keys), 'key')} rebound."


CHECKS: dict[str, Checker] = {"Appearance": _appearance}
