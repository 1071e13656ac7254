"""The Textual apps. The chat paints first, and loads its session behind the prompt."""

import asyncio
import gc
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen

from sessiontui.errors import UserError
from sessiontui.ui.palette import THEME
from sessiontui.ui.screens.chat import ChatScreen
from sessiontui.ui.widgets.prompt import Prompt
from sessiontui.ui.widgets.transcript import Transcript

if TYPE_CHECKING:
    from sessiontui.agent.frontend import Frontend
    from sessiontui.session.session import Session
    from sessiontui.ui.controller import Controller


class ThemedApp(App[str]):
    """Its result is an error message, if it ends with one."""

    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012
    TITLE = "sessiontui"

    def __init__(self) -> None:
        super().__init__()
        self.register_theme(THEME)
        self.theme = THEME.name
        self.animation_level = "none"


class ChatApp(ThemedApp):
    def __init__(self, open_session: Callable[["Frontend"], "Session"], first_command: str = "") -> None:
        super().__init__()
        self.controller: Controller | None = None
        self._open_session = open_session
        self._early_input: list[events.Event] | None = []
        self._typed_early = [first_command] if first_command else []

    def get_default_screen(self) -> ChatScreen:
        self.chat = ChatScreen()
        return self.chat

    async def on_event(self, event: events.Event) -> None:
        if self._early_input is not None and isinstance(event, events.Key | events.Paste):
            self._early_input.append(event)  # until the first paint, nothing has the focus to take it
        else:
            await super().on_event(event)

    async def on_ready(self) -> None:
        early, self._early_input = self._early_input or [], None
        self.chat.set_focus(self.chat.prompt)
        for event in early:
            await self.on_event(event)
        self.run_worker(self._load())

    async def on_unmount(self) -> None:
        if self.controller:
            await self.controller.close()

    async def _load(self) -> None:
        try:
            self.controller = await asyncio.to_thread(self._make_controller)
        except UserError as error:
            self.exit(str(error), return_code=1)
            return
        self.controller.start()
        for text in self._typed_early:
            self.controller.submit(text)

    def _make_controller(self) -> "Controller":
        gc.disable()  # collections while modules and history load would stall typing
        try:
            from sessiontui.ui.controller import Controller

            return Controller(self, self.chat, self._open_session)
        finally:
            gc.freeze()
            gc.enable()

    def on_prompt_submitted(self, event: Prompt.Submitted) -> None:
        if self.controller:
            self.controller.submit(event.text)
        else:
            self._typed_early.append(event.text)

    def on_text_area_changed(self) -> None:
        if self.controller:
            self.controller.dashboard.refresh_soon()

    on_descendant_focus = on_resize = on_text_area_changed

    def on_transcript_pin_wanted(self, event: Transcript.PinWanted) -> None:
        if self.controller:
            self.controller.pin_text(event.text)

    def on_chat_screen_stop_wanted(self) -> None:
        if self.controller:
            self.controller.stop()

    def action_command(self, name: str) -> None:
        if self.controller:
            self.controller.press(name)

    async def action_quit(self) -> None:
        """On the main screen it offers to save first. Pressed again, over that question, it just quits."""
        if self.controller and self.screen is self.chat:
            self.controller.press("quit")
        else:
            self.exit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.screen is self.chat or action not in ("command", "command_palette")

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        from sessiontui.commands.table import COMMANDS

        for command in COMMANDS.values():
            yield SystemCommand(f"/{command.name}", command.help, partial(self.action_command, command.name))
