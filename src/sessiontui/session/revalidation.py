"""A session is checked against the present before it sends anything."""

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.editing import reanchor, rewrite
from sessiontui.agent.frontend import Activity, Notice, Question
from sessiontui.agent.opening import opening
from sessiontui.journal.events import GrantsSet, Opened, ThinkingDropped, Traced
from sessiontui.text import dollars, plural

_GRANTS_LAST = 12 * 3600  # without use


async def revalidate(conversation: Conversation) -> None:
    """Rules, caps and the model are read afresh anyway, and an approval that was pending never ran."""
    outcomes = list(filter(None, [await update_tools(conversation)]))
    if (paused_at := conversation.paused_at) is not None:
        outcomes.insert(0, "rules, caps and model checked")
        if (grants := conversation.state.grants) and conversation.now - paused_at > _GRANTS_LAST:
            conversation.record(GrantsSet([]))
            lapsed = f"This session's grants have lapsed, and will be asked for again: {', '.join(grants)}"
            conversation.emit(Notice(lapsed))
            outcomes.append(f"{plural(len(grants), 'grant')} lapsed")
    if outcomes:
        conversation.record(Traced("revalidation", "; ".join(outcomes)))
    conversation.paused_at = None


async def update_tools(conversation: Conversation) -> str:
    """They change with the release, the model, the web setting and MCP servers. Returns what came of it."""
    services, window = conversation.services, conversation.window
    await services.mcp.follow(services.config)
    if starting := services.mcp.starting:
        conversation.emit(Activity(f"Starting MCP servers: {', '.join(server.name for server in starting)}"))
        await services.mcp.wait()
    for server in services.mcp.connections:
        if server.schemas is None and services.mcp.use_of(server) != "off":
            state = server.problem or "is still starting"
            conversation.warn_once(services.secrets.mask(f"The MCP server {server.name} {state}."))
    if services.mcp.file_problem:
        conversation.warn_once(services.mcp.file_problem)
    await refit_if_unsent(conversation)
    wanted = _wanted(conversation)
    # The API runs its own tools, so those stop only by leaving the request.
    names = [tool["name"] for tool in wanted.tools]
    must = any("type" in tool and tool["name"] not in names for tool in window.opened.tools)
    if not must and wanted.tools in (window.opened.tools, conversation.declined_tools):
        return ""
    if not must and not await _agrees(conversation):
        conversation.declined_tools = wanted.tools
        return "old tool definitions kept"
    rewrite(conversation, ThinkingDropped())
    conversation.record(wanted)
    conversation.emit(Notice(f"This session now has the current tools: {plural(len(wanted.tools), 'schema')}."))
    return "tools updated"


async def refit_if_unsent(conversation: Conversation) -> None:
    """Until the model has seen the prefix, changing it costs nothing."""
    window = conversation.window
    is_unsent = not window.in_flight and not any(item.role == "assistant" for item in window.history)
    if is_unsent and (wanted := _wanted(conversation)) != window.opened:
        conversation.record(wanted)
        if any(item.tool for item in window.prefix):  # estimates of many schemas are rough
            await reanchor(conversation)


def _wanted(conversation: Conversation) -> Opened:
    window = conversation.window
    return opening(conversation.services, window.mode, window.model, window.opened.tools)


async def _agrees(conversation: Conversation) -> bool:
    """New tools lose the cache, so they are asked about unless it is cold."""
    total, warm = conversation.window.total, conversation.cache.warm_tokens(conversation.now)
    if not warm:
        return True
    cold_price, warm_price = (dollars(conversation.quoter.request(total, cached)) for cached in (0, warm))
    options = {"yes": f"Update them: the next message costs {cold_price}", "no": f"Keep the old: {warm_price}"}
    detail = "A tool that is gone or switched off cannot run either way."
    title = "The tools have changed since this session began"
    question = Question(title, options, detail, unattended="no", with_yes="yes")
    return await conversation.services.frontend.ask(question) == "yes"
