"""Carries a compaction out, on request or at the budget."""

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.editing import reanchor, rewrite
from sessiontui.agent.frontend import CompactionReview, Notice, Question
from sessiontui.agent.notes import update_pins
from sessiontui.agent.summaries import SummaryError, summarise
from sessiontui.compaction.chapters import chapter_instruction
from sessiontui.compaction.plan import Plan, plan_compaction
from sessiontui.errors import UserError
from sessiontui.journal.events import Edited
from sessiontui.policy.forecast import is_due
from sessiontui.text import dollars, short_count
from sessiontui.window.items import Item
from sessiontui.window.request import fits

_FACTS_ALONE = "`/compact --facts` compacts without one, from your words and the coded facts."


async def compact(
    conversation: Conversation,
    focus: str = "",
    span: tuple[Item, Item] | None = None,
    *,
    facts_only: bool = False,
) -> str:
    """A compaction that the user asked for, and reviews."""
    update_pins(conversation)
    frontend, spent = conversation.services.frontend, conversation.state.spent
    plan = plan_compaction(conversation.window, conversation.budget, conversation.pins, "manual", span)
    if plan is None:
        return "Nothing new to compact."
    try:
        summary = "" if facts_only else await _chapter(conversation, plan, focus)
    except SummaryError as error:
        options = {
            "facts": "Compact from your words and the coded facts alone",
            "no": "Leave the history as it is",
        }
        if await frontend.ask(Question("The summary failed", options, str(error))) != "facts":
            raise UserError(f"{error} The history is unchanged. {_FACTS_ALONE}") from None
        summary = ""
    cost = conversation.state.spent - spent if conversation.quoter.has_price else None
    edit = await frontend.review(CompactionReview(plan, summary, cost, conversation.quote))
    if edit is None:
        return "Compaction cancelled. The history is unchanged."
    await apply_edit(conversation, edit)
    return ""


async def apply_edit(conversation: Conversation, edit: Edited) -> None:
    rewrite(conversation, edit)
    conversation.emit(Notice(f"{conversation.window.last_change}. /undo takes it back.", "unattended"))
    await reanchor(conversation)


async def compact_if_due(conversation: Conversation, *, was_refused: bool = False) -> None:
    """Before a request. It makes one try; then the request goes if it can, or the user is told why not."""
    window = conversation.window
    must = was_refused or not fits(window)
    if not must and not is_due(window, conversation.threshold):
        return
    mode = conversation.services.config.auto_compact
    if mode == "off" and not must:
        return
    if mode == "on" or await _agrees(conversation):
        await compact_unattended(conversation, must=must)
    elif must:
        raise UserError("The window is full. Use /compact or /handoff, or elide items in /inspect.")
    if not fits(window):
        raise UserError(f"The window is still too full to send. {_what_remains(conversation)}")
    if is_due(window, conversation.threshold):
        conversation.compaction_postponed_at = window.total


async def compact_unattended(conversation: Conversation, *, must: bool = False, fully: bool = False) -> None:
    """`must`: the request cannot go as it is. `fully`: summarise even if eliding would do."""
    window, budget = conversation.window, conversation.budget
    plan = plan_compaction(window, budget, conversation.pins, "automatic", fully=fully or must)
    if plan and not await carry_out_unattended(conversation, plan, must=must):
        return
    if window.total >= budget.tokens:
        conversation.emit(Notice(f"The window is still over its budget. {_what_remains(conversation)}", "warning"))


async def carry_out_unattended(conversation: Conversation, plan: Plan, *, must: bool = False) -> bool:
    """False if the summary failed, and so nothing was changed."""
    spent = conversation.state.spent
    try:
        summary = await _chapter(conversation, plan, "")
    except SummaryError as error:
        if must and error.is_api_failure:  # the request itself would fail too, so nothing is gained
            raise UserError(f"{error} The window is too full to send. {_FACTS_ALONE}") from None
        outcome = "Compacting without one." if must else f"The history is unchanged. {_FACTS_ALONE}"
        conversation.emit(Notice(f"{error} {outcome}", "warning"))
        if not must:
            return False
        summary = ""
    edit = plan.edit(summary)
    quote, cost = conversation.quote(edit), conversation.state.spent - spent
    await apply_edit(conversation, edit)
    conversation.emit(Notice(f"{quote} The summary cost {dollars(cost)}." if cost else str(quote)))
    return True


async def _chapter(conversation: Conversation, plan: Plan, focus: str) -> str:
    if not plan.stretch:
        return ""
    source = sum(item.tokens for item in plan.stretch)
    instruction = chapter_instruction(plan.stretch, plan.follows, min(plan.budget.summary, max(30, source // 2)), focus)
    summary = await summarise(conversation, instruction, plan.stretch)
    if conversation.window.estimator.text(summary) > source:
        raise SummaryError("it was longer than the history that it would replace")
    return summary


async def _agrees(conversation: Conversation) -> bool:
    title = f"The window holds {short_count(conversation.window.total)} tokens. Compact it?"
    question = Question(title, {"yes": "Compact now", "no": "Not now"}, with_yes="yes")
    return await conversation.services.frontend.ask(question) == "yes"


def _what_remains(conversation: Conversation) -> str:
    window = conversation.window
    largest = sorted((*window.prefix, *window.items), key=lambda item: -item.tokens)[:3]
    listing = "; ".join(f"{item.label[:40]} ({short_count(item.tokens)})" for item in largest)
    schemas = sum(item.tokens for item in window.prefix if item.tool)
    mcp = f" MCP schemas take {short_count(schemas)}, and /mcp switches them off." if schemas else ""
    return f"Largest items: {listing}. Unpin something, elide in /inspect, /rewind, or raise the budget.{mcp}"
