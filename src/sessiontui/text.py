"""Small text helpers that every layer shares."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
CYRILLIC = re.compile("[а-яё]")
CONVERTIBLE_YEARS = range(1971, 3000)  # to and from a timestamp, on every system and in every time zone
_FENCE = re.compile(r"^(`{3,9}(?=`*+[^`\n]*+$)|~{3,9})", re.M)
_FENCED = re.compile(rf"{_FENCE.pattern}.*?^\1", re.M | re.S)
_SURROGATES = re.compile("[\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace whatever a terminal would obey rather than show."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def encodable(text: str) -> str:
    """Replace lone surrogates, which neither UTF-8 nor the API accepts."""
    return _SURROGATES.sub("\ufffd", text)


def load_json(source: str | bytes) -> object:
    """JSON may spell a lone surrogate as an escape, so those are replaced after parsing."""
    return json.loads(encodable(json.dumps(json.loads(source), ensure_ascii=False)))


def one_line(text: str, width: int = 80) -> str:
    """A cut falls between words, so that it never leaves part of a secret, which masking would not recognise."""
    line = " ".join(text[: width * 8].split())
    if len(line) <= width and len(text) <= width * 8:
        return line
    return re.sub(r"[A-Za-z0-9_+=-]*.?$", "", line[:width], count=1).rstrip() + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_count(count: float) -> str:
    """310, 9.4k, 120k, 1M."""
    if abs(count) < 1000:
        return f"{count:.0f}"
    value, unit = (count / 1000, "k") if abs(count) < 999_950 else (count / 1_000_000, "M")
    return f"{value:.1f}".removesuffix(".0") + unit


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def countdown(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(max(0, int(seconds)), 60))


def short_duration(seconds: float) -> str:
    """40s, 12m, 3h, 5d."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}"
    return f"{max(0, seconds):.0f}s"


def sparkline(values: list[int]) -> str:
    peak = max(values, default=0) or 1
    return "".join("▁▂▃▄▅▆▇█"[round(7 * value / peak)] for value in values)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """What a lower-case word's inflections have in common."""
    if word.isdigit():
        return word
    import snowballstemmer

    language = "russian" if CYRILLIC.search(word) else "english"
    return str(snowballstemmer.stemmer(language).stemWord(word.replace("ё", "е")))


def folded(text: str) -> str:
    """For comparing: letter case, ё and the ways of encoding an accent make no difference."""
    return unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")


def matching(values: Iterable[T], query: str, text_of: Callable[[T], str]) -> list[T]:
    """Those whose text holds every word of the query, in any order."""
    words = folded(query).split()
    return [value for value in values if not words or all(map(folded(text_of(value)).__contains__, words))]


def outside_fences(markdown: str) -> str:
    """The same length, with fenced code blanked, so that a search finds no heading or bullet in it."""
    return _FENCED.sub(lambda code: "\n".join("_" * len(line) for line in code[0].split("\n")), markdown)


def with_fence_closed(markdown: str) -> str:
    left_open = _FENCE.search(outside_fences(markdown))
    return f"{markdown}\n{left_open[1]}" if left_open else markdown


def stems(text: str) -> set[str]:
    """Of the words long enough to say what the text is about."""
    return set(map(stem, re.findall(r"[^\W\d_]{4,}|\d{3,}", folded(text))))


def bullets(lines: Iterable[str]) -> str:
    """Indenting keeps a line of the text from passing for a heading."""
    return "\n".join("- " + line.replace("\n", "\n  ") for line in lines)


def headed_lists(sections: dict[str, list[str]]) -> str:
    """Markdown: a heading over each list that is not empty."""
    return "\n\n".join(f"## {heading}\n{bullets(lines)}" for heading, lines in sections.items() if lines)


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """How many items the two have in common before they first differ."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
