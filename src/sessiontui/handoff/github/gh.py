"""One call to GitHub's REST API through the user's `gh`, which holds the credentials."""

import json
import os
import re
from dataclasses import dataclass

from sessiontui.errors import UserError
from sessiontui.secrets import child_environment
from sessiontui.text import one_line
from sessiontui.workspace.process import run_program

SECONDS = 30.0
_MOST_MEGABYTES = 64  # a page of 100 comments of the greatest length fits
_NEEDS_LOGIN = 4  # gh's exit code
_UNWANTED = ("ANTHROPIC_", "GH_DEBUG", "GH_FORCE_TTY", "CLICOLOR_FORCE")
_NO_TERMINAL = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}


class Unclear(UserError):
    """A failure after which the request may still have taken effect."""


@dataclass(frozen=True)
class Response:
    body: str
    next_query: str  # of the next page, if there is one


async def request(host: str, path: str, payload: dict[str, str] | None = None) -> Response:
    """A POST if there is a payload, which travels on stdin. There is no way to edit or delete."""
    method = ["--method=POST", "--input=-"] if payload else ["--method=GET"]
    arguments = ["api", f"--hostname={host}", "--include", *method, "--", path]
    code, output, complaint = await run("gh", *arguments, stdin=json.dumps(payload) if payload else "")
    head, _, body = output.replace("\r\n", "\n").partition("\n\n")
    if code == 0:
        link = re.search(r'^link:.*<[^?>]*\?([^>]*)>; rel="next"', head, re.I | re.M)
        return Response(body, link[1] if link else "")
    status = match[1] if (match := re.match(r"HTTP/\S+ (\d{3})", head)) else ""
    reason = one_line(complaint.removeprefix("gh: "), 200).rstrip(".") or f"exit code {code}"
    if code == _NEEDS_LOGIN or status == "401":
        raise UserError(f"gh is not logged in to {host}. Run `gh auth login --hostname {host}`.")
    if status == "404":
        raise UserError(f"{host} has no {path.partition('?')[0].removeprefix('repos/')}, or you lack access to it.")
    if status.startswith("4") and status != "408":
        raise UserError(f"{host} refused: {reason}.")
    raise Unclear(f"gh failed: {reason}.")


async def is_github(host: str) -> bool:
    """Whether the user set gh up for it. gh would send an Enterprise token to any host that a file or link names."""
    return host in ("github.com", os.environ.get("GH_HOST", "").lower()) or await has_login(host)


async def has_login(host: str) -> bool:
    code, login, _ = await run("gh", "config", "get", f"--host={host}", "user")
    return code == 0 and bool(login.strip())


async def run(program: str, *arguments: str, stdin: str = "") -> tuple[int | None, str, str]:
    """The exit code, stdout and stderr."""
    environment = child_environment(*_UNWANTED) | _NO_TERMINAL
    done = await run_program(
        [program, *arguments], environment, seconds=SECONDS, megabytes=_MOST_MEGABYTES, stdin=stdin, errors_apart=True
    )
    if done.stopped_because:
        raise Unclear(f"{program} gave no answer: {done.stopped_because}.")
    return done.exit_code, done.output, done.errors
