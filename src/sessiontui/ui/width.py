"""Which of the two layouts a terminal gets."""

from typing import Any

from textual.app import App

BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]


def width_class(app: App[Any]) -> str:
    """For a new screen. Textual sets it only after the first paint, which would flash the other layout."""
    return next(name for columns, name in reversed(BREAKPOINTS) if app.size.width >= columns)
