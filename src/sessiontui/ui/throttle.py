"""Runs a function as soon as it is asked to, but never sooner than a pause after its last run."""

import asyncio
from collections.abc import Callable


class Throttle:
    def __init__(self, work: Callable[[], None], pause: float) -> None:
        self._work, self._pause = work, pause
        self._free_at = 0.0
        self._planned: asyncio.TimerHandle | None = None

    def ask(self) -> None:
        self._planned = self._planned or asyncio.get_running_loop().call_at(self._free_at, self._run)

    def cancel(self) -> None:
        if self._planned:
            self._planned.cancel()

    def _run(self) -> None:
        self._planned = None
        self._work()
        self._free_at = asyncio.get_running_loop().time() + self._pause
