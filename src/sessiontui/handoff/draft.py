"""Drafting a handoff: the model writes the prose, and code adds the facts."""

import re

from sessiontui.compaction.chapters import HONESTY, words_for
from sessiontui.compaction.facts import Facts, as_markdown
from sessiontui.compaction.words import carry_words
from sessiontui.handoff.document import PINS, USER_WORDS, listed_under
from sessiontui.journal.events import Pin
from sessiontui.text import one_line
from sessiontui.window.budget import Budget
from sessiontui.window.window import Window
from sessiontui.workspace import git
from sessiontui.workspace.project import Project

TOPIC = "handoff"
INSTRUCTIONS_TOPIC = "instructions"  # a later list of the user's words than the handoff's own
_MOST_UNCOMMITTED = 30


def handoff_instruction(budget: Budget, next_goal: str) -> str:
    return (
        "Pause the work and call no tool. Write a handoff from which a fresh session, knowing nothing else, "
        f"can go on, in at most {words_for(budget.summary * 2 // 3)} words. Start with a short title as a # heading. "
        "Then use these ## headings where they apply: Goal, Result, State, Decisions (with reasons), Dead ends, "
        f"Verified, Not verified, Next step, Open questions. {HONESTY}"
        + (f"\nThe next session's goal is: {next_goal}" if next_goal else "")
    )


def draft_body(window: Window, budget: Budget, project: Project, pins: list[Pin], prose: str, next_goal: str) -> str:
    typed = [item.text for item in window.history if item.origin == "typed"]
    if not re.match(r"# +\S", prose):
        prose = f"# {one_line(next(iter(typed), next_goal or 'Handoff'), 60)}\n\n{prose}".strip()
    found = Facts.of(window.history)
    found.changed = {path: path for path in _inherited(window, "Files changed") if path[:1] != "("} | found.changed
    facts = found.sections(budget.carried_facts // 5, window.estimator)
    sections = {
        "Next goal": [next_goal] if next_goal else [],
        USER_WORDS: user_instructions(window, budget),
        PINS: [pin.text for pin in pins],
        **facts,
        "Git": _git_lines(project),
    }
    return f"{prose}\n\n{as_markdown(sections)}".strip() + "\n"


def user_instructions(window: Window, budget: Budget) -> list[str]:
    """Those that the previous handoff carried, then this session's, so a chain of handoffs wears none away."""
    messages = _inherited(window, USER_WORDS) + [item.text for item in window.history if item.origin == "typed"]
    # A handoff is not a transcript: past a small share, only what may be a rule goes.
    return list(filter(None, carry_words(messages, budget.carried, window.estimator, budget.carried // 12)))


def _inherited(window: Window, heading: str) -> list[str]:
    notes = filter(None, map(window.latest_note, (INSTRUCTIONS_TOPIC, TOPIC)))
    return next(filter(None, (listed_under(note.text, heading) for note in notes)), [])


def _git_lines(project: Project) -> list[str]:
    branch, commit = git.branch(project.root), git.commit(project.root)
    if not branch and not commit:
        return []
    lines = [f"Branch `{branch or 'none'}`, " + (f"commit `{commit}`" if commit else "no commits yet")]
    if paths := git.uncommitted(project.root):
        more = f" and {len(paths) - _MOST_UNCOMMITTED} more" * (len(paths) > _MOST_UNCOMMITTED)
        lines.append(f"Uncommitted: {', '.join(paths[:_MOST_UNCOMMITTED])}{more}")
    return lines
