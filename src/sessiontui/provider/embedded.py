"""`--local`: a model served by xllamacpp.

It runs in a child process, because xllamacpp holds the GIL for as long as a model loads. In a thread, that would
freeze the screen and could not be cancelled. The child ends when its stdin closes, so it never outlives the app.
"""

import asyncio
import json
import os
import secrets
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE
from typing import IO

from sessiontui.provider.errors import ApiError, missing_extra
from sessiontui.secrets import child_environment
from sessiontui.text import one_line

Progress = Callable[[str, float | None], None]  # what is going on, and how much of it is done if that is known

DEFAULT_REPOSITORY = "google/gemma-4-E4B-it-qat-q4_0-gguf"
DEFAULT_FILE = "gemma-4-E4B_q4_0-it.gguf"
DEFAULT_SIZE = "5.2 GB"
_DEFAULT_WINDOW = 32_768  # or the model's own, if that is less
_STOP_SECONDS = 6


@dataclass(frozen=True)
class Embedded:
    url: str
    key: str
    process: asyncio.subprocess.Process

    def stop(self) -> None:
        _stop(self.process)


def is_installed() -> bool:
    return all(map(find_spec, ("xllamacpp", "huggingface_hub")))


async def start(path: Path | None, window: int | None, progress: Progress) -> Embedded:
    """Serve a GGUF file, or the default model, which is downloaded once."""
    if not is_installed():
        raise missing_extra("A model on this computer", "local")
    key = secrets.token_urlsafe(32)
    order = {
        "path": str(_checked(path)) if path else None,
        "repository": DEFAULT_REPOSITORY,
        "file": DEFAULT_FILE,
        "window": window or _DEFAULT_WINDOW,
        "key": key,
    }
    progress("Starting the model's server", None)
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "sessiontui.provider.embedded_server"),  # -P: no module from the project
            stdin=PIPE,
            stdout=PIPE,
            stderr=log,
            env=child_environment("ANTHROPIC_"),
            start_new_session=True,  # away from the terminal, and from its Ctrl+C
        )
        try:
            return Embedded(await _address(process, json.dumps(order), progress, log), key, process)
        except BaseException:
            _stop(process)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), _STOP_SECONDS)
            raise


async def _address(process: asyncio.subprocess.Process, order: str, progress: Progress, log: IO[bytes]) -> str:
    assert process.stdin and process.stdout
    process.stdin.write(f"{order}\n".encode())
    async for line in process.stdout:
        match json.loads(line):
            case {"url": str(url)}:
                return url
            case {"failure": failure}:
                raise ApiError(one_line(failure, 500))
            case {"text": text, "fraction": fraction}:
                progress(text, fraction)
    code = await process.wait()
    log.seek(0)
    lines = log.read().decode(errors="replace").splitlines()
    reasons = [line.partition("error loading model: ")[2] for line in lines]
    reason = next(filter(None, [*reasons, *lines[-1:]]), f"its server ended with code {code}, perhaps short of memory")
    raise ApiError(f"Cannot load the model: {one_line(reason, 300).rstrip('.')}.")


def _checked(path: Path) -> Path:
    path = Path(os.path.expanduser(path))
    if not path.is_file():
        raise ApiError(f"There is no file {path}. Give a model's .gguf file.")
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise ApiError(f"Cannot read {path}: {error.strerror}.") from None
    if magic != b"GGUF":
        raise ApiError(f"{path} is not a GGUF model.")
    return path


def _stop(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.terminate()
    if process.stdin:
        process.stdin.close()
