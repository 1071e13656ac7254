"""Cutting text down to a number of tokens."""

from collections.abc import Callable

from sessiontui.window.tokens import Estimator

_MOST_CHARACTERS_PER_TOKEN = 8


def head(text: str, tokens: int, estimator: Estimator) -> str:
    """The start of the text, in whole lines where it has them."""
    part = _shrink(text[: max(0, tokens) * _MOST_CHARACTERS_PER_TOKEN], tokens, estimator, lambda s, n: s[:n])
    line_end = part.rfind("\n") + 1
    return part[:line_end] if len(part) < len(text) and line_end > len(part) // 2 else part


def tail(text: str, tokens: int, estimator: Estimator) -> str:
    part = text[max(0, len(text) - tokens * _MOST_CHARACTERS_PER_TOKEN) :]
    part = _shrink(part, tokens, estimator, lambda s, n: s[len(s) - n :])
    line_start = part.find("\n") + 1
    return part[line_start:] if len(part) < len(text) and line_start < len(part) // 2 else part


def clip(text: str, tokens: int, estimator: Estimator, keep: Callable[[str], str]) -> str:
    """The text if it fits, else its head and tail. `keep` stores the whole and names where it is."""
    if len(head(text, tokens, estimator)) == len(text):
        return text
    half = max(20, tokens // 2 - 25)
    start = head(text, half, estimator)
    end = tail(text[len(start) :], half, estimator)
    first, last = start.count("\n") + 1, text.count("\n", 0, max(0, len(text) - len(end) - 1)) + 1
    return f'{start.rstrip()}\n[lines {first}-{last} cut; the whole is at read path="{keep(text)}"]\n{end}'


def _shrink(part: str, tokens: int, estimator: Estimator, take: Callable[[str, int], str]) -> str:
    while part and (size := estimator.text(part)) > tokens:
        part = take(part, int(len(part) * 0.97 * max(0, tokens) / size))
    return part
