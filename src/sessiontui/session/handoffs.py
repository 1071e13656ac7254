"""Ending a session into the project's files."""

from dataclasses import replace
from datetime import datetime

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Draft, Notice, Question
from sessiontui.agent.notes import update_pins
from sessiontui.agent.remembering import propose
from sessiontui.agent.summaries import summarise
from sessiontui.errors import UserError
from sessiontui.handoff import library
from sessiontui.handoff.document import CONTINUE, Handoff, listed_under, with_section
from sessiontui.handoff.draft import LASTING, Drafter, continuation_prompt, handoff_instruction
from sessiontui.handoff.library import Summary
from sessiontui.journal.events import AnyEvent, HandedOff, PinsSet
from sessiontui.session.seeding import origin_of_seed, start_from
from sessiontui.session.session import Session
from sessiontui.window.window import Window
from sessiontui.workspace import git

_CONTINUE = {"continue": "Save and continue the task"}
_FACTS_ALONE = "This draft holds the coded facts alone."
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
    linked = " /post sends it to the task's issue." if session.conversation.state.issue else ""
    return f"Saved {session.services.project.show(saved.path)}. This is a fresh session that starts from it.{linked}"


async def offer_to_save(session: Session, leaving: str = "Leave") -> bool:
    """Before leaving a session with unsaved progress. False if the user would rather stay."""
    with session.job() as conversation:
        answer: str | None = "leave"
        if conversation.state.has_unsaved_progress:
            options = {"save": "Save a summary first", "leave": f"{leaving} without a summary"}
            question = Question(
                f"{leaving} this session?", options, "It stays available under /resume.", unattended="leave"
            )
            answer = await session.services.frontend.ask(question)
        saved = await _save(session, await _draft(session, "", {"continue": "Save"})) if answer == "save" else None
    if saved:
        conversation.emit(Notice(f"Saved {session.services.project.show(saved.path)}."))
    return answer == "leave" or saved is not None


async def _save(session: Session, draft: Draft, *, review: bool = True) -> Summary | None:
    conversation, services = session.conversation, session.services
    if draft.note and not review:  # nobody would see that the summary is missing
        raise UserError(f"{draft.note.removesuffix(_FACTS_ALONE)}The session was not handed off.")
    as_drafted = next(iter(draft.actions)), draft.text
    while answer := (await services.frontend.edit(draft) if review else as_drafted):
        action, text = answer
        try:
            saved = _write(conversation, text, finishes=action == "finish")
        except UserError as error:
            draft, review = replace(draft, text=text, failure=str(error)), True
            continue
        events: list[AnyEvent] = [HandedOff(services.project.show(saved.path))]
        if action == "finish":
            events.append(PinsSet([pin for pin in conversation.state.pins if pin.scope != "task"]))
        conversation.record(*events)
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
        prose, note = "", f"{error} {_FACTS_ALONE}"
    pins = [pin for pin in conversation.pins if pin.scope == "task"]
    services.learn_secrets()
    for preference in listed_under(prose, LASTING):
        propose(conversation, "preference", preference, "the model, drafting a handoff")
    body = Drafter(window, conversation.budget, services.project, conversation.now).body(prose, pins, next_goal)
    return Draft("Hand off", services.secrets.scrub(body), actions, note)


def _write(conversation: Conversation, text: str, *, finishes: bool) -> Summary:
    if not text.strip():
        raise UserError("The summary is empty.")
    services, now = conversation.services, datetime.fromtimestamp(int(conversation.now)).astimezone()
    about = {
        "created": now,
        "session": conversation.info.id,
        "task": conversation.info.task,
        "status": "finished" if finishes else "open",
        "branch": git.branch(services.project.root),
        "commit": git.commit(services.project.root),
        "issue": conversation.state.issue,
        "previous": origin_of_seed(conversation.window),
    }
    body = services.secrets.scrub(text)
    path = library.free_path(services.project, Handoff(body.strip()).title, now.date())
    if not finishes:
        body = with_section(body, CONTINUE, continuation_prompt(services.project.show(path)))
    return library.save(path, Handoff.of(body, {name: value for name, value in about.items() if value}))
