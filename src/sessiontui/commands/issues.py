"""Commands about GitHub Issues."""

from sessiontui.session.session import Session


async def post(session: Session, argument: str) -> str:
    raise NotImplementedError


async def start_from_issue(session: Session, argument: str) -> str:
    raise NotImplementedError
