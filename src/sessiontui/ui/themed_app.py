"""What both apps share: the stylesheet, and the theme, which follows its file and the config as they are saved."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import textual.screen
from textual.app import App
from textual.filter import LineFilter

from sessiontui.config import Config, config_path, load_settings
from sessiontui.errors import UserError
from sessiontui.text import printable
from sessiontui.theme_files import own_theme_path, own_themes_dir
from sessiontui.ui import palette
from sessiontui.ui.themes import DEFAULT_THEME, Theme, load_theme, shipped_theme
from sessiontui.ui.width import BREAKPOINTS

_PROBLEM_SECONDS = 15
# After a paint Textual holds the next one back for up to two periods, and with it the echo of a key.
textual.screen.UPDATE_PERIOD = 1 / 500  # type: ignore[misc]


class ThemedApp(App[str]):
    """Its result is an error message, if it ends with one."""

    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = BREAKPOINTS
    TITLE = "sessiontui"

    def __init__(self) -> None:
        if os.environ.get("NO_COLOR") == "":  # which does not count, though Textual would take it
            del os.environ["NO_COLOR"]
        super().__init__(ansi_color="NO_COLOR" in os.environ)  # with it Textual drops colours, rather than grey them
        self.animation_level = "none"
        self.problems: list[str] = []
        self._theme_in_use: Theme | None = None
        self._stamps: dict[Path, object] = {}
        self._apply_settings()
        self.show_theme(self._theme_in_use or shipped_theme(DEFAULT_THEME))

    async def on_ready(self) -> None:
        self.report_problems([])
        self.set_interval(1, self.each_second)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return super().get_line_filters() if self.no_color else ()  # themes have no ANSI colours to convert

    def notify(self, message: str, **options: Any) -> None:
        """Every toast passes through here, and its text stays text."""
        options["markup"] = False
        super().notify(printable(message), **options)

    def each_second(self) -> None:
        # Three `stat` calls on a timer that runs anyway cost less than a watcher's thread.
        if any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
            self.reload_settings()

    def reload_settings(self) -> None:
        """Take up the config and the theme as they are now. What is broken is reported, and stays as it was."""
        known = self.problems
        self._apply_settings()
        self.report_problems(known)

    def report_problems(self, known: list[str]) -> None:
        if known and known != self.problems:
            self.clear_notifications()
        for problem in self.problems if known != self.problems else ():
            self.notify(problem, severity="error", timeout=_PROBLEM_SECONDS)

    def read_config(self) -> Config:
        return load_settings(config_path(), Config)

    def apply_config(self, config: Config) -> None:
        if path := own_theme_path(config.theme):
            self._stamps[path] = _stamp(path)
        self.show_theme(load_theme(config.theme))

    def show_theme(self, theme: Theme) -> None:
        if theme != self._theme_in_use:
            self._theme_in_use = theme
            self.console.push_theme(palette.use(theme, has_colour=not self.no_color))
            self.register_theme(for_stylesheets := palette.for_stylesheets(theme))
            self.set_reactive(App.theme, for_stylesheets.name)
            if self.is_running:
                self.mutate_reactive(App.theme)  # the name is the same each time
            else:
                self.stylesheet.set_variables(self.get_css_variables())  # spares parsing the stylesheets twice

    def _apply_settings(self) -> None:
        self.problems = []
        self._stamps = {path: _stamp(path) for path in (config_path(), own_themes_dir())}
        try:
            self.apply_config(self.read_config())
        except UserError as error:
            self.problems.append(str(error))


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
