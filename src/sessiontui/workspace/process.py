"""Running a program within limits of time and output, leaving nothing behind."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sessiontui.errors import UserError


@dataclass(frozen=True)
class Finished:
    output: str
    exit_code: int | None  # None: it was stopped
    stopped_because: str = ""
    errors: str = ""  # stderr, if it was kept apart


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self, most_bytes: int, printed: bytearray) -> None:
        self.room = most_bytes
        self.printed = {1: printed, 2: bytearray()}
        self.over = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.printed[fd] += data[: max(0, self.room)]
        self.room -= len(data)
        if self.room < 0:
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def run_program(
    arguments: list[str],
    environment: dict[str, str],
    *,
    seconds: float,
    megabytes: int,
    folder: Path | None = None,
    stdin: str = "",
    errors_apart: bool = False,
    printed: bytearray | None = None,
) -> Finished:
    """A caller that passes `printed` can read the output as it comes, and after a cancellation."""
    collector, stopped_because = _Collector(megabytes * 1_000_000, bytearray() if printed is None else printed), ""
    starting = asyncio.ensure_future(
        asyncio.get_running_loop().subprocess_exec(
            lambda: collector,
            *arguments,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if errors_apart else subprocess.STDOUT,
            start_new_session=True,  # Windows ignores it
        )
    )
    try:
        async with asyncio.timeout(seconds):
            await asyncio.wait([starting])  # if the start itself were cancelled, the program's children would live on
            transport = _started(starting, arguments[0], folder)
            if isinstance(pipe := transport.get_pipe_transport(0), asyncio.WriteTransport):
                pipe.write(stdin.encode())
                pipe.write_eof()
            await collector.over.wait()
    except TimeoutError:
        stopped_because = f"it ran for over {seconds:g} s"
    finally:
        await asyncio.wait([starting])
        if not starting.exception():
            await _end(*starting.result())
    if collector.room < 0:
        stopped_because = f"it printed over {megabytes} MB"
    output, errors = (data.decode(errors="replace") for data in collector.printed.values())
    return Finished(output, None if stopped_because else transport.get_returncode(), stopped_because, errors)


def _started(
    starting: asyncio.Future[tuple[asyncio.SubprocessTransport, _Collector]], program: str, folder: Path | None
) -> asyncio.SubprocessTransport:
    try:
        return starting.result()[0]
    except (OSError, ValueError) as error:
        if isinstance(error, FileNotFoundError) and (folder is None or folder.is_dir()):
            raise UserError(f"This needs the `{program}` command, which is not installed.") from None
        raise UserError(f"Cannot start {program}: {error}.") from None


async def _end(transport: asyncio.SubprocessTransport, collector: _Collector) -> None:
    _kill_with_children(transport.get_pid())
    try:
        with suppress(TimeoutError):  # a child that left the group may still hold the pipe
            await asyncio.wait_for(collector.drained.wait(), 0.5)
    finally:
        transport.close()


def _kill_with_children(pid: int) -> None:
    with suppress(OSError):  # they have all ended
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        else:
            os.killpg(pid, signal.SIGKILL)
