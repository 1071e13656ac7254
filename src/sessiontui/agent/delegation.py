"""The `delegate` calls of one turn: starts subagents, shows their progress, and brings back their reports."""

import asyncio

from msgspec.structs import replace

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Notice, Progress
from sessiontui.agent.models import find_model
from sessiontui.agent.relay import Relay
from sessiontui.agent.specialists import DEFAULT, specialists
from sessiontui.agent.spending import TurnLimit
from sessiontui.agent.subagent import Subagent
from sessiontui.errors import UserError
from sessiontui.journal.events import Delegated
from sessiontui.text import dollars, short_count
from sessiontui.tools.base import Result

_MOST_AT_ONCE = 4


class Delegation:
    def __init__(self, parent: Conversation, limit: TurnLimit) -> None:
        self._parent, self._limit = parent, limit
        self._running: list[Subagent] = []
        self._slots = asyncio.Semaphore(1 if parent.window.model.local else _MOST_AT_ONCE)
        self._asking = asyncio.Lock()

    async def run(self, call_id: str, task: str, name: str) -> Result:
        parent, name = self._parent, name.strip().lower() or DEFAULT
        known = specialists(parent.services.project, parent.warn_once)
        if name not in known:
            raise UserError(f"There is no specialist {name}. Available: {', '.join(known)}.")
        if not task.strip():
            raise UserError("The task is empty.")
        specialist, model = known[name], parent.window.model
        model = await find_model(parent.services, specialist.model, model) if specialist.model else model
        relay = Relay(parent, name, task, self._asking, self._show_progress)
        subagent, text = Subagent(parent, name, specialist, task, relay), ""
        run = Delegated(subagent.info.id, call_id, name, subagent.info.title)
        parent.record(run)
        self._running.append(subagent)
        self._show_progress()
        try:
            async with self._slots:
                report = parent.services.secrets.mask(await subagent.run(model, self._limit))
            report = parent.clip(report, specialist.report_tokens)
            text = report if subagent.ending == "done" else f"{report}\n[The subagent {subagent.ending}.]"
        finally:
            self._running.remove(subagent)
            self._show_progress()
            work = sum(item.tokens for item in subagent.window.items if item.origin != "app")
            kept_out = max(0, work - parent.window.estimator.text(text))
            run = replace(run, ending=subagent.ending, kept_out=kept_out, cost=subagent.state.cost)
            parent.record(run)
        parent.emit(Notice(f"Subagent {name}: {outcome(run)}."))
        return Result(text.strip(), "ok" if subagent.ending == "done" else "error")

    def _show_progress(self) -> None:
        self._parent.emit(Progress(tuple(subagent.progress for subagent in self._running)))


def outcome(run: Delegated) -> str:
    cost = f", {dollars(run.cost)}" if run.cost else ""
    return f"{run.ending}, {short_count(run.kept_out)} kept out{cost}"
