"""Completions for `/commands` and `@files`."""

import heapq
import re

from sessiontui.commands.table import COMMANDS
from sessiontui.ui.widgets.prompt import Completion

_MOST_FILES = 30


def complete(before_cursor: str, files: list[str]) -> list[Completion]:
    if re.fullmatch(r"/[a-z-]*", before_cursor):
        commands = [command for name, command in COMMANDS.items() if name.startswith(before_cursor[1:])]
        commands.sort(key=lambda command: command.name != before_cursor[1:])
        return [Completion(len(before_cursor), f"/{c.name}", f"{c.usage}  {c.help}".strip()) for c in commands]
    if not (mention := re.search(r"(?<!\S)@(\S*)$", before_cursor)):
        return []
    typed = mention[1].lower()
    best = heapq.nsmallest(
        _MOST_FILES,
        (path for path in files if typed in path.lower()),
        key=lambda path: (
            path.lower() != typed,
            not path.lower().rpartition("/")[2].startswith(typed),
            len(path),
        ),
    )
    return [Completion(len(mention[0]), "@" + path.replace(" ", "\\ ")) for path in best]
