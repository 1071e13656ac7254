"""The user's own messages, carried verbatim and in order within a share of the budget."""

import re
from collections import Counter
from dataclasses import dataclass

from sessiontui.compaction.rules import Weight, sentences, weigh, withdraws
from sessiontui.journal.search import stem
from sessiontui.window.tokens import Estimator

GAP = "[…]"
_PASTE_EDGE = 3  # sentences kept at each end of a long paste
_SUBJECT_WORD = re.compile(r"[^\W\d_]{4,}|\d{3,}")
_RARE = 4  # a word in more sentences than this, or than one in a hundred, does not tie them together


@dataclass(slots=True)
class _Sentence:
    message: int
    index: int
    start: int
    end: int
    text: str
    weight: Weight
    tokens: int = 0


def carry_words(messages: list[str], share: int, estimator: Estimator, least: Weight = Weight.NOISE) -> list[str]:
    """What stays of each message, which may be nothing.

    Lighter sentences go first, and of equal ones the oldest. So a withdrawal, which weighs
    at least as much as its rule and comes later, outlasts it.
    """
    candidates = [
        sentence
        for number, text in enumerate(messages)
        for sentence in _split(number, text, is_paste=estimator.text(text) > share // 4)
    ]
    _lift_follow_ups(candidates)
    candidates = [sentence for sentence in candidates if sentence.weight >= least]
    for sentence in candidates:
        sentence.tokens = estimator.text(sentence.text) + 2
    if sum(sentence.tokens for sentence in candidates) > share:
        candidates = _heaviest(candidates, share, latest=len(messages) - 1)
    by_message: list[list[_Sentence]] = [[] for _ in messages]
    for sentence in candidates:
        by_message[sentence.message].append(sentence)
    return [_join(text, kept) for text, kept in zip(messages, by_message, strict=True)]


def _split(number: int, text: str, *, is_paste: bool) -> list[_Sentence]:
    spans = sentences(text)
    kept = []
    for index, (start, end) in enumerate(spans):
        sentence = _Sentence(number, index, start, end, text[start:end], weigh(text[start:end]))
        if is_paste and end - start > 1000:
            continue
        if is_paste and _PASTE_EDGE <= index < len(spans) - _PASTE_EDGE:
            if sentence.weight < Weight.RULE:
                continue
            # A pasted document is full of "must". It may not crowd out what the user typed.
            sentence.weight = Weight.LIKELY if withdraws(sentence.text) else Weight.PLAIN
        kept.append(sentence)
    return kept


def _lift_follow_ups(candidates: list[_Sentence]) -> None:
    """A later statement on a sentence's subject may withdraw it without any cue, so it weighs as much."""
    subjects = [set(map(stem, _SUBJECT_WORD.findall(sentence.text.lower()))) for sentence in candidates]
    distinct = set(map(frozenset, subjects))
    frequency = Counter(word for words in distinct for word in words)
    most = max(_RARE, len(distinct) // 100)
    heaviest: dict[str, Weight] = {}
    for sentence, words in zip(candidates, subjects, strict=True):
        rare = [word for word in words if frequency[word] <= most]
        own = sentence.weight
        if own > Weight.NOISE and not sentence.text.endswith("?"):
            sentence.weight = max([own, *(heaviest.get(word, own) for word in rare)])
        heaviest.update((word, max(own, heaviest.get(word, own))) for word in rare)


def _heaviest(candidates: list[_Sentence], share: int, latest: int) -> list[_Sentence]:
    last_time_said = {sentence.text: sentence for sentence in candidates}
    ranked = sorted(
        last_time_said.values(),
        # The latest message is the task in hand.
        key=lambda s: (Weight.RULE if s.message == latest else s.weight, s.message, s.index),
        reverse=True,
    )
    kept = []
    for sentence in ranked:
        share -= sentence.tokens
        if share < 0:
            break  # skipping to a smaller sentence could keep a rule without its withdrawal
        kept.append(sentence)
    return sorted(kept, key=lambda s: (s.message, s.index))


def _join(text: str, kept: list[_Sentence]) -> str:
    parts, end = [], 0
    for sentence in kept:
        between = text[end : sentence.start]
        parts += [f" {GAP} " if between.strip() else between, sentence.text]
        end = sentence.end
    return ("".join(parts) + f" {GAP}" * bool(kept and text[end:].strip())).strip()
