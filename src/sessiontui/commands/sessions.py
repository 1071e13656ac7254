"""Commands that end, start or switch sessions."""

import re
from datetime import datetime

from sessiontui.agent.frontend import Notice
from sessiontui.commands import issues
from sessiontui.commands.flags import numbered, take_flags
from sessiontui.errors import UserError
from sessiontui.handoff import library
from sessiontui.session import chat, handoffs, history, wrong_turn
from sessiontui.session.claude_sessions import claude_code_sessions
from sessiontui.session.rollover import roll_over
from sessiontui.session.seeding import start_from
from sessiontui.session.session import Session
from sessiontui.session.xray import Xray
from sessiontui.text import one_line
from sessiontui.window.items import Item


async def handoff(session: Session, argument: str) -> str:
    flags, next_goal = take_flags(argument, ("finish", "post"))
    before = session.conversation
    said = await handoffs.hand_off(session, next_goal, finish="finish" in flags)
    if "post" not in flags or session.conversation is before:
        return said
    session.conversation.emit(Notice(said))
    return await issues.post(session, "")


async def rollover(session: Session, argument: str) -> str:
    return await roll_over(session)


async def new(session: Session, argument: str) -> str:
    if not await handoffs.offer_to_save(session):
        return "Cancelled."
    if session.conversation.window.mode == "coordinator":
        session.conversation.keep()  # or the clean one would count as the first, and start from a handoff
    session.start_fresh()
    return "This is a clean session."


async def summaries(session: Session, argument: str) -> str:
    project = session.services.project
    return library.listing(project, library.summaries(project, argument), argument)


async def start_from_summary(session: Session, argument: str) -> str:
    project = session.services.project
    named = [s for s in library.summaries(project) if argument in (s.path.name, project.show(s.path), str(s.path))]
    found = named or library.handoffs_first(library.summaries(project, argument))
    if not found:
        raise UserError(library.listing(project, [], argument))
    if not await handoffs.offer_to_save(session):
        return "Cancelled."
    start_from(session, found[0])
    return f"This is a fresh session that starts from {project.show(found[0].path)}."


async def resume(session: Session, argument: str) -> str:
    store = session.services.store
    if not argument:
        found = [(info.updated, info.id, info.title) for info in store.sessions()]
        found += [(info.updated, str(info.path), info.title) for info in claude_code_sessions(session.services.project)]
        lines = [
            f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}  {name}  {title}" for at, name, title in sorted(found)[::-1]
        ]
        return "\n".join(lines) or "No sessions yet."
    if argument.endswith(".jsonl"):
        transcript = Xray(session.services.project.resolve(argument), session.services.config)
        return await handoffs.hand_off(session, foreign=transcript.report().window)
    with session.job() as conversation:
        if (info := store.find(argument)).id != conversation.info.id:
            session.resume(info)
    return f"Resumed {info.id}."


async def retry(session: Session, argument: str) -> str:
    await chat.retry(session)
    return ""


async def rewind(session: Session, argument: str) -> str:
    flags, number = take_flags(re.sub(r"^(\d+)\s+(--files)$", r"\2 \1", argument), ("files",))
    files = await wrong_turn.rewind(session, _message(session, number), files=True if flags else None)
    return f"Rewound.\n{files}" if files else "Rewound the conversation. No file was touched."


async def fork(session: Session, argument: str) -> str:
    if argument:
        await wrong_turn.rewind(session, _message(session, argument), fork=True)
    else:
        with session.job():
            session.fork()
    return f"This is a fork, {session.conversation.info.id}. The original stays under /resume."


async def restart(session: Session, argument: str) -> str:
    await wrong_turn.restart(session)
    return ""


def _message(session: Session, number: str) -> Item:
    messages = history.messages(session.conversation.window)
    if message := numbered(messages, number):
        return message
    listing = "".join(f"\n{n}. {one_line(item.text)}" for n, item in enumerate(messages, 1))
    raise UserError(f"Give the number of one of your messages:{listing}" if messages else "There are no messages yet.")
