"""Drafting a handoff: the model writes the prose, and code adds the facts and the task's contract."""

import re
from dataclasses import dataclass

from sessiontui.compaction.chapters import HONESTY, words_for
from sessiontui.compaction.facts import Facts, as_markdown, bullets
from sessiontui.compaction.rules import sentences, states_rule
from sessiontui.compaction.words import carry_words
from sessiontui.handoff import document as doc
from sessiontui.handoff.evidence import git_state, test_runs, unknown_outcomes
from sessiontui.journal.events import Pin
from sessiontui.memory.expiry import day, implied_expiry
from sessiontui.text import one_line
from sessiontui.window.budget import Budget
from sessiontui.window.window import Window
from sessiontui.workspace.project import Project

TOPIC = "handoff"
INSTRUCTIONS_TOPIC = "instructions"  # a later list of the user's words than the handoff's own
LASTING = "Lasting preferences"
_MOST_OTHER_COMMANDS = 5
_EXPIRY_MARK = re.compile(r" \[until (\d{4}-\d\d-\d\d)\]")


def handoff_instruction(budget: Budget, next_goal: str) -> str:
    return (
        "Pause the work and call no tool. Write a handoff from which a fresh session, knowing nothing else, "
        f"can go on, in at most {words_for(budget.summary // 2)} words. Start with a short title as a # heading. "
        f"Then use those of these ## headings that apply, in English exactly: {doc.GOAL}, {doc.DONE_WHEN}, Result, "
        f"State, Findings, {doc.DECISIONS}, {doc.DEAD_ENDS}, Verified, Not verified, Next step, Open questions, "
        f"{LASTING}. Give decisions with their reasons, and one next step. List only decisions and dead ends that are "
        f"new since the last handoff, and only preferences that the user meant to outlast this task. {HONESTY}"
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
        is_about_code = self.window.opened.tools or any(item.is_call for item in history)
        tests = test_runs(history, self.project)
        found = Facts.of(history)
        found.changed = {path: path for path in self._inherited(doc.FILES_CHANGED) if path[:1] != "("} | found.changed
        others = [(command, line) for command, line in found.commands.items() if command not in tests]
        found.commands, found.read = dict(others[-_MOST_OTHER_COMMANDS:]), {}
        sections = {
            "Next goal": [next_goal] if next_goal else [],
            doc.USER_WORDS: self.user_instructions(),
            doc.PINS: [pin.text for pin in pins],
            "Tests": list(tests.values()),
            "Unknown outcomes": unknown_outcomes(history),
            **found.sections(self.budget.carried_facts // 5, self.window.estimator),
            "Git": git_state(self.project) if is_about_code else [],
        }
        return f"{self._with_contract(doc.with_section(prose, LASTING, ''))}\n\n{as_markdown(sections)}".strip() + "\n"

    def user_instructions(self) -> list[str]:
        """Those that the previous handoff carried, then this session's, so a chain of handoffs wears none away."""
        typed = (_dated(item.text, item.at) for item in self.window.history if item.origin == "typed")
        messages = [_unexpired(text, self.now) for text in (*self._inherited(doc.USER_WORDS), *typed)]
        # A handoff is not a transcript: past a small share, only what may be a rule goes.
        share = self.budget.carried
        return list(filter(None, carry_words(messages, share, self.window.estimator, share // 20)))

    def _with_contract(self, prose: str) -> str:
        """The model may add to the contract, but only the user's edit changes what it already says."""
        previous = self.window.latest_note(TOPIC)
        for heading in (doc.GOAL, doc.DONE_WHEN):
            if previous and (text := doc.section(previous.text, heading)):
                prose = doc.with_section(prose, heading, text)
        for heading in (doc.DECISIONS, doc.DEAD_ENDS):
            if earlier := self._inherited(heading):
                prose = doc.with_section(
                    prose, heading, bullets(dict.fromkeys(earlier + doc.listed_under(prose, heading)))
                )
        return prose

    def _inherited(self, heading: str) -> list[str]:
        notes = filter(None, map(self.window.latest_note, (INSTRUCTIONS_TOPIC, TOPIC)))
        return next(filter(None, (doc.listed_under(note.text, heading) for note in notes)), [])


def continuation_prompt(path: str) -> str:
    return f"Read `{path}` and continue from its next step. Keep to its constraints, and check its claims first."


def _dated(message: str, said_at: float) -> str:
    """Marks "no mornings this week" with its last day, so that it does not live on through handoffs."""
    for start, end in reversed(sentences(message)):
        sentence = message[start:end]
        # Only a rule lapses. "The build broke this week" is a fact, and "from today" is no end.
        if (expires := implied_expiry(sentence, said_at)) and states_rule(sentence):
            end -= message[end - 1] in ".!"
            message = f"{message[:end]} [until {day(expires)}]{message[end:]}"
    return message


def _unexpired(message: str, now: float) -> str:
    for start, end in reversed(sentences(message)):
        if (mark := _EXPIRY_MARK.search(message, start, end)) and mark[1] < day(now):
            message = message[:start] + message[end:].lstrip()
    return message
