"""Where an issue is: from the project's remotes, a number or a URL. Only plain names get through to `gh`."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.handoff.github import gh
from sessiontui.text import one_line
from sessiontui.workspace.git import git

_HOST = r"(?P<host>[a-z0-9][a-z0-9.-]*)"
_NAME = r"(?P<name>\w[\w.-]*/(?!\.\.?(?:/|$))[\w.-]+?)"
_NUMBER = r"(?P<number>[1-9]\d{0,9})"
_REMOTES = (
    rf"(?:https?|git|ssh|git\+ssh)://(?:[^/]*@)?{_HOST}(?::\d+)?/{_NAME}(?:\.git)?/?",
    rf"(?:[^/@:]+@)?{_HOST}:/?{_NAME}(?:\.git)?/?",
)
_ISSUE = rf"(?:https?://)?{_HOST}/{_NAME}/(?:issues|pull)/{_NUMBER}/?(?:[?#]\S*)?"
_PREFERRED = ("upstream", "github", "origin")  # gh's own order


@dataclass(frozen=True)
class Repository:
    host: str
    name: str  # owner/name

    def __str__(self) -> str:
        return f"{self.host}/{self.name}"


@dataclass(frozen=True)
class Address:
    repository: Repository
    number: int

    @property
    def path(self) -> str:
        return f"repos/{self.repository.name}/issues/{self.number}"


def parse_remote(url: str) -> Repository | None:
    match = next(filter(None, (re.fullmatch(pattern, url, re.I | re.A) for pattern in _REMOTES)), None)
    return _repository(match) if match else None


def parse_issue_url(url: str) -> Address | None:
    match = re.fullmatch(_ISSUE, url, re.I | re.A)
    return Address(_repository(match), int(match["number"])) if match else None


async def locate(reference: str, folder: Path) -> Address:
    """`reference` is N, #N or a URL."""
    if match := re.fullmatch(f"#?{_NUMBER}", reference, re.A):
        return Address(await repository_of(folder), int(match["number"]))
    if not (address := parse_issue_url(reference)):
        raise UserError(f"“{one_line(reference)}” is neither an issue's number nor its URL.")
    if not await gh.is_github(host := address.repository.host):
        raise UserError(f"gh is not logged in to {host}, so it is not contacted.")
    return address


async def repository_of(folder: Path) -> Repository:
    others = []
    for url in await asyncio.to_thread(_remote_urls, folder):
        if repository := parse_remote(url):
            if await gh.is_github(repository.host):
                return repository
            if not url.startswith(("http://", "https://", "git://")):
                host = await _behind_ssh_alias(repository.host)
                if host != repository.host and await gh.is_github(host):
                    return replace(repository, host=host)
            others.append(repository.host)
    hint = f" If {others[0]} is GitHub Enterprise, run `gh auth login --hostname {others[0]}`." if others else ""
    raise UserError(f"This project has no GitHub remote.{hint}")


def _remote_urls(folder: Path) -> list[str]:
    """The one chosen by `gh repo set-default` comes first."""
    urls = dict(re.findall(r"^(\S+)\t(.+) \(fetch\)", git(folder, "remote", "-v"), re.M))
    chosen = re.findall(r"^remote\.(\S+)\.gh-resolved base$", git(folder, "config", "--get-regexp", "^remote"), re.M)
    return [urls[name] for name in dict.fromkeys((*chosen, *_PREFERRED, *urls)) if name in urls]


async def _behind_ssh_alias(host: str) -> str:
    with suppress(UserError):
        _, settings, _ = await gh.run("ssh", "-G", "--", host)  # prints the config and connects to nothing
        if match := re.search(f"^hostname {_HOST}$", settings, re.M):
            return _canonical(match["host"])
    return host


def _repository(match: re.Match[str]) -> Repository:
    return Repository(_canonical(match["host"]), match["name"])


def _canonical(host: str) -> str:
    return "github.com" if host.lower() in ("www.github.com", "ssh.github.com") else host.lower()
