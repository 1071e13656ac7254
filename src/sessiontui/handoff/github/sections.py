"""Markdown as headings and their text, whatever the level of the headings."""

import re

Section = tuple[str, str]
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(\S.*)")


def split(text: str) -> list[Section]:
    """The first has no heading. A code block that was left open is closed."""
    found: list[tuple[str, list[str]]] = [("", [])]
    fence = ""
    for line in text.split("\n"):
        if mark := _FENCE.match(line):
            fence = ("" if mark[1].startswith(fence) else fence) if fence else mark[1]
        # An indented heading belongs to the bullet above it.
        if not fence and not line.startswith("  ") and (heading := _HEADING.match(line)):
            found.append((heading[1].strip(), []))
        else:
            found[-1][1].append(line)
    found[-1][1].append(fence)
    return [(heading, "\n".join(lines).strip("\n").rstrip()) for heading, lines in found]


def join(sections: list[Section], level: str) -> str:
    return "\n\n".join(f"{level} {heading}\n{text}" if heading else text for heading, text in sections if text)
