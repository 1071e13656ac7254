"""Text that is piped into the command line."""

import os
import sys
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from sessiontui.errors import UserError

_WAIT = 3  # seconds
_MAX_BYTES = 32_000_000


def read_stdin(start: bytes = b"") -> str:
    data = start + sys.stdin.buffer.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise UserError("Standard input is over the 32 MB limit.")
    return data.decode("utf-8-sig", "replace")


def piped_input() -> str:
    """As in `make 2>&1 | sessiontui -p "why?"`. A parent may leave a pipe open unused, so the wait is short."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    first: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=lambda: first.put(_first_byte()), daemon=True).start()  # Windows cannot `select` on a pipe
    try:
        start = first.get(timeout=_WAIT)
    except Empty:
        print(f"sessiontui: nothing came on stdin within {_WAIT} s, so it is left out.", file=sys.stderr)
        return ""
    return read_stdin(start) if start else ""


def _first_byte() -> bytes:
    with suppress(OSError, ValueError):  # not a readable file at all
        return os.read(sys.stdin.fileno(), 1)
    return b""
