"""Drafting a handoff: the model writes the prose, and code adds the facts and the task's contract."""

import re
from dataclasses import dataclass

from sessiontui.compaction.chapters import HONESTY, words_for
from sessiontui.compaction.facts import Facts, without_omission_note
from sessiontui.compaction.words import carry_words
from sessiontui.handoff import document as doc
from sessiontui.handoff.evidence import git_state, test_runs, unknown_outcomes
from sessiontui.handoff.user_words import dated, standing, unexpired
from sessiontui.journal.events import HANDOFF_TOPIC, INSTRUCTIONS_TOPIC, Pin
from sessiontui.memory.expiry import day
from sessiontui.text import bullets, headed_lists, one_line
from sessiontui.window.budget import Budget
from sessiontui.window.window import Window
from sessiontui.workspace.project import Project

LASTING = "Lasting preferences"
CHANGED_GOAL = "Changed goal"
_MOST_OTHER_COMMANDS = 5


def handoff_instruction(budget: Budget, next_goal: str) -> str:
    return (
        "Pause the work and call no tool. Write a handoff from which a fresh session, knowing nothing else, "
        f"can go on, in at most {words_for(budget.summary // 2)} words. Start with a short title as a # heading. "
        f"Then use those of these ## headings that apply, in English exactly: {doc.GOAL}, {doc.DONE_WHEN}, Result, "
        f"State, Findings, {doc.DECISIONS}, {doc.DEAD_ENDS}, Verified, Not verified, Next step, Open questions, "
        f"{LASTING}. Give decisions with their reasons, and one next step. List only decisions and dead ends that are "
        f"new since the last handoff, and only preferences that the user meant to outlast this task. "
        f"Only if the user has changed the last handoff's goal or done criteria, say how under {CHANGED_GOAL}. "
        + HONESTY
        + (f"\nThe next session's goal is: {next_goal}" if next_goal else "")
    )


@dataclass(frozen=True)
class Drafter:
    window: Window
    budget: Budget
    project: Project
    now: float

    def body(self, prose: str, pins: list[Pin], next_goal: str) -> str:
        history = self.window.history
        if not re.match(r"# +\S", prose):
            first = next((item.text for item in history if item.origin == "typed"), "Handoff")
            prose = f"# {one_line(first, 60)}\n\n{prose}".strip()
        is_about_code = self.window.mode != "chat" or any(item.is_call for item in history)
        tests = test_runs(history, self.project)
        found = Facts.of(history)
        changed_earlier = without_omission_note(self._inherited(doc.FILES_CHANGED))
        found.changed = {path: path for path in changed_earlier} | found.changed
        others = [(command, line) for command, line in found.commands.items() if command not in tests]
        found.commands, found.read = dict(others[-_MOST_OTHER_COMMANDS:]), {}
        sections = {
            "Next goal": [next_goal] if next_goal else [],
            doc.USER_WORDS: self.user_instructions(next_goal),
            doc.PINS: [pin.text for pin in pins],
            "Tests": list(tests.values()),
            "Unknown outcomes": unknown_outcomes(history),
            **found.sections(self.budget.carried_facts // 5, self.window.estimator),
            "Git": git_state(self.project) if is_about_code else [],
        }
        return f"{self._with_contract(doc.with_section(prose, LASTING, ''))}\n\n{headed_lists(sections)}".strip() + "\n"

    def user_instructions(self, next_goal: str = "") -> list[str]:
        """Those that the previous handoff carried, then this session's, so a chain of handoffs wears none away."""
        typed = [dated(item.text, item.at) for item in self.window.history if item.origin == "typed"]
        if next_goal:
            typed.append(f"Next goal: {next_goal}")
        messages = [unexpired(text, self.now) for text in (*standing(self._inherited(doc.USER_WORDS)), *typed)]
        # A handoff is not a transcript: past a small share, only what may be a rule goes.
        share = self.budget.carried
        return list(filter(None, carry_words(messages, share, self.window.estimator, share // 20)))

    def _with_contract(self, prose: str) -> str:
        """The model may add to the contract, but only the user's edit changes what it already says."""
        previous = seed.text if (seed := self.window.latest_note(HANDOFF_TOPIC)) else ""
        change = doc.section(prose, CHANGED_GOAL)
        prose = doc.with_section(prose, CHANGED_GOAL, "")
        for heading in (doc.GOAL, doc.DONE_WHEN):
            if text := doc.section(previous, heading):
                prose = doc.with_section(prose, heading, text)
        if change:
            goal = f"{doc.section(prose, doc.GOAL)}\n\nChanged by the user on {day(self.now)}: {change}"
            prose = doc.with_section(prose, doc.GOAL, goal.strip())
        for heading in (doc.DECISIONS, doc.DEAD_ENDS):
            if earlier := unexpired(doc.section(previous, heading), self.now):
                new = [line for line in doc.listed_under(prose, heading) if line not in self._inherited(heading)]
                prose = doc.with_section(prose, heading, f"{earlier}\n{bullets(new)}".strip())
        return prose

    def _inherited(self, heading: str) -> list[str]:
        notes = filter(None, map(self.window.latest_note, (INSTRUCTIONS_TOPIC, HANDOFF_TOPIC)))
        return next(filter(None, (doc.listed_under(note.text, heading) for note in notes)), [])


def continuation_prompt(path: str) -> str:
    return f"Read `{path}` and continue from its next step. Keep to its constraints, and check its claims first."
