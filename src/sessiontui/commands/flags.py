"""Reading a slash command's argument: its options, or a number from a list."""

import re
from collections.abc import Sequence
from typing import TypeVar

from sessiontui.errors import UserError

T = TypeVar("T")
_FLAG = re.compile(r"--([a-z]+)(?:\s+|=|$)")
_VALUE = re.compile(r"""(?:"([^"]*)"|'([^']*)'|(\w+\([^)]*\)|\S+))\s*""")


def take_flags(
    argument: str, switches: tuple[str, ...] = (), valued: tuple[str, ...] = ()
) -> tuple[dict[str, str], str]:
    """The options at the start, and what follows them exactly as typed."""
    flags = {}
    while (flag := _FLAG.match(argument)) and flag[1] in switches + valued:
        name, argument = flag[1], argument[flag.end() :]
        flags[name] = ""
        if name in valued:
            if not (value := _VALUE.match(argument)):
                raise UserError(f"--{name} needs a value.")
            flags[name], argument = value[1] or value[2] or value[3] or "", argument[value.end() :]
    return flags, argument


def numbered(listed: Sequence[T], typed: str) -> T | None:
    """The one that a listing shows under that number, counting from 1."""
    is_number = typed.isdecimal() and len(typed) < 10
    return listed[int(typed) - 1] if is_number and 0 < int(typed) <= len(listed) else None
