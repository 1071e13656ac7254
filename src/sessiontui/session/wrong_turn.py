"""The three ways out of a wrong turn: rewind, fork and restart."""

from sessiontui.agent.editing import close_round, reanchor
from sessiontui.agent.frontend import Draft, Notice, Question, ReturnedText
from sessiontui.agent.notes import update_notes
from sessiontui.agent.summaries import summarise
from sessiontui.compaction.facts import Facts
from sessiontui.compaction.words import carry_words
from sessiontui.errors import UserError
from sessiontui.journal.events import HANDOFF_TOPIC, Attached, Category, Noted, Rewound
from sessiontui.session.attachments import is_mentioned
from sessiontui.session.chat import say
from sessiontui.session.history import messages
from sessiontui.session.restoring import Restoration
from sessiontui.session.session import Session
from sessiontui.text import plural
from sessiontui.window.items import Item

_RESTART = (
    "Pause the work and call no tool. Rewrite all that the user has asked for as one complete task, in their voice "
    "and language, for someone who has seen none of this. Keep every requirement and limit that still holds, in their "
    "words where you can. Leave out what they withdrew, and your own attempts. Answer with the task alone."
)


async def rewind(session: Session, message: Item, *, fork: bool = False, files: bool | None = False) -> str:
    """Return to just before a message, which goes back into the prompt. Returns what was done to files.

    With `files` None, the user is asked whether to restore them.
    """
    with session.job() as conversation:
        project = session.services.project
        if files is None:
            files = await _wants_files(session, Restoration.before(message, conversation))
        restoration = Restoration.before(message, conversation) if files else Restoration(project)  # as they are now
        if fork:
            session.fork()
        conversation = session.conversation
        history, start = conversation.window.history, message.position
        while start and history[start - 1].origin == "file":
            start -= 1
        done = Facts.of(history[start:])
        edits = len(conversation.window.edits)
        conversation.record(Rewound(history[start].id))
        if len(conversation.window.edits) < edits:
            conversation.emit(Notice("Compactions and edits since that message are taken back too."))
        close_round(conversation)
        restoration.carry_out()
        restored = {project.root / name for name in restoration.texts}
        done.changed = {name: line for name, line in done.changed.items() if project.resolve(name) not in restored}
        if effects := done.effects(conversation.budget.carried_facts, conversation.window.estimator):
            text = f"The user took back later messages. These effects of them remain:\n{effects}"
            conversation.record(Noted(text, Category.SUMMARY, "Effects of the abandoned turns"))
        update_notes(conversation)
        conversation.record(*_attachments(history[start : message.position], besides=message.text))
        conversation.emit(ReturnedText(message.text))
        await reanchor(conversation)
    return restoration.listing(is_done=True)


async def _wants_files(session: Session, restoration: Restoration) -> bool:
    if not restoration.texts:
        return False
    options = {"no": "Rewind the conversation only", "yes": f"Also restore {plural(len(restoration.texts), 'file')}"}
    detail = f"{restoration.listing(is_done=False)}\n\nWhat commands did is not taken back."
    if not (answer := await session.services.frontend.ask(Question("Rewind", options, detail, unattended="no"))):
        raise UserError("Nothing was rewound.")
    return answer == "yes"


async def restart(session: Session) -> None:
    """Gather the task into one message, and send it in a clean session that keeps the pins."""
    with session.job() as conversation:
        window = conversation.window
        typed = [item.text for item in messages(window)]
        if not typed:
            raise UserError("There is no task to restart yet.")
        try:
            await session.connect()
            task, note = await summarise(conversation, _RESTART, window.items), ""
        except UserError as error:
            task = "\n\n".join(filter(None, carry_words(typed, conversation.budget.carried, window.estimator)))
            note = f"{error} These are your messages as you typed them."
        answer = await session.services.frontend.edit(Draft("Restart", task, {"go": "Start a clean session"}, note))
        if answer and answer[1].strip():
            session.start_fresh(conversation.info.task, conversation.state.pins, window.latest_note(HANDOFF_TOPIC))
            session.conversation.record(*_attachments(window.items, besides=answer[1]))
            await say(session, answer[1])


def _attachments(items: list[Item], besides: str) -> list[Attached]:
    """Those that sending the text would not attach again by itself."""
    events = (item.event for item in items if isinstance(item.event, Attached) and not item.original)
    return [event for event in events if not is_mentioned(event.name, besides)]
