"""The commands that the full-screen app answers with a screen rather than with text."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from sessiontui.commands.table import dispatch
from sessiontui.ui.views import agents, chat, first_run, past, settings, window

if TYPE_CHECKING:
    from sessiontui.ui.controller import Controller

View = Callable[["Controller", str], Awaitable[str]]


def _when_bare(name: str, view: Callable[["Controller"], Awaitable[str]]) -> View:
    """Given an argument, the command acts as it does without the screen."""
    return lambda ui, argument: dispatch(ui.session, f"/{name} {argument}") if argument else view(ui)


_BARE = {
    "pin": window.pin,
    "pins": window.pins,
    "memory": window.memory,
    "resume": past.resume,
    "rewind": past.wrong_turn,
    "agents": agents.browse_subagents,
    "mcp": agents.browse_servers,
    "settings": settings.browse,
}
VIEWS: dict[str, View] = {
    **{name: _when_bare(name, view) for name, view in _BARE.items()},
    "inspect": window.inspect,
    "request": window.show_request,
    "trace": past.show_trace,
    "summaries": past.browse_summaries,
    "recall": past.recall,
    "connect": first_run.connect,
    "help": chat.show_help,
    "find": chat.find,
    "editor": chat.editor,
    "paste": chat.paste,
    "copy": chat.copy,
    "quit": chat.leave,
}
