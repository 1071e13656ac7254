"""Real, varied text that nothing was tuned on: the code, data and manuals of Python and the installed packages."""

import sysconfig
from contextlib import suppress
from pathlib import Path

_ENDINGS = {".py", ".pyi", ".txt", ".md", ".rst", ".json", ".html", ".xml", ".c", ".h", ".js", ".css", ".yaml"}


def texts():
    """Each file once."""
    paths = (path for place in ("stdlib", "purelib") for path in sorted(Path(sysconfig.get_path(place)).rglob("*")))
    for path in dict.fromkeys(paths):
        if path.suffix in _ENDINGS and path.is_file():
            with suppress(UnicodeError):
                yield path.read_text("utf-8").replace("\0", "")


def text_of(size):
    """Exactly that many ASCII characters, which are as many bytes."""
    found = bytearray()
    for text in texts():
        found += text.encode("ascii", "ignore")
        if len(found) >= size:
            break
    return (found * -(-size // len(found)))[:size].decode()
