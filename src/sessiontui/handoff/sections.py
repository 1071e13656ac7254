"""Markdown as headings and their text. A heading that is indented, or in a code block, is only text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sessiontui.text import outside_fences, with_fence_closed

Section = tuple[str, str]
_HEADING = re.compile(r"^(#+)(?=\s)(.*)|^</handoff>", re.M)


class Heading(NamedTuple):
    level: int  # 0: the end of a handoff that a note quotes
    title: str
    start: int
    end: int


def headings(text: str) -> Iterator[Heading]:
    for found in _HEADING.finditer(outside_fences(text)):
        yield Heading(len(found[1] or ""), (found[2] or "").strip(), *found.span())


def split(text: str) -> list[Section]:
    """At headings of any level. The first part has none. A code block that was left open is closed."""
    text = with_fence_closed(text)
    found = [Heading(0, "", 0, 0), *(heading for heading in headings(text) if heading.title)]
    ends = [*(heading.start for heading in found[1:]), len(text)]
    return [(head.title, text[head.end : end].strip("\n").rstrip()) for head, end in zip(found, ends, strict=True)]


def join(sections: list[Section], level: str) -> str:
    return "\n\n".join(f"{level} {heading}\n{text}" if heading else text for heading, text in sections if text)
