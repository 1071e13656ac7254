"""Running a program for the model: without our credentials, and without a terminal."""

from pathlib import Path

from sessiontui.secrets import child_environment
from sessiontui.workspace.process import Finished, run_program

_MOST_MEGABYTES = 16
_NO_TERMINAL = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
}


async def run_process(
    arguments: list[str], folder: Path, seconds: float, printed: bytearray | None = None, **environment: str
) -> Finished:
    environment = child_environment() | _NO_TERMINAL | environment
    return await run_program(
        arguments, environment, seconds=seconds, megabytes=_MOST_MEGABYTES, folder=folder, printed=printed
    )
