"""Posting a summary to a GitHub issue."""

import asyncio
import re
from dataclasses import dataclass, replace

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Notice, Question
from sessiontui.errors import UserError
from sessiontui.handoff.github import api
from sessiontui.handoff.github.addresses import Address, Repository, locate, repository_of
from sessiontui.handoff.github.api import About, Issue, Post
from sessiontui.handoff.github.gh import Unclear
from sessiontui.handoff.github.writing import Outgoing, continuation_prompt
from sessiontui.handoff.library import Summary, summaries
from sessiontui.journal.events import HandedOff, IssueLinked, Traced
from sessiontui.journal.state import TaskState
from sessiontui.session.seeding import origin_of_seed
from sessiontui.session.session import Session
from sessiontui.text import one_line, printable, stems

NEW = "new"
_MOST_OFFERED = 8
_ABSENT = "absent"
_LOOKS_FIRST = "It is not known whether GitHub took it. The same command looks for it before sending again."


class _Cancelled(Exception):
    pass


@dataclass(frozen=True)
class _Target:
    repository: Repository
    about: About
    issue: Issue | None  # None: one is to be created

    def address(self, issue: Issue) -> Address:
        return Address(self.repository, issue.number)


async def post_summary(session: Session, reference: str) -> str:
    """`reference` is N, #N, a URL, "new" or nothing."""
    with session.job("Talking to GitHub") as conversation:
        summary, is_this_tasks = _summary_to_post(conversation)
        posting = _Posting(conversation, summary, is_this_tasks)
        try:
            return await posting.run(reference)
        except _Cancelled:
            return f"Cancelled. {posting.outcome}"
        except UserError as error:
            raise UserError(f"{conversation.services.secrets.scrub(str(error))} {posting.outcome}") from None
        except asyncio.CancelledError:
            conversation.emit(Notice(posting.outcome, "warning"))
            raise


class _Posting:
    def __init__(self, conversation: Conversation, summary: Summary, is_this_tasks: bool) -> None:
        services = conversation.services
        services.learn_secrets()
        self._conversation, self._summary, self._is_this_tasks = conversation, summary, is_this_tasks
        self._root, self._path = services.project.root, services.project.show(summary.path)
        self._outgoing = Outgoing.of(summary, self._root, services.secrets)
        self._created = ""
        self._is_in_doubt = False

    @property
    def outcome(self) -> str:
        """For when it ends early."""
        if self._is_in_doubt:
            state = f"Created {self._created}. {_LOOKS_FIRST}" if self._created else _LOOKS_FIRST
        else:
            state = f"Created {self._created}, but no comment was posted." if self._created else "Nothing was posted."
        return f"{state} The local file {self._path} stands."

    async def run(self, reference: str) -> str:
        outgoing = self._outgoing
        named = reference or self._journalled_link()
        # Front matter is text that anyone may have edited, so it proposes an issue and cannot name one for --yes.
        target = await self._find(named or self._summary.handoff.fact("issue") or self._conversation.state.issue)
        issue = target.issue
        if issue and (posted := await api.marked_comment(target.address(issue), outgoing.comment_marker)):
            if named:
                self._link(issue)
            return self._result(f"Already posted by {posted.author}:", issue, posted)
        await self._confirm(target, is_named=bool(named))
        try:
            issue = issue or await self._create(target)
            self._sending(f"sending a comment to {issue.html_url}")
            text = outgoing.comment(issue.html_url)
            posted = await api.add_comment(target.address(issue), text, outgoing.comment_marker)
        except UserError as error:
            self._is_in_doubt = isinstance(error, Unclear)
            self._conversation.record(Traced("github", "outcome unknown" if self._is_in_doubt else "refused"))
            raise
        finally:
            if issue and self._is_in_doubt:  # posted, or perhaps so: the next attempt must look in the same place
                self._link(issue)
        self._conversation.record(Traced("github", f"posted {posted.html_url}"))
        return self._result("Posted", issue, posted)

    def _journalled_link(self) -> str:
        """The link of the summary's own task, which is not this session's once that task is finished."""
        conversation, store = self._conversation, self._conversation.services.store
        if self._is_this_tasks and conversation.state.issue:
            return conversation.state.issue
        entries = store.entries(self._summary.handoff.fact("session"), kinds=(HandedOff, IssueLinked))
        events = [entry.event for entry in entries]
        return TaskState.of(events).issue if HandedOff(self._path) in events else ""

    async def _find(self, reference: str) -> _Target:
        if reference and reference.lower() != NEW:
            address, issue = await api.issue_at(await locate(reference, self._root))
            return _Target(address.repository, await api.about(address.repository), issue)
        repository = await repository_of(self._root)
        about = await api.about(repository)
        repository = replace(repository, name=about.full_name)
        found = await api.marked_issue(repository, self._outgoing.issue_marker)  # from an earlier attempt
        return _Target(repository, about, found if found or reference else await self._choose(repository))

    async def _choose(self, repository: Repository) -> Issue | None:
        wanted = stems(self._outgoing.title)
        in_branch = re.findall(r"\d+", self._summary.handoff.fact("branch"))

        def likeness(issue: Issue) -> int:
            shared = 3 * len(wanted & stems(issue.title)) + len(wanted & stems(issue.text[:1000]))
            return shared + 6 * (str(issue.number) in in_branch)

        issues = await api.open_issues(repository)
        ranked = (await asyncio.to_thread(sorted, issues, key=likeness, reverse=True))[:_MOST_OFFERED]
        if not ranked:
            return None
        offered = {str(issue.number): issue for issue in ranked}
        labels = {number: f"#{number} {printable(one_line(issue.title, 70))}" for number, issue in offered.items()}
        create = {NEW: "Create a new issue"}
        options = labels | create if likeness(ranked[0]) else create | labels
        detail = f"Open issues of {repository}, closest first. /post N names any other."
        question = Question(f"Which issue is “{self._outgoing.title}” for?", options, detail, unattended=_ABSENT)
        return offered.get(await self._ask(question, "Name the issue: /post N, or /post new."))

    async def _confirm(self, target: _Target, *, is_named: bool) -> None:
        outgoing, issue, audience = self._outgoing, target.issue, target.about.audience
        readers = "" if target.about.private else ": anyone can read this"
        other_task = "" if self._is_this_tasks else " (not of this session's task)"
        lines = [f"{target.repository} is {audience}{readers}.", f"From: {self._path}{other_task}"]
        if issue:
            title, action = f"Post this comment to #{issue.number} in a {audience} repository?", "Post the comment"
            closed = " (closed)" if issue.state == "closed" else ""
            lines.append(f"To: {issue.html_url} “{printable(one_line(issue.title))}”{closed}")
            lines.append(f"\n{outgoing.comment(issue.html_url)}")
        else:
            title, action = f"Create this issue in a {audience} repository?", "Create it and post the comment"
            lines.append(f"To: a new issue, “{outgoing.title}”\n\n{outgoing.issue_body()}")
            lines.append("\nThe comment, with the issue's number in place of NEW:")
            lines.append(f"\n{outgoing.comment(f'{target.about.html_url}/issues/NEW')}")
        options = {"post": action, "cancel": "Post nothing"}
        question = Question(title, options, "\n".join(lines), unattended=_ABSENT, with_yes="post" if is_named else None)
        command = f"/post {issue.html_url if issue else NEW}"
        await self._ask(question, "Add --yes to post this." if is_named else f"--yes needs it named: {command}.")

    async def _ask(self, question: Question, if_absent: str) -> str:
        answer = await self._conversation.services.frontend.ask(question)
        if answer == _ABSENT:
            raise UserError(if_absent)
        if answer is None or answer == "cancel":
            raise _Cancelled
        return answer

    async def _create(self, target: _Target) -> Issue:
        outgoing = self._outgoing
        self._sending(f"creating an issue in {target.repository}")
        issue = await api.add_issue(target.repository, outgoing.title, outgoing.issue_body(), outgoing.issue_marker)
        self._created = issue.html_url
        self._conversation.record(Traced("github", f"created {issue.html_url}"))
        self._link(issue)
        return issue

    def _sending(self, what: str) -> None:
        self._conversation.record(Traced("github", what))
        self._is_in_doubt = True

    def _link(self, issue: Issue) -> None:
        """A finished task's issue must not collect the next task's handoffs."""
        if not self._outgoing.is_finished and self._conversation.state.issue != issue.html_url:
            self._conversation.record(IssueLinked(issue.html_url))

    def _result(self, verb: str, issue: Issue, posted: Post) -> str:
        lines = [f"{verb} {posted.html_url}"]
        if not self._outgoing.is_finished:
            lines.append(f"To continue: sessiontui --issue {issue.html_url}")
            lines.append(f"In any other tool: {continuation_prompt(issue.html_url)}")
        return "\n".join(lines)


def _summary_to_post(conversation: Conversation) -> tuple[Summary, bool]:
    """The one that the session started from, else the task's latest, else the project's; and if it is this task's."""
    project, origin = conversation.services.project, origin_of_seed(conversation.window)
    found = summaries(project)
    started_from = [summary for summary in found if project.show(summary.path) == origin]
    of_task = [summary for summary in found if summary.handoff.fact("task") == conversation.info.task]
    if not (summary := next(iter(started_from or of_task or found), None)):
        raise UserError("There is no summary to post. /handoff writes one. Nothing was posted.")
    if summary.problem or not summary.handoff.body:
        raise UserError(f"{summary.problem or f'{project.show(summary.path)} is empty.'} Nothing was posted.")
    summary.handoff.require_known_format()
    return summary, summary in of_task or (summary in started_from and summary.handoff.fact("status") != "finished")
