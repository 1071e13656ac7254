"""The chat. It paints first, and loads its session behind the prompt."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import SystemCommand
from textual.screen import Screen

from sessiontui.config import Config
from sessiontui.errors import UserError
from sessiontui.loading import without_collections
from sessiontui.ui.screens.chat import ChatScreen
from sessiontui.ui.themed_app import ThemedApp
from sessiontui.ui.widgets.prompt import Prompt
from sessiontui.ui.widgets.transcript import Transcript
from sessiontui.ui.width import width_class

if TYPE_CHECKING:
    from sessiontui.agent.frontend import Frontend
    from sessiontui.session.session import Session
    from sessiontui.ui.controller import Controller


class ChatApp(ThemedApp):
    def __init__(self, open_session: Callable[["Frontend"], "Session"], first_command: str = "") -> None:
        self.controller: Controller | None = None
        self._command_keys = ["ctrl+q"]  # Textual's own, until the command table has loaded
        super().__init__()
        self._open_session = open_session
        self._early_input: list[events.Event] | None = []
        self._typed_early = [first_command] if first_command else []

    def get_default_screen(self) -> ChatScreen:
        self.chat = ChatScreen(width_class(self))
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
        self.call_after_refresh(self.run_worker, self._load)  # its thread would hold up the echo of those keys

    async def on_unmount(self) -> None:
        if self.controller:
            await self.controller.close()

    async def _load(self) -> None:
        try:
            self.controller = await asyncio.to_thread(self._make_controller)
        except UserError as error:
            self.exit(str(error), return_code=1)
            return
        self.bind_commands({})
        self.reload_settings()
        self.controller.start()
        for text in self._typed_early:
            self.controller.submit(text)

    def _make_controller(self) -> "Controller":
        with without_collections():
            from sessiontui.ui.controller import Controller

            return Controller(self, self.chat, self._open_session)

    def each_second(self) -> None:
        super().each_second()
        if self.controller:
            self.controller.tick()

    def read_config(self) -> Config:
        return self.controller.read_config() if self.controller else super().read_config()

    def apply_config(self, config: Config) -> None:
        if self.controller:
            try:
                self.bind_commands(config.keys)
            except UserError as error:
                self.problems.append(str(error))
            self.controller.dashboard.refresh_soon()
        super().apply_config(config)

    def bind_commands(self, changes: dict[str, str]) -> None:
        from sessiontui.ui import keys

        keys.use(keymap := keys.keymap(changes))
        for key in self._command_keys:
            del self._bindings.key_to_bindings[key]
        self._command_keys = [key for its_keys in keymap.values() for key in its_keys]
        for name, its_keys in keymap.items():
            for key in its_keys:
                self._bindings.bind(key, "quit" if name == "quit" else f"command('{name}')", show=False, priority=True)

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

    def on_chat_screen_stop_wanted(self, event: ChatScreen.StopWanted) -> None:
        if self.controller:
            self.controller.stop(may_mean_quit=event.may_mean_quit)

    def action_command(self, name: str) -> None:
        if self.controller:
            self.controller.press(name)

    async def action_quit(self) -> None:
        """On the main screen it offers to save first. Pressed again, over that question, it just quits."""
        from sessiontui.ui.screens.base import Overlay

        if self.controller and self.screen is self.chat:
            self.controller.press("quit")
        elif all(screen.may_leave() for screen in self.screen_stack if isinstance(screen, Overlay)):
            self.exit()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.screen is self.chat or action not in ("command", "command_palette")

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        from sessiontui.commands.table import COMMANDS
        from sessiontui.ui.keys import key_label

        for name, command in COMMANDS.items():
            yield SystemCommand(f"/{name}  {key_label(name)}".strip(), command.help, partial(self.action_command, name))
