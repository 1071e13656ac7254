"""What code can vouch for in a handoff, and how that has changed since it was written."""

import os
import re
from contextlib import suppress

from sessiontui.compaction.facts import (
    CHANGING_TOOLS,
    NEVER_RAN,
    UNCERTAIN,
    UNSURE,
    command_line,
    without_omission_note,
)
from sessiontui.handoff.document import FILES_CHANGED, Handoff, listed_under
from sessiontui.journal.events import ToolFinished
from sessiontui.text import one_line, plural
from sessiontui.window.items import Item, subject
from sessiontui.workspace import git
from sessiontui.workspace.project import Project

TEST_COMMAND = re.compile(
    r"\b(?:pytest|tox|nox|unittest|jest|vitest|rspec|phpunit|ctest|mypy|tsc)\b|\.ci/run"
    r"|\b(?:make|npm|pnpm|yarn|bun|cargo|go|mvn|gradlew?|dotnet|mix|swift|just)(?: run)? (?:test|check|lint)"
)
_MOST_TESTS = 5
_MOST_NAMED = 12
_MOST_CHECKED = 40
NAMED_PATH = re.compile(r"`([\w.-]+(?:/[\w.-]+)+\.\w+)`")


def test_runs(history: list[Item], project: Project) -> dict[str, str]:
    """The last run of each test command, marked stale if a file has changed since."""
    runs: dict[str, tuple[Item, ToolFinished]] = {}
    last_change = -1
    for item in history:
        if item.call and isinstance(item.event, ToolFinished) and item.event.outcome not in NEVER_RAN:
            tool, command = item.call.block["name"].lower(), subject(item.call.block)
            if tool == "bash" and TEST_COMMAND.search(command):
                runs.pop(command, None)
                runs[command] = item, item.event
            elif item.event.changed or (tool in CHANGING_TOOLS and item.event.outcome != "error"):
                last_change = item.position
    modified = _last_modified(project, history[0].at) if runs else 0
    lines = {}
    for command, (item, result) in list(runs.items())[-_MOST_TESTS:]:
        lines[command] = command_line(command, result)
        if item.position < last_change or item.at < modified:
            lines[command] += " (stale: files have changed since)"
    return lines


def unknown_outcomes(history: list[Item]) -> list[str]:
    return [
        f"`{item.label}` was cut short. Check its effect before running it again."
        for item in history
        if isinstance(item.event, ToolFinished) and item.event.outcome in UNCERTAIN
    ]


def git_state(project: Project) -> list[str]:
    branch, commit = git.branch(project.root), git.commit(project.root)
    if not branch and not commit:
        return []
    lines = [f"Branch `{branch or 'none'}`, " + (f"commit `{commit}`" if commit else "no commits yet")]
    if paths := git.uncommitted(project.root):
        lines.append(f"Not committed, so a teammate lacks it: {_some(paths)}")
    if unpushed := git.unpushed(project.root):
        lines.append(f"Not pushed, so a teammate lacks it: {plural(unpushed, 'commit')}")
    return lines


def drift(handoff: Handoff, project: Project) -> list[str]:
    """Where git and the files no longer match the handoff."""
    lines = []
    was_on, is_on = handoff.fact("branch"), git.branch(project.root)
    if was_on and was_on != is_on:
        lines.append(f"It was written on branch {was_on}; this is {is_on or 'no branch'}.")
    if re.fullmatch(r"[0-9a-f]{4,64}", commit := handoff.fact("commit")):
        counts = git.git(project.root, "rev-list", "--left-right", "--count", f"{commit}...HEAD").split()
        if not counts or int(counts[0]):
            lines.append(f"Its commit {commit} is not in this branch's history.")
        if counts and int(counts[1]):
            subjects = git.git(project.root, "log", "-3", "--format=%s", f"{commit}..HEAD").splitlines()
            lines.append(f"{plural(int(counts[1]), 'new commit')} since: {'; '.join(map(one_line, subjects))}")
    listed = [path.removesuffix(UNSURE) for path in listed_under(handoff.body, FILES_CHANGED)]
    if gone := missing_paths(project, handoff.body, without_omission_note(listed)):
        lines.append(f"Paths that are gone: {_some(gone)}")
    return lines


def missing_paths(project: Project, text: str, listed: list[str]) -> list[str]:
    """Of those listed, and those that the text names in backticks."""
    named = [path for path in NAMED_PATH.findall(text) if not path.startswith(".sessiontui/")]
    absent = [path for path in dict.fromkeys(listed + named) if not os.path.lexists(project.root / path)]
    return [path for path in absent[:_MOST_CHECKED] if path in listed or _was_tracked(project, path)]


def _was_tracked(project: Project, path: str) -> bool:
    """A path that never existed, such as one that is still to be written, is not gone."""
    return bool(git.git(project.root, "log", "-1", "--format=%h", "--", f":(literal){path}"))


def _last_modified(project: Project, since: float) -> float:
    """Catches what a command or an editor changed."""
    latest = 0.0
    committed = git.git(project.root, "log", f"--since=@{since:.0f}", "--name-only", "--format=", "--", ":!.sessiontui")
    for path in {*git.uncommitted(project.root), *filter(None, committed.splitlines())}:
        with suppress(OSError):
            latest = max(latest, os.path.getmtime(project.root / path))
    return latest


def _some(names: list[str]) -> str:
    named = ", ".join(names[:_MOST_NAMED])
    return f"{named} and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else named
