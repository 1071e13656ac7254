"""`sessiontui forget`, and the retention setting."""

from contextlib import ExitStack
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.handoff.library import summaries
from sessiontui.journal.lock import lock_session
from sessiontui.journal.purge import Purge, carry_out, plan_sessions, plan_text
from sessiontui.journal.store import Store
from sessiontui.memory.items import preferences_path
from sessiontui.text import plural
from sessiontui.workspace.git import git
from sessiontui.workspace.project import Project

_SHORTEST_TEXT = 4


def plan(store: Store, session: str, text: str | None) -> Purge:
    """For the text if there is one, else for the session."""
    if text is None:
        return plan_sessions(store, {store.find(session).id}, with_derived=True)
    if len(text.strip()) < _SHORTEST_TEXT:
        raise UserError(f"The text needs at least {_SHORTEST_TEXT} characters.")
    return plan_text(store, text)


def describe(purge: Purge) -> str:
    others = purge.sessions - purge.deleted
    parts = (
        purge.deleted and f"deletes {plural(len(purge.deleted), 'session')} ({', '.join(sorted(purge.deleted))})",
        others and f"changes {plural(len(others), 'session')}, dropping their thinking",
        purge.blanks_summaries and "blanks the summary that later sessions began from (/from loads its file again)",
        purge.disarms and "removes the ask or deny rules that name the text, leaving their pins advisory",
        purge.cells and not purge.sessions and "changes stored output or proposals",
    )
    return "; it ".join(part for part in parts if isinstance(part, str) and part)


def forget(store: Store, purge: Purge, now: float) -> None:
    with ExitStack() as locks:
        for session in purge.sessions:
            locks.callback(lock_session(session).release)
        carry_out(store, purge, now)


def apply_retention(store: Store, days: int, now: float) -> None:
    """Sessions unused for that long go. One that is open waits for a later start."""
    with ExitStack() as locks:
        old = set()
        for session in store.unused_since(now - days * 86400):
            try:
                locks.callback(lock_session(session).release)
            except UserError:
                continue
            old.add(session)
        if old:
            carry_out(store, plan_sessions(store, old, with_derived=False), now)


def files_holding(project: Project, text: str) -> list[Path]:
    """They are the user's, so they are listed and never changed."""
    listed = git(project.root, "grep", "--no-index", "-ilzF", "-e", text, "--", ".") if not project.is_too_broad else ""
    own = [*project.root.glob(".sessiontui/**/*.md"), preferences_path()]
    holding = [
        path for path in own if path.is_file() and text.casefold() in path.read_text("utf-8", "replace").casefold()
    ]
    return sorted({*holding, *(project.root / name for name in listed.split("\0") if name)})


def files_from(project: Project, sessions: set[str]) -> list[Path]:
    """Their handoffs, and the later ones of the same tasks, which copy from them."""
    saved = summaries(project)
    own = [summary for summary in saved if summary.handoff.fact("session") in sessions]
    since = {summary.handoff.fact("task"): summary.written for summary in own}
    return [s.path for s in saved if s in own or s.written >= since.get(s.handoff.fact("task"), float("inf"))]
