"""Markdown lists under a heading, in files that people edit too. The rest of a file is left as it is."""

import re
from collections.abc import Iterable

Bullet = tuple[str, dict[str, str]]  # its text, and the settings in its comments
_ITEM = re.compile(r"^ ?(?:[-*+]|\d+[.)])[^\S\n]+(?P<text>\S.*(?:\n+(?:  |\t).*\S.*)*)\n?", re.M)
_SETTING = re.compile(r" ?<!--\s*(until|review|added|source|ask|deny):?\s+((?:(?!-->).)*?)\s*-->", re.I)


def read_list(document: str, heading: str) -> list[Bullet]:
    return [
        _bullet(item["text"]) for found in _section(heading).finditer(document) for item in _ITEM.finditer(found[1])
    ]


def read_loose_list(document: str, besides: Iterable[str]) -> list[Bullet]:
    """The bullets under any other heading, or none."""
    for heading in besides:
        document = _section(heading).sub("", document)
    return [_bullet(item["text"]) for item in _ITEM.finditer(document)]


def with_list(document: str, heading: str, bullets: Iterable[Bullet]) -> str:
    listing = "".join(map(_format, bullets))
    sections = list(_section(heading).finditer(document))
    if not sections:
        return f"{document.rstrip()}\n\n## {heading}\n\n{listing}".lstrip()
    for found in reversed(sections):
        prose, rest = _ITEM.sub("", found[1]).strip(), document[found.end() :]
        body = "\n".join(filter(None, (prose and f"{prose}\n", listing * (found is sections[0]))))
        document = f"{document[: found.start(1)].rstrip()}\n\n{body}{rest and chr(10)}{rest}"
    return document


def without_bullet(document: str, text: str) -> str:
    return _ITEM.sub(lambda item: "" if _bullet(item["text"])[0] == text else item[0], document)


def tidy(text: str) -> str:
    """As it will read back from a file."""
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


def _section(heading: str) -> re.Pattern[str]:
    return re.compile(rf"^#+[^\S\n]*{heading}:?[^\S\n]*(?:\n|\Z)((?:(?!#+\s).*(?:\n|\Z))*)", re.I | re.M)


def _bullet(text: str) -> Bullet:
    settings = {name.lower(): " ".join(value.split()) for name, value in _SETTING.findall(text)}
    return tidy(re.sub(r"\n(?:  |\t)", "\n", _SETTING.sub("", text))), settings


def _format(bullet: Bullet) -> str:
    text, settings = bullet
    comments = "".join(f" <!-- {name} {value.replace('-->', '->')} -->" for name, value in settings.items() if value)
    return "- " + re.sub(r"\n(?=.)", "\n  ", text) + comments + "\n"
