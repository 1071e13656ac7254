"""One subagent: a throwaway window that works under its parent's pins and permissions, within limits."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace

import msgspec

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.editing import reconcile
from sessiontui.agent.notes import update_notes
from sessiontui.agent.opening import PINS_AND_DATA, place, web_tools
from sessiontui.agent.relay import Relay
from sessiontui.agent.requests import converse
from sessiontui.agent.specialists import WEB, Specialist
from sessiontui.agent.spending import TurnLimit, check_caps
from sessiontui.agent.tool_round import run_round
from sessiontui.compaction.chapters import words_for
from sessiontui.errors import UserError
from sessiontui.journal.blocks import with_sources
from sessiontui.journal.events import (
    AnyEvent,
    Billed,
    Block,
    Category,
    FileChanged,
    Model,
    ModelSet,
    Noted,
    Opened,
    Pin,
)
from sessiontui.journal.store import SessionInfo, new_id
from sessiontui.text import dollars, one_line, short_count
from sessiontui.tools.permissions import Permissions
from sessiontui.tools.toolbox import TOOLS, schemas
from sessiontui.window.request import fits

_ROLE = (
    "You are a subagent in {place}, and nobody can answer questions. Do the task, making independent tool calls "
    "together, then report in at most {words} words: only your last message is passed on. Keep paths, numbers and "
    "error texts exact, and say what you did not check. If a call is refused, do not work around it. The user's "
    + PINS_AND_DATA
)
_REPORT_NOW = Noted("A limit is reached. Call no tool. Report now what you have found.", Category.SYSTEM, "Report now")
_SECONDS_TO_REPORT = 15
_LOCAL_SLOWNESS = 10


class Subagent(Conversation):
    """Its bills, file changes and grants go to the parent. Its own journal is a session that cannot be resumed."""

    purpose = "subagent"

    def __init__(self, parent: Conversation, name: str, specialist: Specialist, task: str, relay: Relay) -> None:
        self.name, self.ending = name, "stopped"
        self._parent, self._specialist, self._task, self._relay = parent, specialist, task, relay
        config = msgspec.structs.replace(parent.services.config, cache_lifetime="5m")  # it is gone before that lapses
        info = SessionInfo(new_id(), "", one_line(task), parent=parent.info.id)
        super().__init__(replace(parent.services, frontend=relay, config=config), info, [])

    @property
    def pins(self) -> list[Pin]:
        return self._parent.pins

    @property
    def progress(self) -> str:
        cost = f" {dollars(self.state.cost)}" if self.state.spent else ""
        return f"{self.name} {short_count(self.window.total)}{cost}  {self._relay.activity}"

    def permissions(self) -> Permissions:
        return self._parent.permissions()

    def users_attention(self) -> AbstractAsyncContextManager[None]:
        return self._relay.paused()

    def grant(self, rule: str) -> None:
        self._parent.grant(rule)

    def warn_once(self, text: str) -> None:
        self._parent.warn_once(text)

    def record(self, *events: AnyEvent) -> None:
        super().record(*events)
        self._parent.record(*(event for event in events if isinstance(event, Billed | FileChanged)))

    async def run(self, model: Model, limit: TurnLimit) -> str:
        """Its report. At a limit it gets one more request, to say what it has so far."""
        specialist, slowness = self._specialist, _LOCAL_SLOWNESS if model.local else 1
        self._open(model)
        try:
            try:
                async with asyncio.timeout(specialist.seconds * slowness) as self._relay.deadline:
                    if (report := await self._work(limit)) is not None:
                        self.ending = "done"
                        return report
            except TimeoutError:
                self.ending = f"stopped at its limit of {specialist.seconds * slowness:g} s"
            self._relay.deadline = None
            reconcile(self)
            self.record(_REPORT_NOW)
            await limit.check(self)
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_REPORT * slowness):
                    await converse(self)
        except UserError as error:
            self.ending = f"failed: {str(error).rstrip('.')}"
        finally:
            reconcile(self)
        return next((item.text for item in reversed(self.window.items) if item.category is Category.ASSISTANT), "")

    async def _work(self, limit: TurnLimit) -> str | None:
        """None if it reaches a limit first."""
        window, specialist = self.window, self._specialist
        while True:
            update_notes(self)
            await limit.check(self)
            check_caps(self)  # its own model may have no price
            reply = await converse(self)
            if window.open_calls:
                await run_round(self)
            elif reply.stop_reason == "end_turn":
                return with_sources([block for block in reply.blocks() if block["type"] == "text"])
            elif reply.stop_reason != "pause_turn":
                raise UserError(f"its model stopped with {reply.stop_reason}")
            if window.total >= specialist.tokens or not fits(window, self.budget.tool_round + specialist.report_tokens):
                self.ending = f"stopped at its limit of tokens, with {short_count(window.total)}"
                return None
            if self.state.spent and self.state.spent >= specialist.usd:
                self.ending = f"stopped at its limit of {dollars(specialist.usd)}"
                return None

    def _open(self, model: Model) -> None:
        specialist = self._specialist
        role = _ROLE.format(place=place(self.services), words=words_for(specialist.report_tokens))
        tools = {schema["name"]: schema for name in specialist.tools for schema in self._schemas(name, model)}
        if tools and not model.uses_tools:
            raise UserError(f"{model.id} cannot use tools.")
        self.record(
            ModelSet(model, specialist.effort), Opened(f"{role}\n{specialist.prompt}".strip(), [*tools.values()])
        )
        update_notes(self, self._task)
        self.record(Noted(self._task, Category.USER, "The task"))  # the model's words, not the user's
        self.keep()

    def _schemas(self, name: str, model: Model) -> list[Block]:
        if name in TOOLS:
            return schemas([name])
        found = web_tools(self.services, model) if name == WEB else self.services.mcp.schemas_named(name)
        if not found:
            self.warn_once(f"The specialist {self.name} goes without {name}, which is off or not available.")
        return found
