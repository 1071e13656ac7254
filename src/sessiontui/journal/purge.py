"""The only code that deletes from the journal. It leaves no copy in the index, the WAL or free pages."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from sessiontui.errors import UserError
from sessiontui.journal import search
from sessiontui.journal.events import HANDOFF_TOPIC, INSTRUCTIONS_TOPIC
from sessiontui.journal.rewriting import rewritten
from sessiontui.journal.store import Store

FORGOTTEN = "[forgotten]"
_OWN_TABLES = ("events", "passages", "outputs", "proposals")
_TEXT_COLUMNS = (
    ("sessions", "title"),
    ("passages", "body"),
    ("outputs", "body"),
    ("proposals", "text"),
    ("proposals", "source"),
)


@dataclass
class Purge:
    """Planned first, so that the user can see it and its sessions can be locked."""

    deleted: set[str] = field(default_factory=set)
    changed: dict[tuple[str, int], str] = field(default_factory=dict)  # new data, by session and event
    cells: list[tuple[str, str, int, str]] = field(default_factory=list)  # table, column, row, new text

    disarms: bool = False  # a permission rule names the text
    blanks_summaries: bool = False

    @property
    def sessions(self) -> set[str]:
        return self.deleted | {session for session, _ in self.changed}


def plan_text(store: Store, text: str) -> Purge:
    """In every project, in any letter case."""
    pattern, purge = re.compile(re.escape(text), re.I), Purge()
    with store.connection() as db:
        for session, seq, event in _events(db, "1"):
            if (new := rewritten(event, lambda old: pattern.sub(FORGOTTEN, old))) != event:
                purge.disarms |= _disarm(new)
                purge.changed[session, seq] = _encode(new)
        for table, column in _TEXT_COLUMNS:
            rows = db.execute(f"SELECT rowid, {column} FROM {table}")
            purge.cells += [
                (table, column, row, pattern.sub(FORGOTTEN, old)) for row, old in rows if pattern.search(old)
            ]
        rows = db.execute("SELECT id, body, session || source FROM passages ORDER BY id")
        for (row, one, source), (next_row, other, next_source) in pairwise(rows):
            if source == next_source and pattern.search(one[1 - len(text) :] + other[: len(text) - 1]):
                joined = pattern.sub(FORGOTTEN, one + other)  # the text lay across two passages
                purge.cells += [("passages", "body", row, joined), ("passages", "body", next_row, "")]
    return purge


def plan_sessions(store: Store, ids: set[str], *, with_derived: bool) -> Purge:
    """Derived are its forks, the summaries that later sessions of its task began from, and what they recalled of it."""
    purge = Purge(set(ids))
    if not with_derived:
        return purge
    with store.connection() as db:
        rows = db.execute("SELECT id, parent, task, rowid FROM sessions ORDER BY rowid").fetchall()
        for session, parent, _, _ in rows:
            if parent in purge.deleted:
                purge.deleted.add(session)
        first_of_task = {task: row for session, _, task, row in reversed(rows) if session in purge.deleted}
        later = {session for session, _, task, row in rows if row > first_of_task.get(task, row)}
        for session, seq, event in _events(db, "kind IN ('Noted', 'ToolFinished')"):
            is_seed = event.get("topic") in (HANDOFF_TOPIC, INSTRUCTIONS_TOPIC)
            if session in purge.deleted:
                continue
            if is_seed and (session in later or event.get("source") in purge.deleted):
                purge.blanks_summaries = True
                purge.changed[session, seq] = _encode(event | {"text": FORGOTTEN, "label": FORGOTTEN})
                purge.cells += [("sessions", "title", row, FORGOTTEN) for name, _, _, row in rows if name == session]
            elif _recalls(event, purge.deleted):
                purge.changed[session, seq] = _encode(event | {"content": FORGOTTEN})
    return purge


def carry_out(store: Store, purge: Purge, now: float) -> None:
    with store.connection() as db:
        with db:
            for (session, seq), data in purge.changed.items():
                db.execute("UPDATE events SET data = ? WHERE session = ? AND seq = ?", (data, session, seq))
            for table, column, row, text in purge.cells:
                db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE rowid = ?", (text, row))
            for session in purge.sessions - purge.deleted:
                _drop_thinking(db, session, now)
            for session in purge.deleted:
                db.execute("DELETE FROM sessions WHERE id = ?", (session,))
                for table in _OWN_TABLES:
                    db.execute(f"DELETE FROM {table} WHERE session = ?", (session,))
            search.rebuild(db)
        db.execute("VACUUM")
        is_blocked, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_blocked:
        raise UserError("Deleted, but another sessiontui is reading the journal, so old bytes remain until it closes.")


def _drop_thinking(db: sqlite3.Connection, session: str, now: float) -> None:
    """It may restate the text, and its signature, which the change has voided, holds it in sealed form."""
    for _, seq, event in list(_events(db, "kind = 'Replied' AND session = ?", session)):
        blank = {"type": "thinking", "thinking": "", "signature": ""}
        event["blocks"] = [blank if "thinking" in block["type"] else block for block in event["blocks"]]
        db.execute("UPDATE events SET data = ? WHERE session = ? AND seq = ?", (_encode(event), session, seq))
    db.execute(
        "INSERT INTO events SELECT session, max(seq) + 1, ?, 'ThinkingDropped', ? FROM events WHERE session = ?",
        (now, _encode({"event": "ThinkingDropped"}), session),
    )
    db.execute("DELETE FROM passages WHERE session = ? AND kind = 'thinking'", (session,))


def _disarm(event: dict[str, Any]) -> bool:
    """A rule that has lost its pattern stops nothing, so its pin must not show as enforced."""
    pins = event["pins"] if event["event"] == "PinsSet" else []
    disarmed = [pin for pin in pins if FORGOTTEN in pin.get("guard", "")]
    for pin in disarmed:
        del pin["guard"]
    return bool(disarmed)


def _recalls(event: dict[str, Any], sessions: set[str]) -> bool:
    content = str(event.get("content", ""))
    return search.RECALLED in content[:50] and any(session in content for session in sessions)


def _events(db: sqlite3.Connection, condition: str, *values: str) -> Iterator[tuple[str, int, dict[str, Any]]]:
    for session, seq, data in db.execute(f"SELECT session, seq, data FROM events WHERE {condition}", values):
        yield session, seq, json.loads(data)


_encode: Callable[[object], str] = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
