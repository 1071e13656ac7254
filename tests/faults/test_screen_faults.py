"""What the terminal sends, and what it is shown."""

import importlib
import pkgutil
import re
from collections import defaultdict

from textual._xterm_parser import XTermParser
from textual.binding import Binding

import sessiontui.ui
from sessiontui.commands.table import COMMANDS
from sessiontui.text import short_count
from tests.fake_api import Reply, tool_use
from tests.support import blocks, chat, configure, last_text, until
from tests.ui.driver import running_app

# All that a terminal without the kitty protocol can send, apart from arrows with modifiers.
LEGACY_INPUT = [
    *map(chr, range(128)),
    *(f"\x1b[{letter}" for letter in "ABCDFHZ"),
    *(f"\x1bO{letter}" for letter in "PQRS"),
    *(f"\x1b[{number}~" for number in (2, 3, 5, 6, 15, 17, 18, 19, 20, 21, 23, 24)),
]


async def test_a01_the_bar_and_the_inspector_show_the_number_that_triggers(project, api, clock):
    configure("budget = 12000")
    async with running_app(project, clock, (160, 48)) as ui:
        conversation = ui.session.conversation
        while conversation.window.total < 12_000:
            await chat(ui.session, api, 1)
        figure = f"{short_count(conversation.window.total)} of 12k"
        await ui.sees(figure)
        await ui.sees("at the next request")
        await ui.press("ctrl+o")
        await ui.sees("by size")
        assert short_count(conversation.window.total) in ui.text
        await ui.press("escape")
        assert conversation.window.compactions == 0
        await ui.send("one more")
        assert conversation.window.compactions == 1


async def test_a26_text_from_an_ime_arrives_whole_and_unsent(project, api, clock):
    async with running_app(project, clock) as ui:
        for committed in ("你好", "，世界"):
            for event in XTermParser().feed(committed):
                ui.app.post_message(event)
        await until(lambda: ui.prompt.text == "你好，世界")
        assert api.requests == []
        await ui.send("")
    assert last_text(api.last) == "你好，世界"


def test_a26_every_action_has_a_key_without_the_kitty_protocol():
    sendable = {"escape"} | {
        name for sent in LEGACY_INPUT for event in XTermParser().feed(sent) for name in event.aliases
    }
    keys = defaultdict(set, {command.name: {command.key} for command in COMMANDS.values() if command.key})
    for found in pkgutil.walk_packages(sessiontui.ui.__path__, "sessiontui.ui."):
        for owner in vars(importlib.import_module(found.name)).values():
            if isinstance(owner, type) and owner.__module__ == found.name:
                for binding in Binding.make_bindings(vars(owner).get("BINDINGS", [])):
                    keys[owner.__name__, binding.action].add(binding.key)
    assert len(keys) > 30
    assert {action: bound for action, bound in keys.items() if not bound & sendable} == {}


async def test_a27_hostile_tool_output_is_shown_as_text(project, api, clock):
    printed = b"[/b] Vec<T> \x1b]52;c;AAAA\x07 \0 \xff \xed\xa0\x80 <|endoftext|>\n" + b" " * 1_000_000 + b"x"
    (project / "odd").write_bytes(printed)
    api.script(Reply(tool_use("bash", command="cat odd")), "A lone \ud800 in the reply.")
    async with running_app(project, clock, (160, 48), allow=["bash"]) as ui:
        await ui.send("go")
        await ui.sees("A lone \ufffd in the reply.")
        await ui.press("ctrl+o", "slash", *"endoftext", "enter")
        await ui.sees("[/b] Vec<T> \ufffd]52;c;AAAA\ufffd \ufffd \ufffd \ufffd\ufffd\ufffd <|endoftext|>")
        assert not re.search("[\0\x07\x1b\ud800]", ui.text)
    assert "<|endoftext|>" in blocks(api.last, "tool_result")[0]["content"]
