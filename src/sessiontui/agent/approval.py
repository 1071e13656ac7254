"""Asking the user about a call, and keeping what they grant."""

import asyncio

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Question
from sessiontui.tools.permissions import WRITE_IN_PROJECT, Verdict
from sessiontui.workspace.trust import editing_trust


async def refusal(conversation: Conversation, verdict: Verdict, title: str, subject: str, diff: str = "") -> str:
    """Why the call may not go ahead, or nothing if it may."""
    if verdict.answer != "ask":
        return f"Refused because {verdict.reason}." if verdict.answer == "deny" else ""
    options = {"once": "Allow once"}
    if verdict.grant:
        what = "file changes" if verdict.grant == WRITE_IN_PROJECT else verdict.grant
        options["session"] = f"Allow for this session: {what}"
        options["always"] = f"Always allow in this project: {what}"
    options["no"] = "Refuse"
    detail = f"{subject}\n\nAsking because {verdict.reason}."
    answer = await conversation.services.frontend.ask(Question(title, options, detail, diff, unattended="absent"))
    if answer is None:
        raise asyncio.CancelledError  # Esc stops the turn here as it does anywhere else
    if answer == "session":
        conversation.grant(str(verdict.grant))
    elif answer == "always":
        with editing_trust(conversation.services.project) as trust:
            trust.allow.append(str(verdict.grant))
    elif answer == "absent":
        remedy = "" if verdict.is_firm else " --allow would permit it."
        return f"Refused: it needs approval because {verdict.reason}, and nobody is here to give it.{remedy}"
    return "Refused by the user." if answer == "no" else ""
