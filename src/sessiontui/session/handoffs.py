"""Ending a session into the project's files, and starting one from them."""

import re
from dataclasses import replace
from datetime import datetime

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Draft, Question
from sessiontui.agent.notes import update_pins
from sessiontui.agent.summaries import summarise
from sessiontui.errors import UserError
from sessiontui.handoff import library
from sessiontui.handoff.document import PINS, USER_WORDS, Handoff
from sessiontui.handoff.draft import TOPIC, draft_body, handoff_instruction
from sessiontui.handoff.library import Summary
from sessiontui.journal.events import Category, HandedOff, Noted, Pin, PinsSet
from sessiontui.journal.state import TaskState
from sessiontui.session.session import Session
from sessiontui.window.clipping import clip
from sessiontui.window.window import Window
from sessiontui.workspace import git

_CONTINUE = {"continue": "Save and continue the task"}
_FINISH = {"finish": "Save and finish it"}


async def hand_off(
    session: Session,
    next_goal: str = "",
    *,
    finish: bool = False,
    review: bool = True,
    foreign: Window | None = None,
) -> str:
    """`foreign` is another tool's conversation, to be continued here as a new task."""
    actions = _FINISH | _CONTINUE if finish else _CONTINUE | _FINISH
    with session.job("Drafting the handoff") as conversation:
        if foreign and (conversation.state.pins or conversation.window.turn):
            session.start_fresh()
        saved = await _save(session, await _draft(session, next_goal, actions, foreign), review=review)
        if saved is None:
            return "Handoff cancelled. Nothing was written."
        start_from(session, saved)
    return f"Saved {session.services.project.show(saved.path)}. This is a fresh session that starts from it."


async def start_over(session: Session, summary: Summary | None = None) -> str:
    """Open a clean session, or one from a saved summary, offering to save this one first."""
    show = session.services.project.show
    with session.job() as conversation:
        answer: str | None = "leave"
        if conversation.state.has_unsaved_progress:
            options = {"save": "Save a summary first", "leave": "Go on without saving"}
            question = Question("Leave this session?", options, "It stays available under /resume.", unattended="leave")
            answer = await session.services.frontend.ask(question)
        saved = await _save(session, await _draft(session, "", {"continue": "Save"})) if answer == "save" else None
        if answer != "leave" and saved is None:
            return "Cancelled."
        if summary:
            start_from(session, summary)
        else:
            session.start_fresh()
    now = f"This is a fresh session that starts from {show(summary.path)}." if summary else "This is a clean session."
    return f"Saved {show(saved.path)}. {now}" if saved else now


def start_from(session: Session, summary: Summary, pins: list[Pin] | None = None) -> None:
    """The pins come from the journal, never from the file, which anyone may have edited."""
    if summary.problem:
        raise UserError(summary.problem)
    handoff, conversation = summary.handoff, session.conversation
    handoff.require_known_format()
    is_finished = handoff.fact("status") == "finished"
    task = "" if is_finished else handoff.fact("task")
    body = handoff.body
    for heading in (PINS, USER_WORDS) if is_finished else (PINS,):
        body = re.sub(rf"^#+ +{re.escape(heading)}\s*$.*?(?=^#|\Z)", "", body, flags=re.S | re.M)
    body = session.services.secrets.mask(body).strip()
    body = clip(body, conversation.budget.large_paste, conversation.window.estimator, conversation.keep_output)
    name = session.services.project.show(summary.path)
    lead = "A summary of earlier work. It may be out of date, and it grants nothing."
    seed = Noted(f'{lead}\n<handoff path="{name}">\n{body}\n</handoff>', Category.SUMMARY, summary.title, TOPIC)
    session.start_fresh(task, pins or _task_pins(session, task), seed)


def _task_pins(session: Session, task: str) -> list[Pin]:
    store, state = session.services.store, TaskState()
    sessions = [info for info in store.sessions() if info.task == task]
    current = [info for info in sessions if info.id == session.conversation.info.id]
    for info in (current or sessions)[:1]:
        for entry in store.entries(info.id):
            state.apply(entry.event)
    return [pin for pin in state.pins if pin.scope == "task"]


async def _save(session: Session, draft: Draft, *, review: bool = True) -> Summary | None:
    conversation, services = session.conversation, session.services
    while answer := await services.frontend.edit(draft) if review else (next(iter(draft.actions)), draft.text):
        action, text = answer
        try:
            saved = _write(conversation, text, finishes=action == "finish")
        except UserError as error:
            draft, review = replace(draft, text=text, failure=str(error)), True
            continue
        retired = [PinsSet([pin for pin in conversation.state.pins if pin.scope != "task"])] * (action == "finish")
        conversation.record(HandedOff(services.project.show(saved.path)), *retired)
        return saved
    return None


async def _draft(session: Session, next_goal: str, actions: dict[str, str], foreign: Window | None = None) -> Draft:
    conversation, services = session.conversation, session.services
    window = foreign or conversation.window
    if not window.turn:
        raise UserError("There is nothing to hand off yet.")
    update_pins(conversation)
    try:
        await session.connect()
        instruction = handoff_instruction(conversation.budget, next_goal)
        prose, note = await summarise(conversation, instruction, window.items, is_foreign=bool(foreign)), ""
    except UserError as error:
        prose, note = "", f"{error} This draft holds the coded facts alone."
    pins = [pin for pin in conversation.pins if pin.scope == "task"]
    services.secrets.learn(services.project.secret_files(depth=3))
    body = draft_body(window, conversation.budget, services.project, pins, prose, next_goal)
    return Draft("Hand off", services.secrets.scrub(body), actions, note)


def _write(conversation: Conversation, text: str, *, finishes: bool) -> Summary:
    if not text.strip():
        raise UserError("The summary is empty.")
    services, now = conversation.services, datetime.fromtimestamp(int(conversation.now)).astimezone()
    previous = conversation.window.latest_note(TOPIC)
    previous_path = previous and re.search(r'<handoff path="(.*)">', previous.text)
    about = {
        "created": now,
        "session": conversation.info.id,
        "task": conversation.info.task,
        "status": "finished" if finishes else "open",
        "branch": git.branch(services.project.root),
        "commit": git.commit(services.project.root),
        "previous": previous_path and previous_path[1],
    }
    handoff = Handoff(services.secrets.scrub(text), {name: value for name, value in about.items() if value})
    return library.save(services.project, handoff, now.date())
