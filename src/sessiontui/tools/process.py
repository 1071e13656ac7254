"""Running a program for the model: without our credentials, and without a terminal."""

import os
from pathlib import Path

from sessiontui.workspace.process import Finished, run_program

_MOST_MEGABYTES = 16
_OUR_CREDENTIALS = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_IDENTITY_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "AWS_BEARER_TOKEN_BEDROCK",
)
_NO_TERMINAL = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
}


async def run_process(arguments: list[str], folder: Path, seconds: float, **environment: str) -> Finished:
    inherited = {name: value for name, value in os.environ.items() if name not in _OUR_CREDENTIALS}
    environment = inherited | _NO_TERMINAL | environment
    return await run_program(arguments, environment, seconds=seconds, megabytes=_MOST_MEGABYTES, folder=folder)
