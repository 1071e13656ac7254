"""The exact details that an edit would take out of the window."""

import re
from collections import Counter
from dataclasses import dataclass

from sessiontui.compaction.facts import ERROR_LINE, URL
from sessiontui.text import one_line
from sessiontui.window.items import Item

_KINDS = {
    "error": ERROR_LINE,
    "path": re.compile(
        r"(?<![\w/:.~-])(?:[\w.~-]{0,80}/){1,12}[\w-]{1,80}\.\w{1,8}\b|\b[\w-]{2,80}\.(?:py|[jt]sx?|go|rs|md|toml|ya?ml|json|sql|sh)\b"
    ),
    "url": URL,
    "env": re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b"),
    "name": re.compile(
        r"(?<![\w/])(?:[a-z][a-z0-9]*(?:_[a-z0-9]+)+|[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+)\b(?![/]|\.\w{1,4}\b)"
    ),
    "number": re.compile(
        r"(?<![\w.:/-])(?:[$€£₽]\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)*\s?(?:%|ms\b|[KMG]B\b)|\d+(?:[.,]\d+)+|\d{3,})"
    ),
}
_MOST_PER_KIND = 20
_DIALOGUE_WEIGHT = 20  # what was said outranks what a tool happened to print


@dataclass(frozen=True)
class Detail:
    kind: str
    text: str


def details_leaving(before: list[Item], after: list[Item]) -> list[Detail]:
    """The most mentioned of each kind, among those that appear nowhere in what stays."""
    staying = "\n".join(item.text for item in after)
    unchanged = set(after)
    leaving = [item for item in before if item not in unchanged and not item.is_thinking]
    details = []
    for kind, pattern in _KINDS.items():
        mentions: Counter[str] = Counter()
        for item in leaving:
            for found in dict.fromkeys(pattern.findall(item.text)):
                mentions[found.strip()] += 1 if item.origin in ("tool", "file") else _DIALOGUE_WEIGHT
        gone = [text for text, _ in mentions.most_common(_MOST_PER_KIND * 5) if text not in staying]
        details += [Detail(kind, one_line(text, 240)) for text in gone[:_MOST_PER_KIND]]
    return details
