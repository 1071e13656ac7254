"""A resumed session is checked against the present before it sends anything."""

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.editing import rewrite
from sessiontui.agent.frontend import Notice, Question
from sessiontui.journal.events import GrantsSet, Opened, ThinkingDropped, Traced
from sessiontui.text import dollars, plural
from sessiontui.tools.toolbox import schemas

_GRANTS_LAST = 12 * 3600  # without use


async def revalidate(conversation: Conversation) -> None:
    """Rules, caps and the model are read afresh anyway, and an approval that was pending never ran."""
    if (paused_at := conversation.paused_at) is None:
        return
    grants, opened = conversation.state.grants, conversation.window.opened
    outcomes = ["rules, caps and model checked"]
    if grants and conversation.now - paused_at > _GRANTS_LAST:
        conversation.record(GrantsSet([]))
        conversation.emit(
            Notice(f"This session's grants have lapsed, and will be asked for again: {', '.join(grants)}")
        )
        outcomes.append(f"{plural(len(grants), 'grant')} lapsed")
    if opened.tools and opened.tools != schemas():
        outcomes.append("tools updated" if await _update_tools(conversation) else "old tool definitions kept")
    conversation.record(Traced("revalidation", "; ".join(outcomes)))
    conversation.paused_at = None


async def _update_tools(conversation: Conversation) -> bool:
    """It loses the cache, so it is asked about unless the cache is cold."""
    total, warm = conversation.window.total, conversation.cache.warm_tokens(conversation.now)
    if warm:
        cold_price, warm_price = (dollars(conversation.quoter.request(total, cached)) for cached in (0, warm))
        options = {"yes": f"Update them: the next message costs {cold_price}", "no": f"Keep the old: {warm_price}"}
        detail = "A tool that this release no longer has cannot run either way."
        question = Question("The tools have changed since this session began", options, detail, unattended="no")
        if await conversation.services.frontend.ask(question) != "yes":
            return False
    rewrite(conversation, ThinkingDropped())
    conversation.record(Opened(conversation.window.opened.system, schemas()))
    conversation.emit(Notice("This session now has the current release's tools."))
    return True
