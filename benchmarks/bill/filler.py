"""Text of a given size in the fake API's tokens. It is the same on every run with the same Python."""

import random
import re
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

from tests.fake_api.counting import text_tokens

_count = text_tokens.__wrapped__  # lines would crowd whole blocks out of its cache


def prose(tokens: int, seed: str) -> str:
    """Sentences of words drawn from Python's reference manual, at their frequencies there."""
    chance, words, size = random.Random(seed), [], 0
    while size < max(1, tokens):
        word = chance.choice(_words()) + ("." if chance.random() < 0.07 else "")
        words.append(word)
        size += _count(f" {word}")
    return " ".join(words)


class Code:
    """Successive stretches of the standard library's source, so that none comes twice."""

    def __init__(self) -> None:
        self._lines = _source_lines()

    def take(self, tokens: int) -> str:
        lines, size = [], 0
        while size < tokens or not lines:
            line = next(self._lines)
            size += _count(f"\n{line}")
            lines.append(line)
        text = "\n".join(lines).strip()
        for _ in range(_count(text) - tokens):
            if len(shorter := text[:-3].rstrip()) < 2 or _count(shorter) < tokens:
                break
            text = shorter
        return text


@cache
def _words() -> list[str]:
    return re.findall(r"\b[a-z]{2,12}\b", " ".join(topics[name] for name in sorted(topics)))


def _source_lines() -> Iterator[str]:
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        for line in path.read_text(errors="replace").splitlines():
            if line.strip() and line.isascii() and line.isprintable():
                yield line.rstrip()
