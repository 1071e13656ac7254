"""The browser of saved summaries. It follows their folder as files change."""

import asyncio
import difflib
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from sessiontui.errors import UserError
from sessiontui.handoff import library
from sessiontui.handoff.library import Summary
from sessiontui.text import plural
from sessiontui.ui.entries import Diff, Plain, Prose, chunks
from sessiontui.ui.external_editor import open_in_editor
from sessiontui.ui.keys import way_to
from sessiontui.ui.palette import MUTED
from sessiontui.ui.screens.picker import Listing, PickerPage
from sessiontui.ui.screens.viewer import ViewerPage
from sessiontui.ui.widgets.line_view import Entry
from sessiontui.workspace.project import Project

_KEYS = "^t task's chain · F2 compare · ^g edit · ^r delete · F3 all projects"


class SummariesPage(PickerPage[Summary]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+t", "chain", priority=True),
        Binding("f2", "compare", priority=True),
        Binding("ctrl+g", "edit", priority=True),
        Binding("ctrl+r", "delete", priority=True),
        Binding("f3", "switch_scope", priority=True),
    ]

    def __init__(self, project: Project, all_projects: Callable[[], list[Project]], query: str) -> None:
        self._project, self._all_projects = project, all_projects
        self._shows_all = False
        self._saved = library.summaries(project)
        self._compared: Summary | None = None
        self._stop_watching = asyncio.Event()
        super().__init__(
            Listing(
                "Summaries",
                lambda query: library.search(self._saved, query),
                self._row,
                self._preview,
                f"No summaries yet. {way_to('handoff')} writes one at the end of a task.",
                {"enter": "continue from it", "ctrl+o": "its session"},
                query,
                "Search; or branch:main, status:open, after:2027-01",
                _KEYS,
            )
        )

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    def on_unmount(self) -> None:
        self._stop_watching.set()

    def action_chain(self) -> None:
        if summary := self.rows.current:
            task = summary.handoff.fact("task")
            self.query_one(Input).value = f"task:{task}" if task else summary.path.name

    def action_compare(self) -> None:
        summary, other = self.rows.current, self._compared
        self._compared = None if other else summary
        if summary and other and summary != other:
            newer, older = library.newest_first([summary, other])
            lines = difflib.unified_diff(older.handoff.body.split("\n"), newer.handoff.body.split("\n"), lineterm="")
            text = "\n".join(list(lines)[2:]) or "They say the same."
            self.app.push_screen(ViewerPage(f"{older.path.name} → {newer.path.name}", chunks(text, Diff)))
        elif summary:
            self.notify("Move to another summary, and press F2 again.")

    def action_edit(self) -> None:
        if summary := self.rows.current:
            self._attempt(lambda: open_in_editor(self.app, summary.path))

    def action_delete(self) -> None:
        if (summary := self.rows.current) and self.is_meant(summary, f"^r again deletes {summary.path.name} for good."):
            self._attempt(summary.path.unlink)

    def action_switch_scope(self) -> None:
        self._shows_all = not self._shows_all
        self.heading.show("Summaries of all projects" if self._shows_all else "Summaries")
        self._attempt(lambda: None)

    def _attempt(self, change: Callable[[], None]) -> None:
        """Make a change, and read the files again."""
        try:
            change()
            projects = self._all_projects() if self._shows_all else [self._project]
            self._saved = library.newest_first([found for project in projects for found in library.summaries(project)])
        except (UserError, OSError) as error:
            self.notify(str(error), severity="error")
        current = self.rows.current
        self.search_again()
        paths = [summary.path for summary in self.rows.values]
        self.rows.action_move(paths.index(current.path) if current and current.path in paths else 0)

    async def _follow(self) -> None:
        await asyncio.to_thread(lambda: [summary.searched_text for summary in self._saved])  # before the first key
        from watchfiles import awatch

        folder = self._project.own_path("handoffs")
        while not self._stop_watching.is_set():
            # A pull may create or replace the folder, so those above it are watched too.
            watched = _existing(folder)
            watch = awatch(*watched, watch_filter=_is_ours, recursive=False, stop_event=self._stop_watching)
            async with aclosing(watch):
                async for _ in watch:
                    self._attempt(lambda: None)
                    if _existing(folder) != watched:
                        break

    def _row(self, summary: Summary) -> tuple[str, str]:
        return f"{summary.day} {summary.path.parents[2].name}" if self._shows_all else summary.day, summary.title

    def _preview(self, summary: Summary) -> list[Entry]:
        chain = library.chain(self._saved, summary)
        place = f"{len(chain) - chain.index(summary)} of {plural(len(chain), 'handoff')}" if len(chain) > 1 else ""
        facts = (summary.path.name, summary.handoff.fact("branch"), summary.handoff.fact("status"), place)
        return [
            Plain(" · ".join(filter(None, facts)), MUTED),
            Prose(summary.problem or summary.handoff.body, is_spaced=True),
        ]


def _is_ours(_: object, changed: str) -> bool:
    return ".sessiontui" in Path(changed).parts


def _existing(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_ino for path in (folder, *folder.parents[:2]) if path.is_dir()}
