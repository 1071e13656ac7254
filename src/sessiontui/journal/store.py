"""The SQLite file that holds every session's events, as one project sees it."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sessiontui.errors import UserError
from sessiontui.journal import search
from sessiontui.journal.events import AnyEvent, Billed, Entry, Mode, Said
from sessiontui.text import one_line
from sessiontui.workspace.project import Project

VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS projects (key TEXT PRIMARY KEY, root BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, project TEXT NOT NULL, task TEXT NOT NULL, title TEXT NOT NULL, updated REAL NOT NULL,
    parent TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS proposals (
    project TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL, source TEXT NOT NULL, session TEXT NOT NULL,
    at REAL NOT NULL, UNIQUE (project, text));
CREATE TABLE IF NOT EXISTS events (
    session TEXT NOT NULL, seq INTEGER NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL, data TEXT NOT NULL,
    UNIQUE (session, seq));
CREATE INDEX IF NOT EXISTS bills ON events (at) WHERE kind = 'Billed';
CREATE INDEX IF NOT EXISTS prompts ON events (at) WHERE kind = 'Said';
CREATE TABLE IF NOT EXISTS outputs (
    project TEXT NOT NULL, name TEXT NOT NULL, session TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (project, name));
{search.SCHEMA}
PRAGMA user_version = {VERSION};
COMMIT;
"""
OUTPUT_PREFIX = "output:"
_decoder: msgspec.json.Decoder[AnyEvent] = msgspec.json.Decoder(AnyEvent)


@dataclass(frozen=True)
class SessionInfo:
    id: str
    task: str  # shared by a chain of handoffs; empty for a subagent
    title: str = ""
    updated: float = 0
    parent: str = ""  # the session that it is a fork or a subagent of


def new_id() -> str:
    return os.urandom(5).hex()


class Proposal(NamedTuple):
    """Something to remember, waiting for the user's yes."""

    kind: str
    text: str
    source: str
    session: str
    at: float


class Store:
    def __init__(self, folder: Path, project: Project) -> None:
        self.path = folder / "journal.sqlite"
        self.project, self._root = project.key, project.root
        with self._explaining_failure():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.touch(mode=0o600)  # SQLite gives its WAL files the same mode
            # A front end may open the store in a thread and then use it from its event loop.
            self._db = sqlite3.connect(self.path, timeout=10, check_same_thread=False)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise UserError(f"{self.path} comes from a newer sessiontui (format {version}). Upgrade.")
            if version == 0:
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(_SCHEMA)
            self._db.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        self._db.close()

    def append(self, session: SessionInfo, entries: Sequence[Entry], *, copied: bool = False) -> None:
        """Store all of the entries or none. A fork's `copied` entries are searchable already."""
        title = next((one_line(e.event.text) for e in entries if isinstance(e.event, Said)), "")
        rows = [
            (session.id, e.seq, e.at, type(e.event).__name__, msgspec.json.encode(e.event).decode()) for e in entries
        ]
        with self._explaining_failure(), self._db:
            self._db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)
            self._db.execute(
                "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
                " SET updated = excluded.updated, title = CASE title WHEN '' THEN excluded.title ELSE title END",
                (session.id, self.project, session.task, session.title or title, entries[-1].at, session.parent),
            )
            self._db.execute("INSERT OR IGNORE INTO projects VALUES (?, ?)", (self.project, os.fsencode(self._root)))
            for entry in () if copied else entries:
                search.index_entry(self._db, self.project, session.id, entry)

    def entries(self, session_id: str, last: int = -1, kinds: tuple[type, ...] = ()) -> list[Entry]:
        """In order: all of them, or the `last` so many, or those of some kinds."""
        only = f"AND kind IN ({', '.join('?' * len(kinds))})" if kinds else ""
        query = f"SELECT seq, at, data FROM events WHERE session = ? {only} ORDER BY seq DESC LIMIT ?"
        rows = self._query(query, session_id, *(kind.__name__ for kind in kinds), last)
        return [Entry(seq, at, self._decode(data)) for seq, at, data in reversed(rows)]

    def sessions_of_task(self, task: str) -> list[str]:
        """In the order in which they began."""
        query = "SELECT id FROM sessions WHERE project = ? AND task = ? ORDER BY rowid"
        return [session for (session,) in self._query(query, self.project, task)]

    def sessions(self, *, with_subagents: bool = False) -> list[SessionInfo]:
        """This project's sessions, latest first."""
        rows = self._query(
            "SELECT id, task, title, updated FROM sessions WHERE project = ? AND (? OR task != '')"
            " ORDER BY updated DESC, rowid DESC",
            self.project,
            with_subagents,
        )
        return [SessionInfo(*row) for row in rows]

    def sessions_in_mode(self, mode: Mode) -> list[SessionInfo]:
        rows = self._query(
            "SELECT id FROM sessions CROSS JOIN events ON id = session"
            " WHERE project = ? AND seq <= 2 AND json_extract(data, '$.mode') = ?",
            self.project,
            mode,
        )
        return [info for info in self.sessions() if (info.id,) in rows]

    def find(self, id_prefix: str) -> SessionInfo:
        found = [info for info in self.sessions(with_subagents=True) if info.id.startswith(id_prefix.lower())]
        if len(found) != 1:
            raise UserError(f"{'More than one' if found else 'No'} session of this project matches {id_prefix!r}.")
        return found[0]

    def recent_prompts(self, limit: int = 200) -> list[str]:
        """What the user last typed in this project, oldest first."""
        rows = self._query(
            "SELECT json_extract(data, '$.text') FROM events CROSS JOIN sessions ON id = session"
            " WHERE kind = 'Said' AND project = ? ORDER BY at DESC LIMIT ?",
            self.project,
            limit,
        )
        return list(dict.fromkeys(text for (text,) in rows))[::-1]

    def bills(self, since: float, *, all_projects: bool) -> list[Billed]:
        """Each request once, although a fork's journal repeats its parent's."""
        rows = self._query(
            "SELECT DISTINCT data FROM events CROSS JOIN sessions ON id = session"
            " WHERE kind = 'Billed' AND at >= ? AND (? OR project = ?)",
            since,
            all_projects,
            self.project,
        )
        return [event for (data,) in rows if isinstance(event := self._decode(data), Billed)]

    def keep_output(self, session_id: str, text: str, at: float) -> str:
        """Store text that is too big for the window. Returns the name under which `read` pages it.

        Each session has its own copy, so that deleting one leaves the others whole.
        """
        name = OUTPUT_PREFIX + hashlib.sha256(f"{session_id}{text}".encode()).hexdigest()[:10]
        with self._explaining_failure(), self._db:
            row = (self.project, name, session_id, text)
            if self._db.execute("INSERT OR IGNORE INTO outputs VALUES (?, ?, ?, ?)", row).rowcount:
                search.index_text(self._db, self.project, session_id, name, "output", at, text)
        return name

    def output(self, name: str) -> str:
        rows = self._query("SELECT body FROM outputs WHERE project = ? AND name = ?", self.project, name)
        if not rows:
            raise UserError(f"There is no stored {name}.")
        return str(rows[0][0])

    def projects(self) -> list[Project]:
        """This one, and every other that has had a session."""
        roots = [self._root, *(Path(os.fsdecode(root)) for (root,) in self._query("SELECT root FROM projects"))]
        return list(map(Project, dict.fromkeys(roots)))

    def unused_since(self, moment: float) -> list[str]:
        """In every project. A session is in use while a fork is, which reads its stored output."""
        rows = self._query(
            "WITH RECURSIVE used (id) AS (SELECT id FROM sessions WHERE updated >= ?"
            " UNION SELECT parent FROM sessions JOIN used USING (id)) SELECT id FROM sessions WHERE id NOT IN used",
            moment,
        )
        return [session for (session,) in rows]

    def proposals(self) -> list[Proposal]:
        query = "SELECT kind, text, source, session, at FROM proposals WHERE project = ? ORDER BY rowid"
        return [Proposal(*row) for row in self._query(query, self.project)]

    def propose(self, proposal: Proposal) -> None:
        with self.connection() as db, db:
            db.execute("INSERT OR IGNORE INTO proposals VALUES (?, ?, ?, ?, ?, ?)", (self.project, *proposal))

    def withdraw(self, proposal: Proposal) -> None:
        with self.connection() as db, db:
            db.execute("DELETE FROM proposals WHERE project = ? AND text = ?", (self.project, proposal.text))

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with self._explaining_failure():
            yield self._db

    def search(self, query: str) -> list[search.Hit]:
        with self._explaining_failure():
            return search.find(self._db, self.project, query)

    def _decode(self, data: str) -> AnyEvent:
        try:
            return _decoder.decode(data)
        except msgspec.DecodeError as error:
            raise UserError(f"{self.path} holds an event that is damaged or too new: {error}.") from None

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._explaining_failure():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise UserError(f"Cannot use the journal {self.path}: {error}.") from None
