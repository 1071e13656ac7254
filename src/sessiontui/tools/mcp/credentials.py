"""The credentials in MCP settings. They are read from the text, so that a file which does not parse keeps them too."""

import re
from collections.abc import Iterator

_STRING = r'(?<!\\)"((?:[^"\\\n]|\\.)*+)"'
_NAMED = (
    re.compile(rf'(?<=")([\w-]++)"\s*+:\s*+{_STRING}'),  # a variable or a header
    re.compile(rf'"--?([\w-]++)"\s*+,\s*+(?={_STRING})'),  # an option and the argument after it
    re.compile(r'"-{0,2}+([\w-]++)(?:=|: ?)([^"\n]++)'),  # both in one argument
    re.compile(r'[?&;]([\w-]++)=([^"&;\n]++)'),  # in a URL's query or a connection string
)
_TOKEN_LIKE = re.compile(r"(?=.*\d).{8,}|(?=.*[a-z])(?=.*[A-Z])\S{16,}")
_PLACEHOLDER = re.compile(r"[A-Z]+(?:_[A-Z]+)+|<.*>|\$[A-Z_]+|.*\$\{.*")


def credentials(settings: str) -> Iterator[tuple[str, str]]:
    """Values from JSON text, named as variables are, so that those with a secret's name can be masked."""
    settings = re.sub(r"\$\{\w++:-([^}$\n]*+)\}", r"\1", settings)
    for text in dict.fromkeys((settings, _unescaped(settings))):  # a string may hold JSON of its own
        yield from (("URL", url) for url in re.findall(_STRING, text) if "://" in url and "${" not in url)
        for written, value in (pair for pattern in _NAMED for pair in pattern.findall(text)):
            name = re.sub(r"-|(?<=[a-z])(?=[A-Z])", "_", written).upper().replace("AUTHORIZATION", "AUTH")
            value = value.rpartition(" ")[2] if name.endswith("AUTH") else value
            # Masking the value of --project-key or "auth" would blank an ordinary word in every file.
            is_plausible = written.isupper() or "PASSW" in name or _TOKEN_LIKE.fullmatch(value[:1000])
            if is_plausible and not _PLACEHOLDER.fullmatch(value):
                yield from ((name, value), (name, _unescaped(value)))


def _unescaped(text: str) -> str:
    return re.sub(r'\\(["\\/])', r"\1", text)
