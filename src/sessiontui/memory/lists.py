"""Markdown lists under a heading, in files that people edit too. The rest of a file is left as it is."""

import re
from bisect import bisect
from collections.abc import Callable
from itertools import zip_longest

from sessiontui.text import outside_fences

Bullet = tuple[str, dict[str, str]]  # its text, and the settings in its comments
_ITEM = re.compile(r"^ ?(?:[-*+]|\d+[.)])[^\S\n]+(?P<text>\S.*(?:\n+(?:  |\t).*\S.*)*)\n?", re.M)
_OPENING = r"<!--\s*+(until|review|added|source|ask|deny):?\s++"
_SETTING = re.compile(rf" ?(?<!\\){_OPENING}((?:(?!-->|<!--).)*+)\s*+-->", re.I)
_ESCAPED = re.compile(rf"\\(?={_OPENING})", re.I)  # what only looks like a setting is written after a backslash


def read_list(document: str, heading: str) -> list[Bullet]:
    return [_bullet(document, item) for item in _items(document, heading, inside=True)]


def read_other_lists(document: str, heading: str) -> list[Bullet]:
    """The bullets under any other heading, or none."""
    return [_bullet(document, item) for item in _items(document, heading, inside=False)]


def with_list(document: str, heading: str, bullets: list[Bullet]) -> str:
    """The bullets take the places of the old ones, in order, and any more follow the last."""
    items = _items(document, heading, inside=True)
    more = "".join(map(_format, bullets[len(items) :]))
    if not items:
        found = _section(heading).search(outside_fences(document))
        start = document[: found.end()] if found else f"{document.rstrip()}\n\n## {heading}"
        rest = f"\n{document[found.end() :]}" if found and found.end() < len(document) else ""
        return f"{start.rstrip()}\n\n{more}{rest}".lstrip("\n")
    parts, end = [], 0
    for item, bullet in zip_longest(items, bullets[: len(items)]):
        parts.append(document[end : item.start()])
        end = item.end()
        if bullet == _bullet(document, item):
            parts.append(document[item.start() : end].removesuffix("\n") + "\n")
        elif bullet:
            parts.append(_format(bullet))
    return "".join(parts) + more + document[end:]


def without_bullet(document: str, spared_heading: str, is_it: Callable[[Bullet], bool]) -> str:
    item = next((i for i in _items(document, spared_heading, inside=False) if is_it(_bullet(document, i))), None)
    return document[: item.start()] + document[item.end() :] if item else document


def tidy(text: str) -> str:
    """As it will read back from a file."""
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


def _section(heading: str) -> re.Pattern[str]:
    return re.compile(rf"^#+[^\S\n]*{heading}:?[^\S\n]*(?:\n|\Z)((?:(?!#+(?!\S)).*(?:\n|\Z))*)", re.I | re.M)


def _items(document: str, heading: str, *, inside: bool) -> list[re.Match[str]]:
    plain = outside_fences(document)
    edges = [edge for found in _section(heading).finditer(plain) for edge in found.span()]
    return [item for item in _ITEM.finditer(plain) if bisect(edges, item.start()) % 2 == inside]


def _bullet(document: str, item: re.Match[str]) -> Bullet:
    text = document[item.start("text") : item.end("text")]
    settings = {name.lower(): " ".join(value.split()) for name, value in _SETTING.findall(text)}
    return tidy(re.sub(r"\n(?:  |\t)", "\n", _ESCAPED.sub("", _SETTING.sub("", text)))), settings


def _inert(value: str) -> str:
    """It can neither end its comment nor open another."""
    return re.sub(r"(?<=<!)-+|(?<!-)-++(?=>)", "-", value)


def _format(bullet: Bullet) -> str:
    text, settings = bullet
    comments = "".join(f" <!-- {name} {_inert(value)} -->" for name, value in settings.items() if value)
    text = re.sub(_OPENING, r"\\\g<0>", text, flags=re.I)
    return "- " + re.sub(r"\n(?=.)", "\n  ", text) + comments + "\n"
