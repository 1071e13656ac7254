"""The commands that act on the main screen itself, and the help."""

from typing import TYPE_CHECKING

from sessiontui.agent.frontend import Question
from sessiontui.commands.table import COMMANDS, GROUPS, dispatch, options_help
from sessiontui.errors import UserError
from sessiontui.session.clipboard import EmptyClipboardError
from sessiontui.session.handoffs import offer_to_save
from sessiontui.ui.entries import Plain
from sessiontui.ui.external_editor import edit_externally
from sessiontui.ui.keys import key_label
from sessiontui.ui.palette import ACCENT
from sessiontui.ui.screens.viewer import ViewerPage
from sessiontui.ui.widgets.line_view import Entry
from sessiontui.window.items import last_reply

if TYPE_CHECKING:
    from sessiontui.ui.controller import Controller

_TYPING_KEYS = """\
enter          Send; during a turn, queue for the next tool boundary
^j             New line
↑ ↓            Earlier messages
!COMMAND       Run a shell command yourself
tab            Complete a /command or an @file
shift+tab      Move into the transcript, to fold, pin or copy an item
pgup pgdn      Scroll
esc            Interrupt
^c             Copy what the mouse selected, or clear the draft
^p             Command palette"""


async def show_help(ui: "Controller", argument: str) -> str:
    entries: list[Entry] = []
    width = max(3, *(len(key_label(name)) for name in COMMANDS))
    for heading, commands in GROUPS.items():
        entries.append(Plain(heading, f"bold {ACCENT}", is_spaced=bool(entries)))
        entries += [
            Plain(c.help, lead=f"{key_label(c.name):{width}} {f'/{c.name} {c.usage}':22.27} ") for c in commands
        ]
    entries += [Plain("Options, before the text", f"bold {ACCENT}", is_spaced=True), *map(Plain, options_help())]
    entries += [Plain("Keys", f"bold {ACCENT}", is_spaced=True), Plain(_TYPING_KEYS)]
    await ViewerPage("Help", entries).answer(ui.app)
    return ""


async def find(ui: "Controller", argument: str) -> str:
    await ui.screen.action_find(argument)
    return ""


async def editor(ui: "Controller", argument: str) -> str:
    ui.screen.prompt.set_text(edit_externally(ui.app, ui.screen.prompt.text))
    return ""


async def paste(ui: "Controller", argument: str) -> str:
    """Without an image, the key pastes what was cut or copied here, as in any text area."""
    try:
        return await dispatch(ui.session, "/paste")
    except EmptyClipboardError:
        if not ui.app.clipboard:
            raise
    ui.screen.prompt.action_paste()
    return ""


async def copy(ui: "Controller", argument: str) -> str:
    if not (reply := last_reply(ui.session.conversation.window.history)):
        raise UserError("There is no reply to copy yet.")
    ui.app.copy_to_clipboard(reply)
    return "Copied the last reply."


async def leave(ui: "Controller", argument: str) -> str:
    session, options = ui.session, {"quit": "Stop it and quit", "stay": "Keep working"}
    if session.is_busy:
        is_leaving = await ui.ask(Question("It is still working", options, "-c continues this session.")) == "quit"
    else:
        is_leaving = await offer_to_save(session, "Quit")
    if is_leaving:
        ui.app.exit()
    return ""
