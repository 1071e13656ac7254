"""Running a program within limits of time and output, leaving nothing behind."""

import asyncio
import os
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sessiontui.errors import UserError

MAX_OUTPUT_BYTES = 16_000_000
_OUR_CREDENTIALS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_IDENTITY_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
)
_NO_TERMINAL = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
}


@dataclass(frozen=True)
class Finished:
    output: str
    exit_code: int | None
    stopped_because: str = ""


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = bytearray()
        self.over = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output += data[: MAX_OUTPUT_BYTES - len(self.output)]
        if len(self.output) >= MAX_OUTPUT_BYTES:
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def run_process(arguments: list[str], folder: Path, seconds: float, **environment: str) -> Finished:
    inherited = {name: value for name, value in os.environ.items() if name not in _OUR_CREDENTIALS}
    try:
        transport, collector = await asyncio.get_running_loop().subprocess_exec(
            _Collector,
            *arguments,
            cwd=folder,
            env=inherited | _NO_TERMINAL | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot start {arguments[0]}: {error}.") from None
    stopped_because = ""
    try:
        await asyncio.wait_for(collector.over.wait(), seconds)
    except TimeoutError:
        stopped_because = f"it ran for over {seconds:g} s"
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(transport.get_pid(), signal.SIGKILL)
        try:
            with suppress(TimeoutError):  # a child that left the group may still hold the pipe
                await asyncio.wait_for(collector.drained.wait(), 0.5)
        finally:
            transport.close()
    if len(collector.output) >= MAX_OUTPUT_BYTES:
        stopped_because = "it printed over 16 MB"
    exit_code = None if stopped_because else transport.get_returncode()
    return Finished(collector.output.decode(errors="replace"), exit_code, stopped_because)
