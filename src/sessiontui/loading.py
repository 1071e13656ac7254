"""Loading modules and history in a thread while the user types."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collections() -> Iterator[None]:
    """Garbage collections would stall typing, and what is loaded now stays, so later ones skip it too."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
