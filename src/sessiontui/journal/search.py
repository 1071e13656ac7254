"""Full-text search over all that a project's sessions have held."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from sessiontui.journal.blocks import block_text
from sessiontui.journal.events import Attached, Edited, Entry, Replied, Said, ToolFinished
from sessiontui.text import CYRILLIC, stem

SCHEMA = """
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, project TEXT NOT NULL, session TEXT NOT NULL, source TEXT NOT NULL, kind TEXT NOT NULL,
    at REAL NOT NULL, line INTEGER NOT NULL, body TEXT NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(
    body, project, content='', tokenize='porter unicode61 remove_diacritics 2');
"""
RECALLED = "[recalled]"  # opens the recall tool's own output, which is not indexed again
_INDEX = "INSERT INTO terms (rowid, body, project) VALUES (?, ?, ?)"
_PASSAGE = re.compile(r"[\s\S]{1,1200}(?:\n|\Z)|[\s\S]{1,1200}\s|[\s\S]{1,1200}")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_WORD = re.compile(r"[^\s\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\x7f«»“”‘’—–…、。]+")
_MAX_QUERY_WORDS = 12
_NEWEST_RANKED = 2000  # bounds the time that a very common word takes
_MAX_HITS = 200


@dataclass(frozen=True)
class Hit:
    session: str
    source: str  # an item's id, or a stored output's name
    kind: str
    at: float
    line: int
    body: str


def index_entry(db: sqlite3.Connection, project: str, session: str, entry: Entry) -> None:
    for source, kind, text in _texts(entry):
        index_text(db, project, session, source, kind, entry.at, text)


def index_text(
    db: sqlite3.Connection, project: str, session: str, source: str, kind: str, at: float, text: str
) -> None:
    line = 1
    for passage in _PASSAGE.findall(text):
        row = (project, session, source, kind, at, line, passage)
        rowid = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        db.execute(_INDEX, (rowid, _fold(passage), project))
        line += passage.count("\n")


def rebuild(db: sqlite3.Connection) -> None:
    """Deleting from an FTS5 index only marks words as gone, so it is made anew."""
    db.execute("INSERT INTO terms (terms) VALUES ('delete-all')")
    rows = db.execute("SELECT id, body, project FROM passages")
    db.executemany(_INDEX, ((rowid, _fold(body), project) for rowid, body, project in rows))


def find(db: sqlite3.Connection, project: str, query: str) -> list[Hit]:
    """Passages with all of the query's words, best first, then those with any."""
    terms = [_term(word) for word in _query_words(query)]
    hits: dict[Hit, None] = {}
    for joint in (" AND ", " OR ")[: len(terms)]:
        rows = db.execute(
            "SELECT session, source, kind, at, line, body FROM passages JOIN ("
            "  SELECT * FROM (SELECT rowid AS found, bm25(terms, 1, 0) AS score FROM terms WHERE terms MATCH ?"
            "  ORDER BY rowid DESC LIMIT ?) ORDER BY score, found DESC LIMIT ?) ON id = found"
            " ORDER BY score, found DESC",
            (f'body: ({joint.join(terms)}) AND project: "{project}"', _NEWEST_RANKED, _MAX_HITS),
        )
        hits.update(dict.fromkeys(Hit(*row) for row in rows))
        if len(hits) >= _MAX_HITS:
            break
    return list(hits)


def excerpt(body: str, query: str, length: int) -> str:
    """The stretch of a passage around its first match."""
    lowered = body.lower().replace("ё", "е")
    places = [place for word in _query_words(query) if (place := lowered.find(stem(word))) >= 0]
    start = max(0, min(places, default=0) - length // 4)
    end = start + length
    return ("…" if start else "") + body[start:end].strip() + ("…" if end < len(body) else "")


def _query_words(query: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", query[:1000]).lower())[:_MAX_QUERY_WORDS]


def _term(word: str) -> str:
    """One word as FTS5 syntax. `_WORD` admits no quote, so the word stays text."""
    exact = f'"{_fold(word)}"'  # the index stems English itself
    if len(word) < 4 or _UNSPACED.search(word):
        return exact
    # Where no stemmer applies, an ending is taken to be up to two letters.
    root = stem(word) if word.isascii() or CYRILLIC.search(word) else word[: max(4, len(word) - 2)]
    return f'({exact} OR "{root}"*)' if len(root) >= 3 else exact


def _fold(text: str) -> str:
    """Spell ё as е, and make each character of scripts without spaces a word."""
    if text.isascii():
        return text
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).replace("ё", "е").replace("Ё", "Е"))


def _texts(entry: Entry) -> Iterator[tuple[str, str, str]]:
    source = str(entry.seq)
    match event := entry.event:
        case Said():
            yield source, "user", event.text
        case Attached():
            yield source, "attachment", block_text(event.block)
        case Replied():
            for index, block in enumerate(event.blocks):
                if block.get("name") != "recall":
                    kind = "thinking" if block["type"] == "thinking" else "assistant"
                    yield f"{source}.{index}", kind, block_text(block)
        case ToolFinished():
            text = block_text({"type": "tool_result", "content": event.content})
            if not text.startswith(RECALLED):
                yield source, "tool output", text
        case Edited() if event.chapter:
            yield f"{source}.chapter", "summary", event.chapter.text
