"""Commands about subagents and MCP servers."""

from typing import get_args

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.delegation import outcome
from sessiontui.agent.specialists import FOLDER, specialists
from sessiontui.commands.flags import numbered
from sessiontui.config import config_dir
from sessiontui.errors import UserError
from sessiontui.files import from_home
from sessiontui.journal.events import Delegated
from sessiontui.session import records
from sessiontui.session.mcp_listing import mcp_rows, why_no_servers
from sessiontui.session.session import Session
from sessiontui.text import dollars, short_count
from sessiontui.tools.mcp.settings import Use
from sessiontui.window.window import Window

USES: tuple[Use, ...] = get_args(Use)


async def agents(session: Session, argument: str) -> str:
    conversation = session.conversation
    runs = conversation.state.subagents
    if argument:
        if not (run := numbered(runs, argument)):
            raise UserError("Give the number of a subagent that /agents lists.")
        return records.as_markdown(window_of(conversation, run), f"Subagent {run.session}", session.services.secrets)
    lines = [f"{number}. {run.specialist}: {run.label} ({outcome(run)})" for number, run in enumerate(runs, 1)]
    return "\n".join([*(lines or ["No subagent has run in this session."]), "", roster(conversation)])


def window_of(conversation: Conversation, run: Delegated) -> Window:
    if not (entries := conversation.services.store.entries(run.session)):
        raise UserError("That subagent never started, or its transcript has been deleted.")
    return Window(entries)


def roster(conversation: Conversation) -> str:
    lines = [
        f"{name}: {', '.join(one.tools)}; {one.seconds:g} s, {short_count(one.tokens)} tokens, {dollars(one.usd)}"
        for name, one in specialists(conversation.services.project, conversation.warn_once).items()
    ]
    return "\n  ".join([f"Specialists (add yours as NAME.toml in {from_home(config_dir() / FOLDER)}):", *lines])


async def mcp(session: Session, argument: str) -> str:
    await session.services.mcp.retry_failed()
    await session.start_servers()
    if argument:
        use, _, typed = argument.partition(" ")
        if not (chosen := next((known for known in USES if known == use.lower()), None)):
            raise UserError(f"Use /mcp {' | '.join(USES)} NAME.")
        await choose(session, _named(session.conversation, typed.strip()), chosen)
        await session.start_servers()
    return "\n".join(map(str, mcp_rows(session.conversation))) or why_no_servers(session.conversation)


async def choose(session: Session, name: str, use: Use) -> None:
    """It stops calls at once. The schemas follow with the next message, which names the price of that."""
    session.services.mcp.choose(name, use)
    await session.start_servers(wait=False)


def _named(conversation: Conversation, typed: str) -> str:
    """By a server's name, a tool's, or both as a rule has them."""
    wanted = typed.lower()
    found = [server.rule_name for server in conversation.services.mcp.connections if server.name.lower() == wanted]
    found = found or [row.name for row in mcp_rows(conversation) if f"__{row.name.lower()}".endswith(f"__{wanted}")]
    if len(found) != 1:
        raise UserError(f"Say which: {', '.join(found)}" if found else f"There is no MCP server or tool {typed!r}.")
    return found[0]
