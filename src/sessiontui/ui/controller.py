"""Joins the main screen to a session: the core's `Frontend`, and the way in for what the user types."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial

from sessiontui.agent import frontend as core
from sessiontui.agent.notes import update_notes
from sessiontui.commands.table import COMMANDS, dispatch, parse_command
from sessiontui.config import Config, data_dir
from sessiontui.errors import UserError
from sessiontui.files import replace_file
from sessiontui.journal.events import Edited
from sessiontui.provider.errors import NoCredentialsError
from sessiontui.session.greeting import waiting_for_user
from sessiontui.session.rollover import is_due_at_midnight, roll_over
from sessiontui.session.session import Session
from sessiontui.signals import on_termination
from sessiontui.text import encodable, printable
from sessiontui.ui.completion import complete
from sessiontui.ui.dashboard import Dashboard
from sessiontui.ui.entries import Plain
from sessiontui.ui.feed import Feed
from sessiontui.ui.keys import way_to
from sessiontui.ui.screens.chat import ChatScreen
from sessiontui.ui.screens.draft import DraftPage
from sessiontui.ui.screens.pins import PinDialog
from sessiontui.ui.screens.question import QuestionDialog
from sessiontui.ui.screens.review import ReviewPage
from sessiontui.ui.themed_app import ThemedApp
from sessiontui.ui.throttle import Throttle
from sessiontui.ui.views import first_run
from sessiontui.ui.views.table import VIEWS
from sessiontui.workspace import git
from sessiontui.workspace.project_config import effective_config

_TYPING_PAUSE = 1.0  # seconds
_FRAME = 0.095  # seconds from the end of one streaming frame to the next
_WELCOME = "Type a message to begin. The meter shows what each request carries, and {} lists the commands."


class Controller:
    def __init__(self, app: ThemedApp, screen: ChatScreen, open_session: Callable[[core.Frontend], Session]) -> None:
        """Does the slow part of starting, and touches no widget, so it can run in a thread."""
        self.app = app
        self.screen = screen
        self._is_live = False
        self._frames = Throttle(self._draw_frame, _FRAME)
        self._rolled_over: object = None
        self._files: list[str] = []
        self._feed = Feed(screen.transcript)
        self.session = open_session(self)
        self.dashboard = Dashboard(screen, self.session, self._feed)
        _ = self.session.conversation.budget  # loads the price list
        self._earlier_prompts = self.session.services.store.recent_prompts()

    def start(self) -> None:
        self._is_live = True
        prompt = self.screen.prompt
        prompt.sent[:0] = self._earlier_prompts
        prompt.complete = lambda text: complete(text, self._files)
        self.emit(core.Changed())
        self.dashboard.refresh()
        on_termination(self._terminate)
        self._run(self._greet)

    async def close(self) -> None:
        self._is_live = False
        self._frames.cancel()
        await self.session.close()

    def submit(self, text: str) -> None:
        self.screen.transcript.to_end()
        self._run(lambda: self._carry_out(text))

    def press(self, name: str) -> None:
        """A command's key, or its entry in the palette."""
        if COMMANDS[name].needs_argument:
            self.screen.prompt.take_text()
            self.screen.prompt.set_text(f"/{name} ")
        else:
            self._run(lambda: self._carry_out(f"/{name}"))

    def pin_text(self, text: str) -> None:
        self.app.push_screen(PinDialog(self.session.conversation, text))

    def read_config(self) -> Config:
        return effective_config(self.session.services.project)

    def stop(self, *, may_mean_quit: bool = False) -> None:
        if may_mean_quit:
            self.app.notify(f"{way_to('quit')} quits.")
        if not self.session.interrupt():
            self.dashboard.offer = None
            self.screen.transcript.to_end()
            self.dashboard.refresh()

    def emit(self, update: core.Update) -> None:
        if not self._is_live:
            return
        match update:
            case core.Delta(block_type, text):
                self._feed.stream(block_type, text)
                self._frames.ask()
                return
            case core.StreamStarted():
                self._feed.restart_stream()
            case core.Changed():
                self._feed.follow(self.session.conversation.window)
            case core.Notice(text, level) if level != "unattended":
                self._feed.add(Plain.notice(text, level))
            case core.Activity(text, done):
                self.dashboard.show_activity(text, done)
            case core.Progress(lines):
                self.dashboard.subagents = lines
            case core.PinOffer():
                self.dashboard.offer = update
            case core.ReturnedText(text):
                self.screen.prompt.set_text("\n".join(filter(None, (text, self.screen.prompt.text))))
            case core.Alert(text):
                self._alert(text)
        self.dashboard.refresh_soon()

    async def ask(self, question: core.Question) -> str | None:
        activity = self.dashboard.activity
        self.emit(core.Activity("Waiting for your answer" if self.session.is_busy else ""))
        await self._pause_in_typing()
        answer = await QuestionDialog(question, self.screen.prompt).answer(self.app)
        self.emit(core.Activity(activity if self.session.is_busy else ""))
        return answer

    async def edit(self, draft: core.Draft) -> tuple[str, str] | None:
        await self._pause_in_typing()
        return await DraftPage(draft, self.screen.prompt).answer(self.app)

    async def review(self, review: core.CompactionReview) -> Edited | None:
        await self._pause_in_typing()
        return await ReviewPage(review, self.screen.prompt).answer(self.app)

    def _run(self, work: Callable[[], Awaitable[str]]) -> None:
        async def reporting() -> None:
            try:
                if output := await work():
                    self._feed.add(Plain.notice(output, "info"))
                    self.screen.transcript.to_end()
            except NoCredentialsError as error:
                self._run(partial(first_run.connect, self, missing=error))
            except UserError as error:
                self.emit(core.Notice(str(error), "error"))
                self.screen.transcript.to_end()
            except asyncio.CancelledError:
                is_unanswered = any(item.origin != "app" for item in self.session.conversation.window.unanswered)
                self.emit(core.Notice("Stopped. /retry goes on." if is_unanswered else "Stopped."))
            except Exception as error:  # a bug must not take the screen, and the draft, with it
                self.emit(core.Notice(self._log(error), "error"))
            self.dashboard.refresh_soon()

        self.app.run_worker(reporting())

    def _log(self, error: Exception) -> str:
        text, path = self.session.services.secrets.scrub(traceback.format_exc()), data_dir() / "last-error.log"
        with suppress(UserError):
            replace_file(path, encodable(text).encode())
        return f"That failed because of a bug ({type(error).__name__}). The session is intact. Details: {path}"

    def _terminate(self) -> None:
        self.session.interrupt()
        self.app.exit()

    async def _carry_out(self, text: str) -> str:
        try:
            parsed = parse_command(text)
        except UserError:
            self.emit(core.ReturnedText(text))
            raise
        if parsed and (view := VIEWS.get(parsed[0].name)):
            return await view(self, parsed[1])
        if not parsed:
            self.dashboard.offer = None
        try:
            return await dispatch(self.session, text)
        finally:
            if self._is_live:
                if parsed:
                    self.app.reload_settings()  # the command may have saved one, or accepted the project's
                    self._run(self._start_servers)
                self._run(self._look_around)

    async def _greet(self) -> str:
        session = self.session
        self._run(self._look_around)
        if is_new := not session.conversation.window.history:
            self.emit(core.Notice(_WELCOME.format(way_to("help"))))
        self._run(
            lambda: asyncio.to_thread(
                waiting_for_user, session.services.project, len(session.services.store.proposals()), is_new
            )
        )
        self._run(self._connect)
        return ""

    async def _connect(self) -> str:
        session, window = self.session, self.session.conversation.window
        try:
            # A model's download is a job, so that it shows its progress and Esc stops it.
            is_a_job = session.wanted_gguf is not None and not session.is_busy
            with session.job("Starting the model") if is_a_job else nullcontext():
                await session.connect()
        except NoCredentialsError:
            if self.app.screen is self.screen and not window.turn:
                raise
            was_local = " This session ran on a local model, as under --local." if window.model.local else ""
            self.emit(core.Notice(f"No API key found. /connect sets one up, or a local model.{was_local}", "warning"))
        except UserError as error:
            self.emit(core.Notice(str(error), "warning"))
        finally:
            if self._is_live:
                update_notes(session.conversation)
        return await self._start_servers()

    async def _start_servers(self) -> str:
        await self.session.start_servers()
        return ""

    async def _look_around(self) -> str:
        project = self.session.services.project
        self.dashboard.branch, self._files = await asyncio.to_thread(
            lambda: (git.branch(project.root), project.files())
        )
        return ""

    def tick(self) -> None:
        self.dashboard.tick()
        conversation = self.session.conversation
        if conversation.cache.is_expiring(conversation.now):
            self._run(self._tend_cache)
        if is_due_at_midnight(self.session) and self._rolled_over is not conversation:
            self._rolled_over = conversation  # one try: a failure must not repeat every second
            self._run(lambda: roll_over(self.session))

    async def _tend_cache(self) -> str:
        await self.session.keeper.tick()
        return ""

    def _draw_frame(self) -> None:
        self._feed.flush()
        if self.session.conversation.window.in_flight:
            self.dashboard.activity = "Replying"
        self.dashboard.keep_up()

    async def _pause_in_typing(self) -> None:
        prompt = self.screen.prompt
        while prompt.text and (wait := prompt.typed_at + _TYPING_PAUSE - time.monotonic()) > 0:
            await asyncio.sleep(wait)

    def _alert(self, text: str) -> None:
        self.app.bell()
        if driver := self.app._driver:
            driver.write(f"\x1b]9;{printable(text)}\x07")  # a desktop notification, in terminals that have them
