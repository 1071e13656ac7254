"""The user's own messages, carried verbatim and in order within a share of the budget."""

from collections import Counter
from dataclasses import dataclass

from sessiontui.compaction.rules import Weight, sentences, weigh, withdraws
from sessiontui.text import stems
from sessiontui.window.tokens import Estimator

GAP = "[…]"
_PASTE_EDGE = 3  # sentences kept at each end of a long paste
_RARE = 4  # a word in more sentences than this, or than one in a hundred, does not tie them together
_RETORT_WORDS = 6


@dataclass(slots=True)
class _Sentence:
    message: int
    start: int
    end: int
    text: str
    weight: Weight
    tokens: int = 0

    @property
    def may_take_back(self) -> bool:
        """Like "Scratch that" or "Oops, wrong chat", which mean something only in their place."""
        return len(self.text.split()) <= _RETORT_WORDS and self.weight > Weight.NOISE and self.text[-1] != "?"


def carry_words(messages: list[str], share: int, estimator: Estimator, passing_share: int | None = None) -> list[str]:
    """What stays of each message, which may be nothing.

    Lighter sentences go first, and of equal ones the oldest. So a withdrawal, which weighs at least as
    much as its rule and comes later, outlasts it. Questions and remarks stay only within `passing_share`.
    """
    passing_share = share if passing_share is None else passing_share
    candidates = [s for number, text in enumerate(messages) for s in _split(number, text, share, estimator)]
    for sentence in candidates:
        sentence.tokens = estimator.text(sentence.text) + 2
    if sum(sentence.tokens for sentence in candidates) > passing_share:
        _lift_follow_ups(candidates)
        _lift_retorts(candidates)
        latest = [sentence for sentence in candidates if sentence.message == len(messages) - 1]
        if sum(sentence.tokens for sentence in latest) <= share // 2:
            for sentence in latest:  # the task in hand
                sentence.weight = Weight.RULE
        candidates = _heaviest(candidates, share, passing_share)
    by_message: list[list[_Sentence]] = [[] for _ in messages]
    for sentence in candidates:
        by_message[sentence.message].append(sentence)
    return [_join(text, kept) for text, kept in zip(messages, by_message, strict=True)]


def _split(number: int, text: str, share: int, estimator: Estimator) -> list[_Sentence]:
    found = [_Sentence(number, start, end, text[start:end], weigh(text[start:end])) for start, end in sentences(text)]
    size = estimator.text(text)
    if size <= share // 4:
        return found
    middle = found[_PASTE_EDGE:-_PASTE_EDGE]
    is_mostly_noise = sum(sentence.weight is Weight.NOISE for sentence in found) * 2 > len(found)
    if size > share or is_mostly_noise:  # a paste: only its ends and its rules stay
        rules = [sentence for sentence in middle if sentence.weight is Weight.RULE]
        found = [s for s in (*found[:_PASTE_EDGE], *rules, *found[_PASTE_EDGE:][-_PASTE_EDGE:]) if len(s.text) < 1000]
    for sentence in middle:
        # A long document is full of "must". It may not crowd out the rules that the user typed.
        sentence.weight = min(sentence.weight, Weight.LIKELY if withdraws(sentence.text[:600]) else Weight.PLAIN)
    return found


def _lift_follow_ups(candidates: list[_Sentence]) -> None:
    """A later statement on a sentence's subject may withdraw it without any cue, so it weighs as much."""
    subjects = [stems(sentence.text) for sentence in candidates]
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


def _lift_retorts(candidates: list[_Sentence]) -> None:
    """So does a very short one that opens the next message."""
    heaviest: dict[int, Weight] = {}
    for sentence in candidates:
        is_first = sentence.message not in heaviest
        heaviest[sentence.message] = max(sentence.weight, heaviest.get(sentence.message, Weight.NOISE))
        if is_first and sentence.may_take_back:
            sentence.weight = max(sentence.weight, heaviest.get(sentence.message - 1, Weight.NOISE))


def _heaviest(candidates: list[_Sentence], share: int, passing_share: int) -> list[_Sentence]:
    last_time_said = {sentence.text: sentence for sentence in candidates}
    unrepeated = (s for s in candidates if last_time_said[s.text] is s or s.may_take_back or withdraws(s.text[:600]))
    kept, used = [], 0
    for sentence in sorted(unrepeated, key=lambda s: (s.weight, s.message, s.start), reverse=True):
        used += sentence.tokens
        if used > (share if sentence.weight >= Weight.PLAIN else passing_share):
            break  # skipping to a smaller sentence could keep a rule without its withdrawal
        kept.append(sentence)
    return sorted(kept, key=lambda s: (s.message, s.start))


def _join(text: str, kept: list[_Sentence]) -> str:
    parts, end = [], 0
    for sentence in kept:
        between = text[end : sentence.start]
        parts += [f" {GAP} " if between.strip() else between, sentence.text]
        end = sentence.end
    if kept and text[end:].strip():
        parts.append(f" {GAP}")
    return "".join(parts).strip()
