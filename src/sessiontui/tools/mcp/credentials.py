"""The credentials in MCP settings. They are read from the text, so that a file which does not parse keeps them too."""

import re
from collections.abc import Iterator

_STRING = r'(?<!\\)"((?:[^"\\\n]|\\.)*+)"'
_NAMED = (
    re.compile(rf'"([\w-]++)"\s*+:\s*+{_STRING}'),  # a variable or a header
    re.compile(rf'"--?((?:\w++-)*(?:key|apikey|token|secret|password))"\s*+,\s*+{_STRING}', re.I),  # an option
    re.compile(r'["?&]-{0,2}+([\w-]++)(?:=|: )([^"&\n]++)'),  # within one argument, or in a URL's query
)
_SCHEME = re.compile(r"^(?:bearer|basic|token) ", re.I)


def credentials(settings: str) -> Iterator[tuple[str, str]]:
    """Values from JSON text, named as variables are, so that those with a secret's name can be masked."""
    named = [pair for pattern in _NAMED for pair in pattern.findall(settings)]
    named += [("URL", text) for text in re.findall(_STRING, settings) if "://" in text]
    for name, value in named:
        if "${" not in value:
            name, value = name.upper().replace("-", "_").replace("AUTHORIZATION", "AUTH"), _SCHEME.sub("", value)
            yield from {(name, value), (name, re.sub(r'\\(["\\/])', r"\1", value))}
