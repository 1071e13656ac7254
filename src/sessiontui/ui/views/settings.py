"""The settings screen."""

from typing import TYPE_CHECKING

from sessiontui.commands.settings import pick, set_option, shown
from sessiontui.config import Config, config_path, single_settings
from sessiontui.files import from_home
from sessiontui.text import matching
from sessiontui.theme_files import theme_names
from sessiontui.ui.entries import Plain
from sessiontui.ui.palette import MUTED
from sessiontui.ui.screens.entry import EntryDialog
from sessiontui.ui.screens.picker import Listing, PickerPage
from sessiontui.ui.widgets.line_view import Entry

if TYPE_CHECKING:
    from sessiontui.ui.controller import Controller


async def browse(ui: "Controller") -> str:
    services, settings = ui.session.services, single_settings()
    services.reload_config()

    async def change(name: str) -> None:
        meaning, choices = settings[name]
        choices, current = theme_names() if name == "theme" else choices, shown(services.config, name)

        async def save(value: str) -> str:
            return await set_option(ui.session, f"{name} {value or 'unset'}")

        if not choices:
            about = f"{meaning} Leave it empty for the default."
            await EntryDialog(name, about, save, "" if current == "unset" else current).answer(ui.app)
        elif value := await pick(ui.session, name, choices, current, meaning):
            await save(value)
        ui.app.reload_settings()

    def preview(name: str) -> list[Entry]:
        where = f"Saved in {from_home(config_path())}, which also takes keys, permissions, prices and MCP servers."
        default = f"Default: {shown(Config(), name)}"
        return [Plain(settings[name][0]), Plain(default, MUTED), Plain(where, MUTED, is_spaced=True)]

    listing: Listing[str] = Listing(
        "Settings",
        lambda query: matching(settings, query, lambda name: f"{name} {settings[name][0]}"),
        lambda name: (f"{name:17}", shown(services.config, name)),
        preview,
        "",
        {"enter": "change"},
        change=change,
        has_short_previews=True,
    )
    await PickerPage(listing).answer(ui.app)
    return ""
