import sqlite3
from pathlib import Path

import msgspec
import pytest

from sessiontui.agent.frontend import ReturnedText
from sessiontui.commands.table import dispatch
from sessiontui.compaction.facts import Facts
from sessiontui.config import data_dir
from sessiontui.errors import UserError
from sessiontui.journal.events import Entry, FileChanged
from sessiontui.journal.state import TaskState
from sessiontui.tools.file_changes import taken_back
from sessiontui.window.request import build_request
from sessiontui.window.window import Window
from tests.support import blocks, last_text, sent_text


def sample(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [msgspec.json.decode(line, type=Entry) for line in lines]


def test_the_events_that_0_2_added_open_whole():
    """This sample must never be regenerated either."""
    entries = sample("format-1-subagents.jsonl")
    events, window = [entry.event for entry in entries], Window(entries)
    assert [(run.specialist, run.ending) for run in TaskState.of(events).subagents] == [("fixer", "done")]
    assert taken_back("one\n2\n", [event for event in events if isinstance(event, FileChanged)]) == "one\ntwo\n"
    assert list(Facts.of(window.history).commands) == ["`true`: exit 0"]
    assert {"document", "web_fetch_tool_result"} <= {block["type"] for block in blocks(build_request(window, None))}


def test_format_1_opens_whole():
    """The sample was written by the first release. It must never be regenerated."""
    entries = sample("format-1.jsonl")
    assert len({type(entry.event) for entry in entries}) == 20
    text = sent_text(build_request(Window(entries), None))
    assert all(part in text for part in ("Keep this pin", "first question", "The summary."))
    assert "wrong turn" not in text


async def test_the_journal_is_private(session):
    await dispatch(session, "hi")
    assert {path.stat().st_mode & 0o777 for path in data_dir().glob("journal*")} == {0o600}


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "newer sessiontui"),
        ("""UPDATE events SET data = '{"event": "Said"}' WHERE kind = 'Said'""", "missing required field `text`"),
    ],
)
async def test_newer_or_incomplete_state_is_refused_by_name(start, statement, cause):
    await dispatch(await start(), "hi")
    with sqlite3.connect(data_dir() / "journal.sqlite") as db:
        db.execute(statement)
    with pytest.raises(UserError, match=cause):
        await start(latest=True)


async def test_a_damaged_database_is_named_and_left_alone(start):
    data_dir().mkdir(parents=True)
    (data_dir() / "journal.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match=r"journal\.sqlite: file is not a database"):
        await start()
    assert (data_dir() / "journal.sqlite").read_bytes() == b"not a database" * 100


async def test_a_full_disk_loses_no_text_and_the_session_goes_on(session, api, user):
    await dispatch(session, "hi")
    db, long = session.services.store._db, "word " * 20_000
    db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(UserError, match="disk is full"):
        await dispatch(session, long)
    assert user.seen(ReturnedText) == [ReturnedText(long)]
    api.script(long)
    with pytest.raises(UserError, match="disk is full"):
        await dispatch(session, "short")
    db.execute("PRAGMA max_page_count = 1000000")
    await dispatch(session, "again")
    assert last_text(api.last) == "again"
