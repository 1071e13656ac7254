"""Commands about GitHub Issues."""

from sessiontui.agent.frontend import Notice
from sessiontui.errors import UserError
from sessiontui.journal.events import IssueLinked, Traced
from sessiontui.session import handoffs, seeding
from sessiontui.session.session import Session


async def post(session: Session, argument: str) -> str:
    from sessiontui.session.issues import post_summary

    return await post_summary(session, argument.strip())


async def start_from_issue(session: Session, argument: str) -> str:
    from sessiontui.handoff.github import addresses, api, reading

    if not argument.strip():
        raise UserError("Name the issue: /issue N, or /issue URL.")
    with session.job("Reading the issue"):
        address, issue = await api.issue_at(await addresses.locate(argument.strip(), session.services.project.root))
        comment = reading.newest_handoff(await api.comments(address))
        if not await handoffs.offer_to_save(session):
            return "Cancelled."
        seeding.open_from(session, reading.as_handoff(issue, comment), issue.html_url)
    session.conversation.record(IssueLinked(issue.html_url), Traced("github", f"read {(comment or issue).html_url}"))
    for what, written in (("issue", issue), ("handoff", comment)):
        if written and not written.is_by_team:
            warning = f"The {what} is by {written.author}, outside the repository's team. Read it before you go on."
            session.conversation.emit(Notice(warning, "warning"))
    return f"This is a fresh session that starts from {issue.html_url}\n{reading.credit(issue, comment)}"
