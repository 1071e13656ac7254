"""Every command, once. Slash commands, keys, the palette and the help all come from here."""

import difflib
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from sessiontui.commands import agents, attaching, control, issues, memory, money, pins, sessions, settings, window
from sessiontui.errors import UserError
from sessiontui.session.chat import say
from sessiontui.session.session import Session
from sessiontui.session.task_end import asks_to_save
from sessiontui.text import encodable

_SLASH = re.compile(r"\s*/([A-Za-z-]+)(?:\s+(.*))?", re.S)
_SHELL = re.compile(r"""! *[A-Za-z0-9_./~$("']|! *\[\[? """)  # not "![picture](…)", "!!!" or a space before the mark
# Other chat programs' names for the same things.
_ALIASES = {"exit": "quit", "clear": "new", "context": "inspect", "status": "inspect", "config": "settings"}


@dataclass(frozen=True)
class Command:
    name: str
    usage: str
    help: str
    run: Callable[[Session, str], Awaitable[str]] | None = None  # None: it needs the screen
    key: str = ""
    hint: str = ""  # its name in the footer
    options: str = ""
    needs_argument: bool = False  # then the palette and a key only begin it in the prompt


async def _help(session: Session, argument: str) -> str:
    lines = [f"{f'/{c.name} {c.usage}':26} {c.help}" for c in COMMANDS.values() if c.run]
    return "\n".join([*lines, "", *options_help()])


def options_help() -> list[str]:
    return [f"/{command.name} {command.options}" for command in COMMANDS.values() if command.options]


GROUPS = {
    "Every day": (
        Command("inspect", "", "See, elide or pin what is in the window", window.inspect, "ctrl+o", "inspect"),
        Command(
            "pin",
            "TEXT",
            "Keep a rule or fact in every request",
            pins.pin,
            "ctrl+t",
            "pin",
            "--session | --project, --until WHEN, --ask RULE | --deny RULE, --item ID",
        ),
        Command(
            "compact",
            "[FOCUS]",
            "Summarise old history, after your review",
            window.compact,
            "ctrl+r",
            "compact",
            "--facts, --from ID, --to ID",
        ),
        Command(
            "handoff",
            "[NEXT GOAL]",
            "Save a summary, and go on in a fresh session",
            sessions.handoff,
            "ctrl+n",
            "hand off",
            "--finish, --post",
        ),
        Command("summaries", "[QUERY]", "Browse saved summaries", sessions.summaries, "ctrl+s", "summaries"),
        Command("help", "", "List commands and keys", _help, "f1", "help"),
    ),
    "The window": (
        Command("pins", "", "Edit, reorder or remove pins", pins.pins_list),
        Command("undo", "", "Take back the last compaction or edit", window.undo),
        # A bare /unpin removes the only pin, which picking it from a list must not do.
        Command("unpin", "[N | TEXT]", "Remove a pin", pins.unpin, needs_argument=True),
        Command("elide", "ID...", "Replace items with one-line stubs", window.elide, needs_argument=True),
        Command("restore", "ID...", "Bring elided items back", window.restore, needs_argument=True),
        Command("request", "", "Show the exact next request", window.request),
        Command("recall", "WORDS", "Search all that has left the window", window.recall, "f5"),
        Command("attach", "PATH", "Add an image, a PDF or a text file", attaching.attach, needs_argument=True),
        Command("paste", "", "Add the image on the clipboard", attaching.paste, "ctrl+v"),
        Command("run", "COMMAND", "Run it yourself, as !COMMAND does", attaching.run, needs_argument=True),
    ),
    "Sessions": (
        Command("new", "", "Start clean, offering to save first", sessions.new),
        Command("resume", "[ID]", "Go back to an earlier session", sessions.resume, "ctrl+l"),
        Command("from", "[QUERY]", "Start from the latest summary that matches", sessions.start_from_summary),
        Command(
            "rewind", "[N]", "Wrong turn: return to one of your messages", sessions.rewind, "f4", options="--files"
        ),
        Command("fork", "[N]", "Go on in a copy of this session", sessions.fork),
        Command("restart", "", "Gather the task into one message, and start clean", sessions.restart),
        Command("retry", "", "Go on after an error or an interrupt", sessions.retry),
        Command("rollover", "", "Hand off without a review, as at the end of a day", sessions.rollover),
        Command("post", "[N | URL | new]", "Post the latest summary to a GitHub issue", issues.post),
        Command(
            "issue",
            "N | URL",
            "Start from a GitHub issue and its newest handoff",
            issues.start_from_issue,
            needs_argument=True,
        ),
        Command("export", "[FILE]", "Save the session as .md or .jsonl", control.export),
        Command("trace", "", "List what has happened, without its content", control.trace),
        Command("quit", "", "Leave, offering to save a summary", key="ctrl+q"),
    ),
    "Memory, subagents and MCP": (
        Command(
            "remember",
            "TEXT",
            "Keep a preference for all sessions",
            memory.remember,
            options="--project, --until WHEN",
            needs_argument=True,
        ),
        Command(
            "memory", "", "Review, edit or delete what is remembered", memory.memory, options="accept N | delete N"
        ),
        Command("agents", "[N]", "See what subagents did, and the specialists", agents.agents),
        Command("mcp", "", "See or switch MCP servers and tools", agents.mcp, options="on | off | specialists NAME"),
    ),
    "Cost": (
        Command("cost", "", "Spending by turn, session, day and project", money.cost),
        Command("away", "[DURATION]", "Price the choices for an absence", money.away),
        Command("warm", "", "Keep the cache warm while that pays", money.warm, "f2"),
        Command("lapse", "", "Let the cache lapse", money.lapse, "f3"),
        Command("model", "[NAME]", "Change the model", settings.model),
        Command("effort", "[LEVEL]", "Change how hard the model thinks", settings.effort),
    ),
    "The screen": (
        Command("find", "[TEXT]", "Search the transcript", key="ctrl+f"),
        Command("editor", "", "Write the message in $EDITOR", key="ctrl+g"),
        Command("copy", "", "Copy the last reply's source"),
    ),
    "Set-up": (
        Command("settings", "", "Change the theme or another setting", settings.set_option, "f8"),
        Command("set", "[NAME VALUE]", "List settings, or save one", settings.set_option),
        Command("connect", "", "Enter a key, or choose a local model"),
        Command("logout", "", "Delete the saved key", settings.logout),
        Command("permissions", "[revoke RULE]", "List or revoke grants", settings.permissions),
        Command("trust", "", "Review and accept the project's settings", control.trust),
    ),
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}


def parse_command(text: str) -> tuple[Command, str] | None:
    """None for a message, which may well start with a path such as /tmp."""
    if _SHELL.match(text):
        return COMMANDS["run"], encodable(text[1:]).strip()
    if not (match := _SLASH.fullmatch(text)):
        return (COMMANDS["handoff"], "") if asks_to_save(text) else None
    name = _ALIASES.get(match[1].lower(), match[1].lower())
    if name not in COMMANDS:
        if match[2] and os.path.exists(f"/{match[1]}"):
            return None
        near = "".join(f" Did you mean /{other}?" for other in difflib.get_close_matches(name, COMMANDS, 1))
        raise UserError(f"There is no command /{name}.{near or ' /help lists them.'}")
    return COMMANDS[name], encodable(match[2] or "").strip()


async def dispatch(session: Session, text: str) -> str:
    """Carry out a line as typed. Returns a command's output."""
    if not (parsed := parse_command(text)):
        await say(session, text)
        return ""
    command, argument = parsed
    if command.run is None:
        raise UserError(f"/{command.name} works only in the full-screen app.")
    return await command.run(session, argument)
