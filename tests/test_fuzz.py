"""Seeded damage to each kind of file that the app reads. The only failure allowed is a `UserError`."""

import json
import random
from contextlib import suppress

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.config import Config, config_path
from sessiontui.errors import UserError
from sessiontui.memory.items import preferences_path
from sessiontui.session.xray import Xray
from tests.session.transcripts import line

ODD_VALUES = (None, 0, -5, 1e300, "", "x", "\ud800", [], [1], [{}], {}, {"type": "text"}, {"type": "image"}, True)
ODD_TEXT = (
    "\n",
    "## ",
    "- ",
    "<!-- until ",
    " -->",
    "+++\n",
    "```\n",
    '"',
    "\0",
    "=",
    "9999-99-99",
    "[",
    "(",
    "`a/b.c`",
)
CALL = {"type": "tool_use", "id": "a", "name": "Read", "input": {"file_path": "x"}}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "out"}]}
FILES = {
    "handoffs/a.md": '+++\nformat = 1\ncreated = 2027-01-01\ncommit = "abcd"\n+++\n'
    "# T\n## Goal\nG\n## Files changed\n- a",
    "memory.md": "## Pins\n- P <!-- ask bash(x) --> <!-- until 2030-01-01 -->\n"
    "## Facts\n- F <!-- review 2020-01-01 -->\n",
    "preferences": "- One <!-- until 2030-01-01 -->\n- Two\n  lines\n",
    "config": 'budget = 80000\n[permissions]\ndeny = ["bash(git push)"]\n[prices.m]\ninput = 1\noutput = 2\n',
}


def damaged_value(value, chance):
    if chance.random() < 0.03:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {name: damaged_value(part, chance) for name, part in value.items() if chance.random() > 0.02}
    return [damaged_value(part, chance) for part in value] if isinstance(value, list) else value


def damaged_text(text, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(ODD_TEXT) + text[at + chance.randint(0, 4) :]
    return text


def test_transcripts_and_request_bodies(tmp_path):
    turns = [("user", "hi"), ("assistant", [CALL]), ("user", [RESULT]), ("assistant", [{"type": "text", "text": "ok"}])]
    records = [json.loads(line(number, *turn)) for number, turn in enumerate(turns * 2, 1)]
    records[4] |= {"type": "attachment", "attachment": {"type": "task_reminder", "content": [{"subject": "s"}]}}
    body = {"model": "claude-opus-5-6", "system": [{"type": "text", "text": "s"}], "tools": [{"name": "t"}]}
    body["messages"] = [{"role": role, "content": content} for role, content in turns]
    chance, path, read = random.Random(0), tmp_path / "file", 0
    for number in range(1500):
        parts = records if number % 2 else [body]
        path.write_text("\n".join(json.dumps(damaged_value(part, chance)) for part in parts))
        with suppress(UserError):
            report = Xray(path, Config()).report()
            assert sum(report.as_json()["categories"].values()) == report.window.total
            read += bool(str(report))
    assert read > 750


@pytest.mark.parametrize("name", FILES)
async def test_files_that_people_edit(session, project, name):
    path = {"config": config_path(), "preferences": preferences_path()}.get(name, project / ".sessiontui" / name)
    path.parent.mkdir(parents=True, exist_ok=True)
    chance, done = random.Random(0), 0
    for _ in range(40):
        path.write_text(damaged_text(FILES[name], chance))
        for command in ("/summaries", "/from", "/pins accept 1", "/memory accept 1", "/memory", "hi", "/permissions"):
            with suppress(UserError):
                await dispatch(session, command)
                done += 1
    assert done > 80
