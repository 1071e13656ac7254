"""From a typed message to a running turn."""

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Changed, Notice, PinOffer, Question, ReturnedText
from sessiontui.agent.notes import update_notes
from sessiontui.agent.turn import run_turn
from sessiontui.compaction.rules import stated_rule
from sessiontui.errors import UserError
from sessiontui.journal.events import AnyEvent, Said
from sessiontui.session.attachments import mentioned_files
from sessiontui.session.cold_start import prepare_cold_send
from sessiontui.session.coordinator import begin_day
from sessiontui.session.handoffs import hand_off
from sessiontui.session.revalidation import revalidate
from sessiontui.session.rollover import offer_rollover
from sessiontui.session.session import Session
from sessiontui.session.task_end import looks_finished, model_signals_save
from sessiontui.text import encodable, short_count

MAX_MESSAGE_CHARACTERS = 10_000_000


async def say(session: Session, text: str) -> None:
    """Run a turn, or add to the one that is running. Text that does not reach the journal is handed back."""
    session.unsent.append(text := encodable(text).replace("\r\n", "\n"))
    session.conversation.emit(Changed())
    is_sent = False

    def send(events: list[AnyEvent]) -> None:
        nonlocal is_sent
        session.conversation.record(*events)
        session.unsent.remove(text)
        is_sent = True

    try:
        if len(text) > MAX_MESSAGE_CHARACTERS:
            raise UserError("A message can hold 10 million characters. Save this one as a file.")
        await session.until_it_can_listen()
        events = await _message(session.conversation, text) if session.is_turn_running else None
        if events and session.is_turn_running:
            send(events)
            return
        with session.job("Connecting"):
            session.services.reload_config()
            await offer_rollover(session)
            await session.connect()
            await begin_day(session)
            await prepare_cold_send(session)
            await revalidate(session.conversation)
            update_notes(session.conversation, text)
            send(events or await _message(session.conversation, text))
            await _turn(session)
    finally:
        if not is_sent:
            session.unsent.remove(text)
            session.conversation.emit(ReturnedText(text))


async def retry(session: Session) -> None:
    """Go on after a failure, an interrupt or a cut-off reply."""
    with session.job("Connecting") as conversation:
        if not conversation.window.turn:
            raise UserError("There is nothing to retry yet.")
        await session.connect()
        await prepare_cold_send(session)
        await revalidate(session.conversation)
        await _turn(session)


async def _turn(session: Session) -> None:
    session.is_turn_running = True
    try:
        await run_turn(session.conversation)
    finally:
        session.is_turn_running = False
    conversation = session.conversation
    if model_signals_save(conversation.window):
        conversation.emit(Notice(await hand_off(session)))
    elif looks_finished(conversation.window):
        conversation.emit(Notice("If the task is done, /handoff saves it and opens a small, fresh session."))


async def _message(conversation: Conversation, text: str) -> list[AnyEvent]:
    events: list[AnyEvent] = [
        *await mentioned_files(conversation, text),
        Said(await _sized(conversation, text)),
    ]
    rule = stated_rule(text)
    if rule and not any(rule in pin.text for pin in conversation.pins):
        conversation.emit(PinOffer(rule))
    return events


async def _sized(conversation: Conversation, text: str) -> str:
    """A large paste may go as its start and end, with the whole stored for `read`."""
    window, budget = conversation.window, conversation.budget
    size = window.estimator.text(text)
    if size < budget.large_paste:
        return text
    rest = "the model can read the rest" if window.offers("read") else "the model will not see the rest"
    options = {"stub": f"Send its start and end; {rest}"}
    if size + budget.after_compaction < window.model.window * 0.9:
        options = {"whole": "Send it whole"} | options
    question = Question(f"This message is about {short_count(size)} tokens", options, unattended=next(iter(options)))
    answer = await conversation.services.frontend.ask(question)
    if answer is None:
        raise UserError("Not sent.")
    if answer == "whole":
        return text
    conversation.emit(Notice(f"The message is too big for the window, so its middle is cut: {rest}.", "unattended"))
    return conversation.clip(text, budget.tool_result // 2)
