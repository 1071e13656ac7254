"""`inspect` on a terminal: the inspector, read-only, following the file if asked."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.session.report import Report
from sessiontui.ui.meter import Reading
from sessiontui.ui.screens.inspector import InspectorPage
from sessiontui.ui.themed_app import ThemedApp


class XrayApp(ThemedApp):
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, read: Callable[[], Report], followed: Path | None = None) -> None:
        super().__init__()
        self._read = read
        self._followed = followed
        self._stop_watching = asyncio.Event()
        self.report = read()

    def on_mount(self) -> None:
        page = InspectorPage(lambda: Reading(self.report, time.time()))
        self.push_screen(page, lambda _: self.exit())
        if self._followed:
            self.run_worker(self._follow(self._followed.resolve(), page))

    def on_unmount(self) -> None:
        self._stop_watching.set()

    async def _follow(self, path: Path, page: InspectorPage) -> None:
        from watchfiles import awatch

        # The folder is watched, since a file that is replaced would end a watch on itself.
        watch = awatch(
            path.parent,
            watch_filter=lambda _, changed: changed == str(path),
            recursive=False,
            stop_event=self._stop_watching,
            rust_timeout=500,
            yield_on_timeout=True,
        )
        has_caught_up = False  # with what was written before the watch began
        async for changes in watch:
            if has_caught_up and not changes:
                continue
            has_caught_up = True
            try:
                self.report = await asyncio.to_thread(self._read)
            except UserError as error:
                self.notify(str(error), severity="error")
            page.reload()
