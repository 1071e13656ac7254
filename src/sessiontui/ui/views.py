"""The commands that the full-screen app answers with a screen rather than with text."""

import os
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import TYPE_CHECKING

from sessiontui.agent.compactor import compact
from sessiontui.agent.frontend import Notice
from sessiontui.agent.remembering import live_memories
from sessiontui.commands.table import COMMANDS, dispatch, options_help
from sessiontui.commands.window import next_request
from sessiontui.errors import UserError
from sessiontui.journal.events import Category, Replied, Said
from sessiontui.journal.search import Hit, excerpt
from sessiontui.journal.store import SessionInfo
from sessiontui.session import history
from sessiontui.session.claude_sessions import ForeignSession, claude_code_sessions
from sessiontui.session.handoffs import offer_to_save
from sessiontui.session.pins import make_pin, set_pin
from sessiontui.session.report import Report
from sessiontui.text import one_line
from sessiontui.tools import recall as recalling
from sessiontui.ui.entries import Plain, chunks
from sessiontui.ui.external_editor import edit_externally
from sessiontui.ui.meter import Reading
from sessiontui.ui.palette import ACCENT, MUTED
from sessiontui.ui.screens.inspector import Editing, InspectorPage
from sessiontui.ui.screens.memory import MemoryPage
from sessiontui.ui.screens.picker import Listing, PickerPage
from sessiontui.ui.screens.pins import PinDialog, PinsPage
from sessiontui.ui.screens.summaries import SummariesPage
from sessiontui.ui.screens.viewer import ViewerPage
from sessiontui.ui.widgets.line_view import Entry
from sessiontui.window.items import Item

if TYPE_CHECKING:
    from sessiontui.ui.controller import Controller

_PREVIEWED_MESSAGES = 12
_TYPING_KEYS = """\
enter          Send; during a turn, queue for the next tool boundary
^j             New line
↑ ↓            Earlier messages
tab            Complete a /command or an @file
shift+tab      Move into the transcript, to fold, pin or copy an item
pgup pgdn      Scroll
esc            Interrupt
^c             Copy what the mouse selected, or clear the draft
^p             Command palette"""


async def inspect(ui: "Controller", argument: str) -> str:
    session = ui.session
    conversation = session.conversation

    def reading() -> Reading:
        forecast = conversation.forecast(running=session.is_turn_running)
        return Reading(Report.of(conversation), conversation.now, forecast, conversation.pins)

    def modified_at(path: str) -> float:
        try:
            return os.path.getmtime(session.services.project.root / path)
        except (OSError, ValueError):
            return 0

    batch = await InspectorPage(
        reading, Editing(conversation.quote, modified_at, lambda: next_request(session))
    ).answer(ui.app)
    if batch is None:
        return ""
    for item in batch.pins:
        set_pin(conversation, make_pin((item.original or item).text))
    if session.is_busy and (batch.span or batch.edit):
        conversation.emit(Notice("Your marks will be applied when this turn ends."))
        await session.until_idle()
    if batch.span:
        with session.job("Compacting"):
            await session.connect()
            return await compact(conversation, span=batch.span)
    if batch.edit and session.conversation is conversation:
        await history.edit_window(session, batch.edit, confirm=False)
    return ""


async def pin(ui: "Controller", argument: str) -> str:
    """With no text: the selection, the draft or the standing offer, whichever there is first."""
    if argument:
        return await dispatch(ui.session, f"/pin {argument}")
    screen, offer = ui.screen, ui.dashboard.offer
    pointed = screen.transcript.pointed_at
    text = screen.get_selected_text() or (pointed and pointed.source) or screen.prompt.text or (offer and offer.text)
    if not text:
        return await pins(ui, "")
    is_offer = bool(offer and text == offer.text)
    heading = f"Pin proposed by {offer.proposer}" if is_offer and offer and offer.proposer else "Pin"
    if await PinDialog(ui.session.conversation, text, heading=heading).answer(ui.app):
        ui.dashboard.offer = None if is_offer else offer
        if text == screen.prompt.text:
            screen.prompt.take_text()
    return ""


async def pins(ui: "Controller", argument: str) -> str:
    if argument:
        return await dispatch(ui.session, f"/pins {argument}")
    await PinsPage(ui.session.conversation).answer(ui.app)
    return ""


async def memory(ui: "Controller", argument: str) -> str:
    if argument:
        return await dispatch(ui.session, f"/memory {argument}")
    await MemoryPage(ui.session.conversation).answer(ui.app)
    return ""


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


async def resume(ui: "Controller", argument: str) -> str:
    if argument:
        return await dispatch(ui.session, f"/resume {argument}")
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
        lambda query: [info for info in found if query.casefold() in info.title.casefold()],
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


async def wrong_turn(ui: "Controller", argument: str) -> str:
    if argument:
        return await dispatch(ui.session, f"/rewind {argument}")
    numbers = {item: n for n, item in enumerate(history.messages(ui.session.conversation.window), 1)}
    listing: Listing[Item] = Listing(
        "Wrong turn: go back to before a message, or restart with the whole task",
        lambda query: [item for item in reversed(numbers) if query.casefold() in item.text.casefold()],
        lambda item: (f"{numbers[item]:3}", item.label),
        lambda item: chunks(item.text),
        "There are no messages yet.",
        {"enter": "rewind", "ctrl+o": "fork", "ctrl+r": "restart"},
    )
    if not (chosen := await PickerPage(listing).answer(ui.app)):
        return ""
    return await dispatch(ui.session, f"/{listing.actions[chosen[0]]} {numbers[chosen[1]]}")


async def show_help(ui: "Controller", argument: str) -> str:
    entries: list[Entry] = [Plain("Commands", f"bold {ACCENT}")]
    for command in COMMANDS.values():
        entries.append(Plain(command.help, lead=f"{command.key_name:3} {f'/{command.name} {command.usage}':22.27} "))
    entries += [Plain("Options, before the text", f"bold {ACCENT}", is_spaced=True), *map(Plain, options_help())]
    entries += [Plain("Keys", f"bold {ACCENT}", is_spaced=True), Plain(_TYPING_KEYS)]
    await ViewerPage("Help", entries).answer(ui.app)
    return ""


async def show_request(ui: "Controller", argument: str) -> str:
    await ViewerPage("The next request", chunks(next_request(ui.session))).answer(ui.app)
    return ""


async def show_trace(ui: "Controller", argument: str) -> str:
    await ViewerPage("Trace", chunks(await dispatch(ui.session, "/trace"))).answer(ui.app)
    return ""


async def find(ui: "Controller", argument: str) -> str:
    await ui.screen.action_find(argument)
    return ""


async def editor(ui: "Controller", argument: str) -> str:
    ui.screen.prompt.set_text(edit_externally(ui.app, ui.screen.prompt.text))
    return ""


async def copy(ui: "Controller", argument: str) -> str:
    replies = [item for item in ui.session.conversation.window.history if item.category is Category.ASSISTANT]
    if not replies:
        raise UserError("There is no reply to copy yet.")
    ui.app.copy_to_clipboard(replies[-1].text)
    return "Copied the last reply."


async def leave(ui: "Controller", argument: str) -> str:
    if ui.session.is_busy or await offer_to_save(ui.session, "Quit?"):
        ui.app.exit()
    return ""


VIEWS: dict[str, Callable[["Controller", str], Awaitable[str]]] = {
    "inspect": inspect,
    "pin": pin,
    "pins": pins,
    "memory": memory,
    "trace": show_trace,
    "summaries": browse_summaries,
    "resume": resume,
    "recall": recall,
    "rewind": wrong_turn,
    "help": show_help,
    "request": show_request,
    "find": find,
    "editor": editor,
    "copy": copy,
    "quit": leave,
}
