"""Drives the real app with Pilot, waiting on state rather than on time."""

from contextlib import asynccontextmanager

from sessiontui.config import data_dir
from sessiontui.session.session import Launch, Session
from sessiontui.ui.app import ChatApp
from tests.support import until


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press
        self.prompt, self.transcript = self.app.chat.prompt, self.app.chat.transcript

    @property
    def session(self):
        return self.app.controller.session

    @property
    def text(self):
        """What is on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def segments(self):
        return [segment for strip in self.app.screen._compositor.render_strips() for segment in strip]

    def style_of(self, text):
        """Of its first place on the screen."""
        return next((segment.style for segment in self.segments if text in segment.text), None)

    async def sees(self, text, seconds=20):
        try:
            await until(lambda: text in self.text, seconds)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not on the screen:\n{self.text}") from None
        await self.pilot.pause()

    async def type(self, text):
        self.prompt.insert(text)
        await self.press("enter")

    async def send(self, text, seconds=20):
        await self.type(text)
        await self.idle(seconds)

    async def idle(self, seconds=20):
        await self.pilot.pause()
        await until(lambda: not self.session.is_busy, seconds)
        self.app.controller.dashboard.refresh()
        await self.pilot.pause()


@asynccontextmanager
async def running_app(project, clock=None, size=(80, 24), first_command="", **launch):
    app = ChatApp(lambda frontend: Session(project, frontend, Launch(**launch), clock), first_command)
    async with app.run_test(size=size, notifications=True) as pilot:
        await until(lambda: app.controller and app.controller.session.conversation.window.latest_note("date"))
        yield Driver(pilot)
    assert not (log := data_dir() / "last-error.log").exists(), log.read_text()
