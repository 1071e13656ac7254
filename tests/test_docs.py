"""The reference pages name everything that the code offers."""

from pathlib import Path

from sessiontui.commands.table import COMMANDS
from sessiontui.config import Config
from sessiontui.journal.events import AnyEvent

DOCS = Path(__file__).parents[1] / "docs"


def key_name(key):
    return key.replace("ctrl+", "^") if "+" in key else key.upper()


def command_rows():
    for command in COMMANDS.values():
        usage = f"/{command.name} {command.usage}".strip().replace("|", "or")
        yield f"| `{usage}` | {key_name(command.key)} | {command.help} | {command.options.replace('|', 'or')} |"


def missing(page, wanted):
    text = (DOCS / page).read_text(encoding="utf-8")
    return [part for part in wanted if part not in text]


def test_commands():
    assert missing("commands.md", command_rows()) == []


def test_settings():
    assert missing("config.md", (f"`{name}" for name in Config.__struct_fields__)) == []


def test_events():
    assert missing("formats.md", (f"`{event.__name__}`" for event in AnyEvent.__args__)) == []
