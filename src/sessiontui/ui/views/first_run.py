"""The ways to begin without a key."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import TYPE_CHECKING

from sessiontui.agent.frontend import Notice, Question
from sessiontui.errors import UserError
from sessiontui.provider import keys
from sessiontui.provider.errors import HOW_TO_CONNECT, NoCredentialsError
from sessiontui.provider.local import USUAL_ADDRESSES, LocalServer, find_servers
from sessiontui.session.claude_sessions import ForeignSession, claude_code_sessions
from sessiontui.session.xray import Xray
from sessiontui.text import matching, short_count
from sessiontui.ui.entries import Plain
from sessiontui.ui.meter import Reading
from sessiontui.ui.palette import MUTED
from sessiontui.ui.screens.entry import EntryDialog
from sessiontui.ui.screens.inspector import InspectorPage
from sessiontui.ui.screens.picker import Listing, PickerPage
from sessiontui.ui.screens.welcome import KEY_START, WelcomePage

if TYPE_CHECKING:
    from sessiontui.ui.controller import Controller

TOUR = "tour"  # as the app's result, it has the command line start the tour
_OTHER = "other"


async def connect(ui: "Controller", argument: str = "", missing: NoCredentialsError | None = None) -> str:
    """The screen comes back until a way has worked, or the user leaves it."""
    way, problem = "key", str(missing or "").removeprefix(HOW_TO_CONNECT).strip()  # such as a locked keyring
    reason = "No API key found. How would you like to begin?" if missing else "How would you like to connect?"
    while way := await WelcomePage(ui.screen.prompt, reason, way, problem).answer(ui.app) or "":
        try:
            if said := await _WAYS[way](ui):
                return said
            problem = ""
        except UserError as error:
            problem = str(error)
    return "/connect brings that screen back."


async def _enter_key(ui: "Controller") -> str:
    session, prompt = ui.session, ui.screen.prompt
    pasted = prompt.text.strip() if prompt.text.strip().startswith(KEY_START) else ""
    if pasted:  # it must not stay in the draft, or in the draft's history
        prompt.load_text("")

    async def take(key: str) -> str:
        try:
            await keys.check_and_store(key)
        except keys.KeyringError as error:
            session.conversation.emit(Notice(str(error), "warning"))
            return "The key works."
        return "The key is saved in your keyring, and /logout deletes it."

    about = f"Paste it here. It is sent only to {keys.key_host()}."
    if not (said := await EntryDialog("API key", about, take, pasted, secret=True).answer(ui.app)):
        return ""
    if session.services.config.base_url:  # the model was that server's
        for name in ("base_url", "model"):
            session.services.change_setting(name, None)
    return f"{said}\n{await _go_on(ui)}"


async def _use_server(ui: "Controller") -> str:
    with ui.session.job("Looking for local servers"):
        servers = await find_servers(USUAL_ADDRESSES)

    async def look_at(address: str) -> str:
        servers[:] = await find_servers([address])
        if not servers:
            raise UserError(f"No llama-server, Ollama or LM Studio answers at {address}.")
        return address

    about = ("" if servers else "None of the usual ones answers. ") + "Give the address of a running server."
    choice = await _pick_model(ui, servers) if servers else _OTHER
    while choice == _OTHER:
        dialog = EntryDialog("Local server", about, look_at, USUAL_ADDRESSES[0])
        choice = await dialog.answer(ui.app) and await _pick_model(ui, servers)
    if not choice:
        return ""
    address, _, model = choice.partition(" ")
    ui.session.services.change_setting("base_url", address)
    ui.session.services.change_setting("model", model)
    return await _go_on(ui)


async def _pick_model(ui: "Controller", servers: list[LocalServer]) -> str | None:
    options = {f"{s.url} {model}": f"{model}  ({s.name}, {s.url})" for s in servers for model in s.models}
    empty = " ".join(f"{server.name} at {server.url} has no model." for server in servers if not server.models)
    return await ui.ask(Question("Which model?", options | {_OTHER: "Another address"}, empty))


async def _run_embedded(ui: "Controller") -> str:
    async def serve() -> None:
        with ui.session.job():
            await ui.session.serve_embedded("")

    await asyncio.wait([serving := asyncio.create_task(serve())])  # Esc stops that task, and the screen comes back
    if serving.cancelled():
        return ""
    serving.result()
    return f"{await _go_on(ui, keep_embedded=True)} Next time, start with --local."


async def _go_on(ui: "Controller", *, keep_embedded: bool = False) -> str:
    session = ui.session
    with session.job("Connecting") as conversation:
        if not keep_embedded:
            session.leave_embedded()
        await session.reconnect(session.services.config.model)
    ui.app.run_worker(session.start_servers(), exit_on_error=False)
    model = conversation.window.model
    return f"Connected to {model.id} ({short_count(model.window)} window)."


async def _xray(ui: "Controller") -> str:
    found = await asyncio.to_thread(claude_code_sessions, None)
    if not found:
        raise UserError("There are no Claude Code sessions here. `sessiontui inspect FILE` opens one from elsewhere.")

    async def inspect(foreign: ForeignSession) -> None:
        report = await asyncio.to_thread(Xray(foreign.path, ui.session.services.config).report)
        await InspectorPage(lambda: Reading(report, time.time())).answer(ui.app)

    listing: Listing[ForeignSession] = Listing(
        "Your latest Claude Code sessions",
        lambda query: matching(found, query, lambda one: f"{one.title} {one.path}"),
        lambda one: (f"{datetime.fromtimestamp(one.updated):%Y-%m-%d %H:%M}", one.title.partition(": ")[2]),
        lambda one: [Plain(one.title), Plain(str(one.path), MUTED, is_spaced=True)],
        "",
        {"enter": "X-ray"},
        change=inspect,
        has_short_previews=True,
    )
    await PickerPage(listing).answer(ui.app)
    return ""


async def _take_tour(ui: "Controller") -> str:
    ui.app.exit(TOUR)
    return "Starting the tour."


_WAYS: dict[str, Callable[["Controller"], Awaitable[str]]] = {
    "key": _enter_key,
    "server": _use_server,
    "embedded": _run_embedded,
    "xray": _xray,
    "tour": _take_tour,
}
