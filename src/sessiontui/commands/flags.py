"""Options at the start of a slash command's argument. What follows them stays exactly as typed."""

import re

from sessiontui.errors import UserError

_FLAG = re.compile(r"--([a-z]+)(?:\s+|=|$)")
_VALUE = re.compile(r"""(?:"([^"]*)"|'([^']*)'|(\w+\([^)]*\)|\S+))\s*""")


def take_flags(
    argument: str, switches: tuple[str, ...] = (), valued: tuple[str, ...] = ()
) -> tuple[dict[str, str], str]:
    flags = {}
    while (flag := _FLAG.match(argument)) and flag[1] in switches + valued:
        name, argument = flag[1], argument[flag.end() :]
        flags[name] = ""
        if name in valued:
            if not (value := _VALUE.match(argument)):
                raise UserError(f"--{name} needs a value.")
            flags[name], argument = value[1] or value[2] or value[3] or "", argument[value.end() :]
    return flags, argument
