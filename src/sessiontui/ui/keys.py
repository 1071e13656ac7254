"""The commands' keys in force: the table's, as changed under `[keys]` in the config."""

import difflib
import re
from collections.abc import Mapping

from textual.widgets import TextArea

from sessiontui.commands.table import COMMANDS
from sessiontui.errors import UserError

Keymap = dict[str, tuple[str, ...]]
_BINDABLE = re.compile(r"ctrl\+(shift\+)?[a-z]|(ctrl\+)?(shift\+)?f([1-9]|1[0-9]|2[0-4])")
_TYPING = re.compile(
    r"((alt|shift)\+)*.|((alt|ctrl|shift)\+)*"
    r"(enter|tab|space|backspace|delete|esc(ape)?|up|down|left|right|home|end|page(up|down))"
)
_TAKEN = {
    **{key: "edits the draft" for key in TextArea._merged_bindings.key_to_bindings if key.startswith("ctrl+")},  # type: ignore[union-attr]
    "ctrl+c": "copies and stops",
    "ctrl+h": "is Backspace in most terminals",
    "ctrl+i": "is Tab in most terminals",
    "ctrl+j": "starts a new line",
    "ctrl+m": "is Enter in most terminals",
    "ctrl+p": "opens the command palette",
}


def keymap(changes: Mapping[str, str]) -> Keymap:
    """Each command's keys. A change lists keys between commas, or none to unbind the command."""
    keys: Keymap = {name: (command.key,) if command.key else () for name, command in COMMANDS.items()}
    for written, listed in changes.items():
        name = written.strip().lower().removeprefix("/")
        if name not in COMMANDS:
            near = "".join(f" Did you mean {other}?" for other in difflib.get_close_matches(name, COMMANDS, 1))
            raise _refusal(f"there is no command {written}.{near}")
        keys[name] = tuple(dict.fromkeys(_checked(key.strip(), name) for key in listed.split(",") if key.strip()))
    owners: dict[str, str] = {}
    for name, its_keys in keys.items():
        for key in its_keys:
            if (owner := owners.setdefault(key, name)) != name:
                raise _refusal(f'{key} would run both {owner} and {name}. Give one another key, or "".')
    return keys


def use(keys: Keymap) -> None:
    _in_force.update(keys)


def key_label(command: str) -> str:
    """Its first key in force, as in "^o" or "F1". Empty if it has none."""
    key = next(iter(_in_force[command]), "")
    return re.sub(r"f(?=\d)", "F", key).replace("ctrl+", "^").replace("shift+", "⇧")


def way_to(command: str) -> str:
    """What a hint tells the user to press or type."""
    return key_label(command) or f"/{command}"


def _checked(written: str, command: str) -> str:
    key = re.sub(r"(?<=\w)\s*[-+]\s*", "+", written.lower().replace("^", "ctrl+").replace("control", "ctrl"))
    key = key.replace("shift+ctrl+", "ctrl+shift+")
    if _TYPING.fullmatch(key) or key in _TAKEN:
        raise _refusal(f"{command} cannot have {written}, which {_TAKEN.get(key, 'is needed for typing')}.")
    if not _BINDABLE.fullmatch(key):
        raise _refusal(f"{command} has the unknown key {written}. Keys look like ctrl+b, f6 or shift+f6.")
    return key


def _refusal(reason: str) -> UserError:
    return UserError(f"In config.toml, under [keys]: {reason}")


_in_force = keymap({})
