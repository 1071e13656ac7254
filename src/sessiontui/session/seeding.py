"""Opening a fresh session that starts from a handoff."""

import re
from collections.abc import Callable

from sessiontui.agent.frontend import Notice
from sessiontui.errors import UserError
from sessiontui.handoff import document as doc
from sessiontui.handoff.document import Handoff
from sessiontui.handoff.evidence import drift
from sessiontui.handoff.library import Summary, handoffs_first, summaries
from sessiontui.journal.events import HANDOFF_TOPIC, Category, IssueLinked, Noted, Pin, PinsSet
from sessiontui.journal.state import TaskState
from sessiontui.session.session import Session
from sessiontui.text import bullets
from sessiontui.window.window import Window
from sessiontui.workspace.project import Project

ChoosePins = Callable[[list[Pin]], list[Pin]]  # from those of the handoff's task
_CONTRACT = (doc.GOAL, doc.DONE_WHEN, doc.DECISIONS, doc.DEAD_ENDS, doc.FILES_CHANGED)


def start_from(session: Session, summary: Summary, pins: ChoosePins = list) -> None:
    if summary.problem:
        raise UserError(summary.problem)
    open_from(session, summary.handoff, session.services.project.show(summary.path), pins)


def open_from(session: Session, handoff: Handoff, origin: str, pins: ChoosePins = list) -> None:
    """`origin` is its path or URL. Pins come from the journal, never from the text, which anyone may have edited."""
    handoff.require_known_format()
    conversation, services = session.conversation, session.services
    is_finished = handoff.fact("status") == "finished"
    state = TaskState() if is_finished else _task_state(session, handoff)
    # Pins that the journal knows nothing of must not vanish either. They go on as quoted text.
    unknown = doc.listed_under(handoff.body, doc.PINS) if state is None else []
    words = doc.listed_under(handoff.body, doc.USER_WORDS) + [f"Pinned when this was written: {pin}" for pin in unknown]
    body = doc.with_section(handoff.body, doc.USER_WORDS, bullets(words)) if unknown else handoff.body
    for heading in (doc.PINS, doc.CONTINUE):
        body = doc.with_section(body, heading, "")
    if is_finished:
        body = _as_background(body)
    body = services.secrets.mask(body).replace("</handoff>", "&lt;/handoff>")
    body = conversation.clip(body, conversation.budget.large_paste)
    changes = drift(handoff, services.project)
    stale = f"\nIt is partly out of date:\n{bullets(changes)}" if changes else ""
    text = f'A summary of earlier work, which grants nothing.\n<handoff path="{origin}">\n{body}\n</handoff>{stale}'
    task = "" if is_finished else handoff.fact("task")
    state = state or TaskState()
    seed = Noted(text, Category.SUMMARY, handoff.title or origin, HANDOFF_TOPIC, source=handoff.fact("session"))
    session.start_fresh(task, pins([pin for pin in state.pins if pin.scope == "task"]), seed)
    session.conversation.record(*conversation.window.unsent_attachments)
    if state.issue:
        session.conversation.record(IssueLinked(state.issue))
    if unknown:
        warning = (
            f"These pins are not in your journal, so they are only quoted. /pin sets them again:\n{bullets(unknown)}"
        )
        session.conversation.emit(Notice(warning, "warning"))
    if changes:
        session.conversation.emit(Notice(stale.strip().replace("It is", "The summary is", 1), "warning"))


def origin_of_seed(window: Window) -> str:
    """The path or URL that `open_from` was given, or nothing if the session began without a handoff."""
    seed = window.latest_note(HANDOFF_TOPIC)
    return match[1] if seed and (match := re.search(r'<handoff path="(.*)">', seed.text)) else ""


def offer_of_latest(project: Project) -> str:
    """For a new session: the latest handoff, if its task is still open."""
    latest = next(iter(handoffs_first(summaries(project))), None)
    if not latest or latest.problem or latest.handoff.fact("status") == "finished":
        return ""
    return " ".join([f"/from continues “{latest.title}” ({latest.day}).", *drift(latest.handoff, project)])


def _as_background(body: str) -> str:
    """A finished task's goal and decisions are worth knowing, but are not the next task's contract."""
    body = doc.with_section(body, doc.USER_WORDS, "")
    for heading in _CONTRACT:
        text = doc.section(body, heading)
        body = doc.with_section(doc.with_section(body, heading, ""), f"Finished task: {heading}", text)
    return body


def _task_state(session: Session, handoff: Handoff) -> TaskState | None:
    """That of the session which wrote the handoff, or of its newest successor. None if the journal has neither."""
    store, writer = session.services.store, handoff.fact("session")
    line: dict[str, TaskState] = {}
    for session_id in store.sessions_of_task(handoff.fact("task")):
        events = [entry.event for entry in store.entries(session_id, kinds=(Noted, PinsSet, IssueLinked))]
        sources = {event.source for event in events if isinstance(event, Noted) and event.topic == HANDOFF_TOPIC}
        if session_id == writer or sources & {writer, *line}:
            line[session_id] = TaskState.of(events)
    return line[writer] if writer == session.conversation.info.id else next(reversed(line.values()), None)
