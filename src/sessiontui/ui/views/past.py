"""The screens that look back: summaries, sessions, recall, a wrong turn, the trace."""

from datetime import datetime
from typing import TYPE_CHECKING

from sessiontui.agent.remembering import live_memories
from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.journal.events import Replied, Said
from sessiontui.journal.search import Hit, excerpt
from sessiontui.journal.store import SessionInfo
from sessiontui.session import history
from sessiontui.session.claude_sessions import ForeignSession, claude_code_sessions
from sessiontui.text import matching, one_line
from sessiontui.tools import recall as recalling
from sessiontui.ui.entries import Plain, chunks
from sessiontui.ui.palette import MUTED
from sessiontui.ui.screens.picker import Listing, PickerPage
from sessiontui.ui.screens.summaries import SummariesPage
from sessiontui.ui.screens.viewer import ViewerPage
from sessiontui.ui.widgets.line_view import Entry
from sessiontui.window.items import Item

if TYPE_CHECKING:
    from sessiontui.ui.controller import Controller

_PREVIEWED_MESSAGES = 12


async def browse_summaries(ui: "Controller", argument: str) -> str:
    services = ui.session.services
    if not (chosen := await SummariesPage(services.project, services.store.projects, argument).answer(ui.app)):
        return ""
    key, summary = chosen
    if (root := summary.path.parents[2]) != services.project.root:
        return f"That summary belongs to {root}. Start sessiontui there, and use /from {summary.path.name}"
    if key == "enter":
        return await dispatch(ui.session, f"/from {summary.path}")
    if not summary.handoff.fact("session").isalnum():
        raise UserError("That summary does not say which session wrote it.")
    return await dispatch(ui.session, f"/resume {summary.handoff.fact('session')}")


async def resume(ui: "Controller") -> str:
    services, current = ui.session.services, ui.session.conversation.info.id
    own = [info for info in services.store.sessions() if info.id != current]
    found: list[SessionInfo | ForeignSession] = [*own, *claude_code_sessions(services.project)]
    found.sort(key=lambda info: -info.updated)

    def preview(info: SessionInfo | ForeignSession) -> list[Entry]:
        if isinstance(info, ForeignSession):
            return [Plain(f"{info.path}\n\nEnter drafts a handoff from it, and continues here.", MUTED)]
        shown: list[Entry] = []
        for entry in services.store.entries(info.id, last=_PREVIEWED_MESSAGES * 10):
            if isinstance(entry.event, Said):
                shown.append(Plain(one_line(entry.event.text, 300), "bold", "› ", is_spaced=True))
            elif isinstance(entry.event, Replied):
                shown += [Plain(one_line(b["text"], 300), lead="  ") for b in entry.event.blocks if b["type"] == "text"]
        return [Plain(f"Session {info.id}", MUTED), *shown[-_PREVIEWED_MESSAGES:]]

    listing: Listing[SessionInfo | ForeignSession] = Listing(
        "Sessions",
        lambda query: matching(found, query, lambda info: info.title),
        lambda info: (
            f"{datetime.fromtimestamp(info.updated):%Y-%m-%d %H:%M}",
            info.title or "(no messages)",
        ),
        preview,
        "This project has no other sessions yet.",
        {"enter": "resume"},
    )
    match await PickerPage(listing).answer(ui.app):
        case (_, ForeignSession() as foreign):
            return await dispatch(ui.session, f"/resume {foreign.path}")
        case (_, SessionInfo() as info):
            return await dispatch(ui.session, f"/resume {info.id}")
    return ""


async def recall(ui: "Controller", argument: str) -> str:
    conversation, store = ui.session.conversation, ui.session.services.store
    sought, memories = argument, live_memories(conversation)

    def search(query: str) -> list[Hit]:
        nonlocal sought
        sought = query
        return recalling.recall(store, conversation.info.id, conversation.window, memories, query)

    listing: Listing[Hit] = Listing(
        "Recall",
        search,
        lambda hit: (f"{hit.kind:11}", one_line(excerpt(hit.body, sought, 100), 100)),
        lambda hit: [Plain(recalling.describe(hit, conversation.info.id), MUTED), *chunks(hit.body)],
        "Search what has left the window, here and in earlier sessions.",
        {"enter": "quote it in the prompt"},
        argument,
    )
    if chosen := await PickerPage(listing).answer(ui.app):
        ui.screen.prompt.insert("".join(f"> {line}\n" for line in chosen[1].body.strip().splitlines()))
    return ""


async def wrong_turn(ui: "Controller") -> str:
    numbers = {item: n for n, item in enumerate(history.messages(ui.session.conversation.window), 1)}
    listing: Listing[Item] = Listing(
        "Wrong turn: go back to before a message, or restart with the whole task",
        lambda query: matching(reversed(numbers), query, lambda item: item.text),
        lambda item: (f"{numbers[item]:3}", item.label),
        lambda item: chunks(item.text),
        "There are no messages yet.",
        {"enter": "rewind", "ctrl+o": "fork", "ctrl+r": "restart"},
    )
    if not (chosen := await PickerPage(listing).answer(ui.app)):
        return ""
    return await dispatch(ui.session, f"/{listing.actions[chosen[0]]} {numbers[chosen[1]]}")


async def show_trace(ui: "Controller", argument: str) -> str:
    await ViewerPage("Trace", chunks(await dispatch(ui.session, "/trace"))).answer(ui.app)
    return ""
