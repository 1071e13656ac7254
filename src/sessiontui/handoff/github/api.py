"""What is read from GitHub, and the two things that are added to it: an issue and a comment."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import msgspec
from msgspec import Struct

from sessiontui.errors import UserError
from sessiontui.handoff.github import gh
from sessiontui.handoff.github.addresses import Address, Repository, parse_issue_url

_T = TypeVar("_T")
_MOST_ISSUE_PAGES = 5


class Account(Struct, frozen=True):
    login: str


class Post(Struct, frozen=True, kw_only=True):
    """A comment, or an issue's opening text."""

    html_url: str
    body: str | None = None
    user: Account | None = None  # none once the account is deleted
    author_association: str = "NONE"
    created_at: str = ""

    @property
    def text(self) -> str:
        return self.body or ""

    @property
    def is_by_team(self) -> bool:
        return self.author_association in ("OWNER", "MEMBER", "COLLABORATOR")

    @property
    def author(self) -> str:
        association = self.author_association.lower().replace("none", "no association").replace("_", " ")
        return f"{self.user.login if self.user else 'a deleted account'} ({association})"


class Issue(Post, frozen=True, kw_only=True):
    number: int
    title: str
    state: str = "open"
    pull_request: object = None


class About(Struct, frozen=True):
    """A repository."""

    full_name: str
    html_url: str
    private: bool
    visibility: str = ""

    @property
    def audience(self) -> str:
        return (self.visibility or "private") if self.private else "PUBLIC"


async def about(repository: Repository) -> About:
    return _decoded(await gh.request(repository.host, f"repos/{repository.name}"), About)


async def issue_at(address: Address) -> tuple[Address, Issue]:
    """With its present address, since repositories are renamed and issues are transferred."""
    host = address.repository.host
    issue = _decoded(await gh.request(host, address.path), Issue)
    if issue.pull_request is not None:
        raise UserError(f"{issue.html_url} is a pull request, not an issue.")
    moved = parse_issue_url(issue.html_url) or address
    return Address(replace(moved.repository, host=host), moved.number), issue


async def open_issues(repository: Repository) -> list[Issue]:
    """Listed, not searched: a query would send words of the summary before the user has agreed."""
    query = "state=open&sort=updated&direction=desc"
    found = await _pages(repository.host, f"repos/{repository.name}/issues", query, list[Issue], _MOST_ISSUE_PAGES)
    return [issue for issue in found if issue.pull_request is None]


async def comments(address: Address) -> list[Post]:
    """All of them, oldest first."""
    return await _pages(address.repository.host, f"{address.path}/comments", "", list[Post])


async def marked_comment(address: Address, marker: str) -> Post | None:
    return next((post for post in await comments(address) if post.text.startswith(marker)), None)


async def marked_issue(repository: Repository, marker: str) -> Issue | None:
    query = "state=all&sort=created&direction=desc"
    found = await _pages(repository.host, f"repos/{repository.name}/issues", query, list[Issue], _MOST_ISSUE_PAGES)
    marked = (issue for issue in reversed(found) if issue.pull_request is None and issue.text.startswith(marker))
    return next(marked, None)


async def add_comment(address: Address, text: str, marker: str) -> Post:
    host, path = address.repository.host, f"{address.path}/comments"
    return await _add(host, path, {"body": text}, Post, lambda: marked_comment(address, marker))


async def add_issue(repository: Repository, title: str, text: str, marker: str) -> Issue:
    host, path = repository.host, f"repos/{repository.name}/issues"
    return await _add(host, path, {"title": title, "body": text}, Issue, lambda: marked_issue(repository, marker))


async def _add(
    host: str, path: str, payload: dict[str, str], kind: type[_T], read_back: Callable[[], Awaitable[_T | None]]
) -> _T:
    """Never sends twice: a request that is not visible yet may still be on its way."""
    try:
        return _decoded(await gh.request(host, path, payload), kind)
    except gh.Unclear:
        with suppress(UserError):
            if found := await read_back():
                return found
        raise


async def _pages(host: str, path: str, query: str, kind: type[list[_T]], most: int | None = None) -> list[_T]:
    found: list[_T] = []
    seen: set[str] = set()
    query = f"per_page=100&{query}".rstrip("&")
    while query and query not in seen and len(seen) != most:
        seen.add(query)
        response = await gh.request(host, f"{path}?{query}")
        found += _decoded(response, kind)
        query = response.next_query
    return found


def _decoded(response: gh.Response, kind: type[_T]) -> _T:
    try:
        return msgspec.json.decode(response.body, type=kind)
    except msgspec.DecodeError as error:
        raise gh.Unclear(f"GitHub's answer could not be read: {error}.") from None
