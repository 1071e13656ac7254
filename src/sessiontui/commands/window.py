"""Commands that look at the window or change it."""

import json

from sessiontui.agent import compactor
from sessiontui.agent.frontend import Notice
from sessiontui.agent.remembering import live_memories
from sessiontui.commands.flags import take_flags
from sessiontui.errors import UserError
from sessiontui.journal.search import excerpt
from sessiontui.session import history
from sessiontui.session.report import Report
from sessiontui.session.session import Session
from sessiontui.text import one_line
from sessiontui.tools import recall as recalling
from sessiontui.window.items import Item
from sessiontui.window.request import build_request
from sessiontui.window.window import Window

_MOST_RECALLED = 10


def find_items(window: Window, names: str) -> list[Item]:
    by_id = {item.id: item for item in window.items}
    ids = names.replace("#", " ").replace(",", " ").split()
    if not ids:
        raise UserError("The window has no item with that id. /inspect lists the ids.")
    if missing := [name for name in ids if name not in by_id]:
        raise UserError(f"The window has no item with id {missing[0]}. /inspect lists the ids.")
    return [by_id[name] for name in ids]


async def inspect(session: Session, argument: str) -> str:
    return str(Report.of(session.conversation))


async def request(session: Session, argument: str) -> str:
    return next_request(session)


def next_request(session: Session) -> str:
    body = build_request(session.conversation.window, session.services.config.cache_lifetime)
    return json.dumps(body, indent=1, ensure_ascii=False)


async def compact(session: Session, argument: str) -> str:
    flags, focus = take_flags(argument, ("facts",), ("from", "to"))
    with session.job("Compacting") as conversation:
        window, span = conversation.window, None
        if window.items and ("from" in flags or "to" in flags):
            first = find_items(window, flags.get("from", window.items[0].id))[0]
            span = first, find_items(window, flags.get("to", window.items[-1].id))[0]
        if "facts" not in flags and window.turn:
            await session.connect()
        return await compactor.compact(conversation, focus, span, facts_only="facts" in flags)


async def undo(session: Session, argument: str) -> str:
    await history.undo(session)
    session.conversation.emit(Notice(f"{session.conversation.window.last_change}.", "unattended"))
    return ""


async def elide(session: Session, argument: str) -> str:
    edit = history.batch_edit(find_items(session.conversation.window, argument), [])
    return "" if await history.edit_window(session, edit, confirm=True) else "Nothing was changed."


async def restore(session: Session, argument: str) -> str:
    edit = history.batch_edit([], find_items(session.conversation.window, argument))
    return "" if await history.edit_window(session, edit, confirm=True) else "Nothing was changed."


async def recall(session: Session, argument: str) -> str:
    if not argument:
        raise UserError("Say what to look for: /recall WORDS")
    conversation = session.conversation
    hits = recalling.recall(
        session.services.store, conversation.info.id, conversation.window, live_memories(conversation), argument
    )
    found = [
        f"{recalling.describe(hit, conversation.info.id)}\n  {one_line(excerpt(hit.body, argument, 200), 200)}"
        for hit in hits[:_MOST_RECALLED]
    ]
    return "\n".join(found) or "Nothing that has left the window matches."
