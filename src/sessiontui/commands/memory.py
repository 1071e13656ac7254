"""Commands about long-term memory."""

from sessiontui.commands.flags import numbered, take_flags
from sessiontui.errors import UserError
from sessiontui.memory.expiry import parse_expiry
from sessiontui.memory.gate import NEVER
from sessiontui.session import memories
from sessiontui.session.session import Session

NOTHING_YET = "Nothing is remembered yet. /remember TEXT keeps a preference."


async def remember(session: Session, argument: str) -> str:
    conversation = session.conversation
    flags, text = take_flags(argument, ("project",), ("until",))
    until = None
    if typed := flags.get("until"):
        until = NEVER if typed.lower() == "never" else parse_expiry(typed, conversation.now)
    return await memories.remember(
        conversation, "fact" if "project" in flags else "preference", text, "the user", until
    )


async def memory(session: Session, argument: str) -> str:
    listed = memories.list_memories(session.conversation)
    if not argument:
        lines = [f"{n}. [{item.state}] {item.memory.text}  ({item.details})" for n, item in enumerate(listed, 1)]
        return "\n".join(lines) or NOTHING_YET
    action, _, number = argument.partition(" ")
    chosen = numbered(listed, number)
    if action not in ("accept", "delete") or not chosen:
        raise UserError("Use /memory accept N or /memory delete N, with a number that /memory lists.")
    if action == "accept":
        return await memories.accept_memory(session.conversation, chosen)
    memories.delete_memory(session.conversation, chosen)
    return "Deleted."
