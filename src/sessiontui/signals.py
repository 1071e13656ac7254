"""Ending in good order when the terminal closes or the process is told to stop."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine


def on_termination(stop: Callable[[], object]) -> None:
    """Otherwise a running command, which has a process group of its own, would outlive the app."""
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                asyncio.get_running_loop().add_signal_handler(number, stop)


async def until_terminated(work: Coroutine[None, None, int]) -> int:
    """The work's exit status, or the usual one for SIGTERM."""
    on_termination((task := asyncio.create_task(work)).cancel)
    try:
        return await task
    except asyncio.CancelledError:
        if (current := asyncio.current_task()) and current.cancelling():  # Ctrl+C
            raise
        return 128 + signal.SIGTERM
