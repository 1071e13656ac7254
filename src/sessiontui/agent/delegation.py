"""The `delegate` calls of one turn: starts subagents, shows their progress, and brings back their reports."""

import asyncio

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Progress
from sessiontui.agent.models import find_model
from sessiontui.agent.specialists import DEFAULT, specialists
from sessiontui.agent.spending import TurnLimit
from sessiontui.agent.subagent import Line, Subagent
from sessiontui.compaction.facts import Facts, as_markdown
from sessiontui.errors import UserError
from sessiontui.journal.events import Delegated, ToolFinished
from sessiontui.tools.base import Bench, Result
from sessiontui.window.clipping import clip

_MOST_AT_ONCE = 4
_EFFECTS_TOKENS = 200


class Delegation:
    def __init__(self, parent: Conversation, limit: TurnLimit) -> None:
        self._parent, self._limit = parent, limit
        self._running: list[Subagent] = []
        self._slots = asyncio.Semaphore(1 if parent.window.model.local else _MOST_AT_ONCE)
        self._asking = asyncio.Lock()

    async def run(self, task: str, name: str, bench: Bench) -> Result:
        parent, name = self._parent, name.strip().lower() or DEFAULT
        known = specialists(parent.services.project, parent.warn_once)
        if name not in known:
            raise UserError(f"There is no specialist {name}. Available: {', '.join(known)}.")
        if not task.strip():
            raise UserError("The task is empty.")
        specialist, model = known[name], parent.window.model
        model = await find_model(parent.services, specialist.model, model) if specialist.model else model
        line = Line(parent, name, self._asking, self._show_progress)
        subagent, text = Subagent(parent, name, specialist, task, line), ""

        async def check_spending() -> None:
            async with line.paused():
                await self._limit.check()

        self._running.append(subagent)
        self._show_progress()
        try:
            async with self._slots:
                report = parent.services.secrets.mask(await subagent.run(model, check_spending))
            report = clip(report, specialist.report_tokens, parent.window.estimator, parent.keep_output)
            ending = f"[The subagent {subagent.ending}.]" * (subagent.ending != "done")
            text = "\n".join(filter(None, (report, ending, _effects(subagent))))
        finally:
            self._running.remove(subagent)
            self._show_progress()
            self._account(subagent, text, bench)
        return Result(text, "ok" if subagent.ending == "done" else "error")

    def _account(self, subagent: Subagent, report: str, bench: Bench) -> None:
        window, info = subagent.window, subagent.info
        if not window.items:
            return
        results = (item.event for item in window.history if isinstance(item.event, ToolFinished))
        bench.changes.extend(change for result in results for change in result.changes)
        work = sum(item.tokens for item in window.items if item.origin != "app")
        kept_out = max(0, work - window.estimator.text(report))
        self._parent.record(
            Delegated(info.id, subagent.name, info.title, subagent.ending, kept_out, subagent.state.cost)
        )

    def _show_progress(self) -> None:
        self._parent.emit(Progress(tuple(subagent.progress for subagent in self._running)))


def _effects(subagent: Subagent) -> str:
    """What it did to the world is told by code, whatever its report says."""
    done = Facts.of(subagent.window.history)
    return as_markdown(Facts(done.changed, commands=done.commands).sections(_EFFECTS_TOKENS, subagent.window.estimator))
