"""`--demo`: the real app in a scratch project, with a director at the keyboard and a clock that can race."""

import asyncio
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import events

from sessiontui.agent.frontend import Frontend
from sessiontui.agent.services import Clock
from sessiontui.config import HOME_VARIABLE, config_path
from sessiontui.demo import story
from sessiontui.demo.model import ScriptedProvider
from sessiontui.files import create_file
from sessiontui.session.session import Launch, Session
from sessiontui.ui.app import ChatApp
from sessiontui.ui.controller import Controller
from sessiontui.ui.keys import way_to
from sessiontui.ui.widgets.readout import Readout

_STEPS = 8
_LEAVING_KEYS = ("escape", "ctrl+c", "ctrl+q")


class FastClock(Clock):
    ahead = 0.0

    def now(self) -> float:
        return super().now() + self.ahead


@contextmanager
def scratch_project() -> Iterator[Path]:
    """With a config and a journal of its own, so that nothing of the user's is read or written."""
    before = os.environ.get(HOME_VARIABLE)
    with tempfile.TemporaryDirectory(prefix="sessiontui-tour-") as folder:
        os.environ[HOME_VARIABLE] = str(Path(folder) / "home")
        try:
            create_file(config_path(), story.CONFIG)
            project = Path(folder).resolve() / "tour"
            for name, text in story.FILES.items():
                create_file(project / name, text)
            (project / ".git").mkdir()  # or a repository around the temporary folder would be the project
            yield project
        finally:
            os.environ[HOME_VARIABLE] = before or ""


class TourApp(ChatApp):
    CSS_PATH: ClassVar = ["../ui/app.tcss", "tour.tcss"]  # type: ignore[assignment]

    def __init__(self, project: Path, pace: float = 1) -> None:
        """`pace` scales every pause."""
        super().__init__(self._open)
        self.is_touring = True
        self._project, self._pace = project, pace
        self._clock = FastClock()
        self._step = 0
        self._caption: Readout | None = None

    def _open(self, frontend: Frontend) -> Session:
        session = Session(self._project, frontend, Launch(), self._clock)
        session.services.provider = ScriptedProvider(0.06 * self._pace)
        return session

    def on_mount(self) -> None:
        self.run_worker(self._direct())

    async def on_event(self, event: events.Event) -> None:
        """The keyboard and mouse are the director's until the tour ends."""
        if not (self.is_touring and isinstance(event, events.InputEvent | events.Paste) and not event.is_forwarded):
            await super().on_event(event)
        elif isinstance(event, events.Key) and event.key in _LEAVING_KEYS:
            self.exit()

    async def action_quit(self) -> None:
        self.exit()  # the scratch project goes, so there is nothing to save

    async def _direct(self) -> None:
        await self._until(lambda: self.controller is not None)
        assert self.controller
        ui = self.controller
        await self._tell("The meter shows what every request carries. Watch tool output fill it.", 1)
        await self._send(ui, story.FIRST, 4)
        await self._tell("Pin a rule, and no compaction or handoff can lose it.", 1)
        await self._type(story.RULE)
        await self._through("ctrl+t", "This pin is enforced too: a write there would stop and ask.", 4, "enter")
        await self._tell("You are warned before compaction, while there is still time to choose.", 0)
        await self._send(ui, story.SECOND, 4)
        await self._tell("55 minutes pass. You are warned before the cache expires, with prices.", 0)
        for _ in range(56):
            self._clock.ahead += 60
            ui.dashboard.refresh()
            await self._pause(0.04)
        await self._pause(5)
        await self._through("ctrl+r", "Compaction shows what would leave, and its price, before you agree.", 6, "enter")
        await self._pause(2)
        await self._through("ctrl+n", "A handoff saves the task in the project. The pin goes along.", 5, "enter")
        await self._pause(2)
        await self._through("ctrl+s", "Summaries are Markdown files: browse, search, continue from one.", 5, "escape")
        self.is_touring = False
        await self._show(
            f"That was the tour. Look around ({way_to('inspect')} inspects), or leave with {way_to('quit')}."
        )

    async def _send(self, ui: Controller, text: str, then: float) -> None:
        turn = ui.session.conversation.window.turn
        await self._type(text)
        await self._press("enter")
        await self._until(lambda: ui.session.conversation.window.turn > turn and not ui.session.is_busy)
        await self._pause(then)

    async def _through(self, opening_key: str, caption: str, seconds: float, closing_key: str) -> None:
        await self._press(opening_key)
        await self._until(lambda: self.screen is not self.chat and self.screen.focused is not None)
        await self._tell(caption, seconds)
        await self._press(closing_key)
        await self._until(
            lambda: self.screen is self.chat and not (self.controller and self.controller.session.is_busy)
        )
        await self._show(caption)

    async def _tell(self, caption: str, seconds: float) -> None:
        self._step += 1
        await self._show(caption)
        await self._pause(seconds)

    async def _show(self, caption: str) -> None:
        if self._caption and self._caption.is_attached:
            await self._caption.remove()
        place = f"Tour {self._step}/{_STEPS}, Esc leaves" if self.is_touring else "Tour"
        self._caption = Readout(Text.assemble((caption, "bold"), f"\n{place} · the model is a script"), id="caption")
        await self.screen.mount(self._caption)

    async def _type(self, text: str) -> None:
        for character in text:
            self.chat.prompt.insert(character)
            await self._pause(0.03)

    async def _press(self, key: str) -> None:
        await super().on_event(events.Key(key, None))

    async def _pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds * self._pace)

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await asyncio.sleep(0.05)
