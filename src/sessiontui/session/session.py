"""What a front end holds: the open conversation, its lock, and the one job that may run on it."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from msgspec.structs import replace

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.editing import reconcile, rewrite
from sessiontui.agent.frontend import Activity, Changed, Frontend, Notice
from sessiontui.agent.notes import opening, update_notes
from sessiontui.agent.services import Clock, Services
from sessiontui.errors import UserError
from sessiontui.journal.events import Model, ModelSet, Noted, Pin, PinsSet, ThinkingDropped
from sessiontui.journal.lock import lock_session
from sessiontui.journal.store import SessionInfo
from sessiontui.provider.models import assumed_model
from sessiontui.session.forgetting import apply_retention
from sessiontui.session.keeper import CacheKeeper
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


class Session:
    def __init__(self, folder: Path, frontend: Frontend, launch: Launch, clock: Clock | None = None) -> None:
        self.services = Services.open(folder, frontend, clock or Clock(), launch.allow)
        self.keeper = CacheKeeper(self)
        self.is_turn_running = False
        self._job: asyncio.Task[object] | None = None
        self._lock: FileLock | None = None
        self._models: dict[str, Model] = {}
        self._connected: Conversation | None = None
        self._wanted_model: str | None = None  # not journalled until the server has confirmed it
        store, config = self.services.store, self.services.config
        if stored := [store.find(launch.resume)] if launch.resume else store.sessions()[: launch.latest]:
            self.resume(stored[0])
            window = self.conversation.window
            self.set_model(window.model, launch.effort or window.effort)
            self._wanted_model, self._connected = launch.model, None
        else:
            model = self._sized(assumed_model(launch.model or config.model))
            self._begin(ModelSet(model, launch.effort or config.effort), chat=launch.chat)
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

    def interrupt(self) -> bool:
        return bool(self._job and self._job.cancel())

    async def close(self) -> None:
        if job := self._job:
            job.cancel()
            await asyncio.wait([job])
        await self.services.provider.close()
        self.services.store.close()
        self._hold(None)

    async def connect(self) -> None:
        """Learn the model's real window and abilities, once a conversation. Raises if there is no key."""
        await self.services.provider.connect()
        conversation = self.conversation
        if self._connected is not conversation:
            assumed = conversation.window.model
            model = await self.find_model(self._wanted_model or assumed.id)
            if conversation is self.conversation and conversation.window.model == assumed:  # nothing moved meanwhile
                self.set_model(model, conversation.window.effort)

    async def find_model(self, name: str) -> Model:
        """By its id, or by a part of it such as "opus"."""
        if name not in self._models:
            provider, known = self.services.provider, self.conversation.window.model
            model = await provider.describe(name)
            if model is None and (offered := await provider.model_ids()):
                match = next(
                    (found for found in (f"claude-{name}", *offered) if found in offered and name in found), None
                )
                if match is None:
                    raise UserError(f"The server has no model {name}. /model chooses from: {', '.join(offered)}.")
                model = await provider.describe(match) or assumed_model(match)
            self._models[name] = model or (known if name == known.id else assumed_model(name))
        return self._sized(self._models[name])

    def set_model(self, model: Model, effort: str | None) -> None:
        conversation, window = self.conversation, self.conversation.window
        if model.id != window.model.id and any(item.is_thinking for item in window.items):
            rewrite(conversation, ThinkingDropped())  # another model cannot read it
        if (model, effort) != (window.model, window.effort):
            conversation.record(ModelSet(model, effort))
        self._wanted_model, self._connected = None, conversation

    def resume(self, info: SessionInfo) -> None:
        lock = lock_session(info.id)  # before reading, so that no other process adds to what was read
        conversation = Conversation(self.services, info, self.services.store.entries(info.id))
        reconcile(conversation)
        self._switch(conversation, lock)

    def start_fresh(self, task: str = "", pins: list[Pin] | None = None, seed: Noted | None = None) -> None:
        """A new session with the same model and mode. It continues `task`, or begins one."""
        window, own = self.conversation.window, self.conversation.state.pins
        left_behind = [pin for pin in self.conversation.pins if pin in own and pin not in (pins or [])]
        self._begin(ModelSet(window.model, window.effort), not window.opened.tools, task, seed)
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
            _new_id(), parent.info.task, f"Fork of {store.find(parent.info.id).title}", parent=parent.info.id
        )
        store.append(info, store.entries(parent.info.id), copied=True)
        self.resume(info)

    def _begin(self, model: ModelSet, chat: bool, task: str = "", seed: Noted | None = None) -> None:
        info = SessionInfo(_new_id(), task or _new_id(), seed.label if seed else "")
        conversation = Conversation(self.services, info, [])
        conversation.record(model, opening(self.services.project, chat=chat), *filter(None, [seed]))
        self._switch(conversation, lock_session(info.id))

    def _switch(self, conversation: Conversation, lock: FileLock) -> None:
        self._hold(lock)
        self.conversation = conversation
        conversation.emit(Changed())

    def _hold(self, lock: FileLock | None) -> None:
        if self._lock:
            self._lock.release()
        self._lock = lock

    def _sized(self, model: Model) -> Model:
        return replace(model, window=self.services.config.window or model.window)


def _new_id() -> str:
    return os.urandom(5).hex()
