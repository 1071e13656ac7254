"""Which of the user's words a handoff carries on."""

import re

from sessiontui.compaction.rules import is_one_off, sentences, states_rule
from sessiontui.memory.expiry import day, implied_expiry
from sessiontui.text import stems

_EXPIRY_MARK = re.compile(r" \[until (\d{4}-\d\d-\d\d)\]")


def dated(message: str, said_at: float) -> str:
    """Marks "no mornings this week" with its last day, so that it does not live on through handoffs."""
    for start, end in reversed(sentences(message)):
        sentence = message[start:end]
        # Only a rule lapses: "the build broke this week" is a fact.
        if (expires := implied_expiry(sentence, said_at)) and states_rule(sentence):
            end -= message[end - 1] in ".!"
            message = f"{message[:end]} [until {day(expires)}]{message[end:]}"
    return message


def unexpired(message: str, now: float) -> str:
    for start, end in reversed(sentences(message)):
        if (mark := _EXPIRY_MARK.search(message, start, end)) and mark[1] < day(now):
            message = message[:start] + message[end:].lstrip()
    return message


def standing(messages: list[str]) -> list[str]:
    """Without the one-off requests and questions, unless they touch on a rule before them, which they may withdraw."""
    kept: list[str] = []
    subjects: set[str] = set()
    for message in messages:
        parts = [message[start:end] for start, end in sentences(message)]
        if not all(map(is_one_off, parts)) or (stems(message) & subjects and not message.endswith("?")):
            kept.append(message)
            subjects |= stems(" ".join(filter(states_rule, parts)))
    return kept
