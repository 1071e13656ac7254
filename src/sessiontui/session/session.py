"""What a front end holds: the open conversation, its lock, and the one job that may run on it."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.editing import reconcile, rewrite
from sessiontui.agent.frontend import Activity, Changed, Frontend, Notice
from sessiontui.agent.models import find_model, sized
from sessiontui.agent.notes import update_notes
from sessiontui.agent.opening import opening
from sessiontui.agent.services import Clock, Services
from sessiontui.errors import UserError
from sessiontui.journal.events import HANDOFF_TOPIC, Mode, Model, ModelSet, Noted, Pin, PinsSet, ThinkingDropped
from sessiontui.journal.lock import lock_session
from sessiontui.journal.store import SessionInfo, Store, new_id
from sessiontui.provider.models import assumed_model
from sessiontui.session.forgetting import apply_retention
from sessiontui.session.keeper import CacheKeeper
from sessiontui.session.revalidation import refit_if_unsent
from sessiontui.text import one_line


@dataclass(frozen=True)
class Launch:
    """The command line's choices."""

    resume: str | None = None  # a session's id, or the start of one
    latest: bool = False
    model: str | None = None
    effort: str | None = None
    chat: bool = False
    allow: list[str] = field(default_factory=list)
    coordinator: bool = False
    local: str | None = None  # a GGUF file, or "" for the default model

    @property
    def mode(self) -> Mode:
        if self.coordinator:
            return "coordinator"
        return "chat" if self.chat else "code"

    def stored_session(self, store: Store) -> SessionInfo | None:
        """The one to go on with, if any."""
        if self.resume:
            return store.find(self.resume)
        if self.coordinator:
            return next(iter(store.sessions_in_mode("coordinator")), None)
        return next(iter(store.sessions()), None) if self.latest else None


class Session:
    def __init__(self, folder: Path, frontend: Frontend, launch: Launch, clock: Clock | None = None) -> None:
        self.services = Services.open(folder, frontend, clock or Clock(), launch.allow)
        self.keeper = CacheKeeper(self)
        self.is_turn_running = False
        self.unsent: list[str] = []  # messages on their way to the journal
        self._stops = 0
        self.wanted_gguf = launch.local  # until it is served
        self.services.provider.is_embedded_only = launch.local is not None
        self._job: asyncio.Task[object] | None = None
        self._lock: FileLock | None = None
        self._connecting = asyncio.Lock()
        self._connected: tuple[object, Conversation] | None = None  # for which the model was last looked up
        self._wanted_model: str | None = None  # not journalled until the server has confirmed it
        store, config = self.services.store, self.services.config
        stored = launch.stored_session(store)
        if stored:
            self.resume(stored)
            window = self.conversation.window
            if launch.coordinator and window.mode != "coordinator":
                self._hold(None)
                raise UserError(f"{stored.id} is not a coordinator's session, and a session keeps its mode.")
            if not launch.coordinator and window.mode == "coordinator":
                self.conversation.emit(Notice("This is the coordinator's session, which only delegates.", "unattended"))
            self.set_model(window.model, launch.effort or window.effort)
            self._wanted_model = launch.model
        else:
            model = sized(self.services, assumed_model(launch.model or config.model))
            self._begin(ModelSet(model, launch.effort or config.effort), launch.mode)
        if config.retention_days:  # after the lock is held, so that the session just resumed stays
            apply_retention(store, config.retention_days, self.conversation.now)

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    @contextmanager
    def job(self, activity: str = "") -> Iterator[Conversation]:
        """Work that needs the history to itself. `interrupt` cancels it."""
        if self._job is asyncio.current_task():
            yield self.conversation
            return
        if self._job:
            raise UserError("Still working. Wait for it, or press Esc.")
        self._job = asyncio.current_task()
        try:
            self.conversation.emit(Activity(activity))
            reconcile(self.conversation)
            yield self.conversation
        finally:
            self._job = None
            self.conversation.emit(Activity(""))

    async def until_idle(self) -> None:
        while self._job:
            await asyncio.sleep(0.05)

    async def until_it_can_listen(self) -> None:
        """A message waits for any job but a turn, which it can join. Stopping that job stops the message too."""
        stops = self._stops
        while self._job not in (None, asyncio.current_task()) and not self.is_turn_running:
            await asyncio.sleep(0.05)
        if self._stops != stops:
            raise UserError("Not sent.")

    def interrupt(self) -> bool:
        self._stops += 1
        return bool(self._job and self._job.cancel())

    async def close(self) -> None:
        if job := self._job:
            self.interrupt()
            await asyncio.wait([job])
        await self.services.mcp.close()
        await self.services.provider.close()
        self.services.store.close()
        self._hold(None)

    async def connect(self) -> None:
        """Learn the model's real window and abilities, once a conversation. Raises if there is no key."""
        async with self._connecting:
            if self.wanted_gguf is not None:
                await self.serve_embedded(self.wanted_gguf)
            connection, conversation = await self.services.provider.connect(), self.conversation
            if self._connected != (connection, conversation):
                assumed = conversation.window.model
                model = await (self.find_model(self._wanted_model) if self._wanted_model else self._own_model())
                if conversation is self.conversation and conversation.window.model == assumed:  # nothing moved since
                    self.set_model(model, conversation.window.effort)
                    self._connected = connection, conversation
                    if not model.uses_tools and conversation.window.mode != "chat":
                        conversation.warn_once(f"{model.id} cannot call tools, so it can only chat, and sees no files.")
                    await refit_if_unsent(conversation)

    async def reconnect(self, model: str) -> None:
        """After the key or the server has changed."""
        await self.services.provider.reset()
        self._wanted_model = model
        await self.connect()

    async def serve_embedded(self, gguf: str) -> None:
        """An empty name stands for the default model."""
        path = self.services.folder / os.path.expanduser(gguf) if gguf else None
        await self.services.provider.serve_embedded(path, lambda *step: self.conversation.emit(Activity(*step)))
        self.wanted_gguf = None

    def leave_embedded(self) -> None:
        self.wanted_gguf, self.services.provider.is_embedded_only = None, False
        self.services.provider.stop_embedded()

    async def start_servers(self, *, wait: bool = True) -> None:
        """Ahead of the first message, so that the meter counts their schemas before it is sent."""
        await self.services.mcp.follow(self.services.config)
        if wait:
            await self.services.mcp.wait()
        if not self.is_busy:
            await refit_if_unsent(self.conversation)

    async def find_model(self, name: str) -> Model:
        return await find_model(self.services, name, self.conversation.window.model)

    def set_model(self, model: Model, effort: str | None) -> None:
        conversation, window = self.conversation, self.conversation.window
        if model.id != window.model.id and any(item.is_thinking for item in window.items):
            rewrite(conversation, ThinkingDropped())  # another model cannot read it
        if not model.reads_pdfs and any(item.block["type"] == "document" for item in window.items):
            conversation.warn_once(f"{model.id} cannot read the PDFs in the window. /attach them again for their text.")
        if (model, effort) != (window.model, window.effort):
            conversation.record(ModelSet(model, effort))
        self._wanted_model = None

    def resume(self, info: SessionInfo) -> None:
        if not info.task:
            raise UserError(f"{info.id} was a subagent, and cannot go on. To look at it: sessiontui inspect {info.id}")
        lock = lock_session(info.id)  # before reading, so that no other process adds to what was read
        conversation = Conversation(self.services, info, self.services.store.entries(info.id))
        reconcile(conversation)
        self._switch(conversation, lock)

    def start_fresh(self, task: str = "", pins: list[Pin] | None = None, seed: Noted | None = None) -> None:
        """A new session with the same model and mode. It continues `task`, or begins one."""
        window, own = self.conversation.window, self.conversation.state.pins
        left_behind = [pin for pin in self.conversation.pins if pin in own and pin not in (pins or [])]
        self._begin(ModelSet(window.model, window.effort), window.mode, task, seed)
        self.conversation.record(PinsSet(pins or []))
        update_notes(self.conversation)
        if left_behind:
            texts = "; ".join(one_line(pin.text, 60) for pin in left_behind)
            self.conversation.emit(Notice(f"Pins that stay with the previous session: {texts}"))

    def fork(self) -> None:
        """Go on in a copy of this session."""
        store, parent = self.services.store, self.conversation
        parent.keep()
        info = SessionInfo(
            new_id(), parent.info.task, f"Fork of {store.find(parent.info.id).title}", parent=parent.info.id
        )
        store.append(info, store.entries(parent.info.id), copied=True)
        self.resume(info)

    async def _own_model(self) -> Model:
        """A local one that is gone gives way to the configured one, if nothing was said that has to stay local."""
        window = self.conversation.window
        is_blank = all(item.origin == "app" and item.topic != HANDOFF_TOPIC for item in window.history)
        instead = self.services.config.model if is_blank else ""
        return await find_model(self.services, window.model.id, window.model, instead)

    def _begin(self, model: ModelSet, mode: Mode, task: str = "", seed: Noted | None = None) -> None:
        info = SessionInfo(new_id(), task or new_id(), seed.label if seed else "")
        conversation = Conversation(self.services, info, [])
        conversation.record(model, opening(self.services, mode, model.model, []), *filter(None, [seed]))
        self._switch(conversation, lock_session(info.id))

    def _switch(self, conversation: Conversation, lock: FileLock) -> None:
        self._hold(lock)
        self.conversation = conversation
        conversation.emit(Changed())

    def _hold(self, lock: FileLock | None) -> None:
        if self._lock:
            self._lock.release()
        self._lock = lock
