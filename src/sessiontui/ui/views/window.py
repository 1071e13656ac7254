"""The screens that show or change what is in the window."""

import os
from typing import TYPE_CHECKING

from sessiontui.agent.compactor import compact
from sessiontui.agent.frontend import Notice
from sessiontui.commands.agents import choose
from sessiontui.commands.window import next_request
from sessiontui.session import history
from sessiontui.session.pins import make_pin, set_pin
from sessiontui.session.report import Report
from sessiontui.ui.entries import chunks
from sessiontui.ui.meter import Reading
from sessiontui.ui.screens.inspector import Editing, InspectorPage
from sessiontui.ui.screens.memory import MemoryPage
from sessiontui.ui.screens.pins import PinDialog, PinsPage
from sessiontui.ui.screens.viewer import ViewerPage
from sessiontui.ui.views.agents import browse_servers

if TYPE_CHECKING:
    from sessiontui.ui.controller import Controller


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
    if batch.opens_mcp:
        return await browse_servers(ui)
    for item in batch.switched_off:
        await choose(session, item.tool, "off")
        conversation.emit(Notice(f"Switched off {item.tool}. /mcp brings it back."))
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


async def pin(ui: "Controller") -> str:
    """With no text: the selection, the draft or the standing offer, whichever there is first."""
    screen, offer = ui.screen, ui.dashboard.offer
    pointed = screen.transcript.pointed_at
    text = screen.get_selected_text() or (pointed and pointed.source) or screen.prompt.text or (offer and offer.text)
    if not text:
        return await pins(ui)
    is_offer = bool(offer and text == offer.text)
    heading = f"Pin proposed by {offer.proposer}" if is_offer and offer and offer.proposer else "Pin"
    if await PinDialog(ui.session.conversation, text, heading=heading).answer(ui.app):
        ui.dashboard.offer = None if is_offer else offer
        if text == screen.prompt.text:
            screen.prompt.take_text()
    return ""


async def pins(ui: "Controller") -> str:
    await PinsPage(ui.session.conversation).answer(ui.app)
    return ""


async def memory(ui: "Controller") -> str:
    await MemoryPage(ui.session.conversation).answer(ui.app)
    return ""


async def show_request(ui: "Controller", argument: str) -> str:
    await ViewerPage("The next request", chunks(next_request(ui.session))).answer(ui.app)
    return ""
