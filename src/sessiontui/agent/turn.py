"""The turn loop: request, tools, request, until the model has answered everything."""

from msgspec.structs import replace

from sessiontui.agent.compactor import apply_edit, compact_if_due
from sessiontui.agent.conversation import Conversation
from sessiontui.agent.delegation import Delegation
from sessiontui.agent.editing import reconcile, rewrite
from sessiontui.agent.frontend import Notice
from sessiontui.agent.notes import update_notes
from sessiontui.agent.requests import converse
from sessiontui.agent.spending import TurnLimit, warn_of_price_tier
from sessiontui.agent.tool_round import run_round
from sessiontui.compaction.stubs import bulk_stubs
from sessiontui.errors import UserError
from sessiontui.journal.events import Counted, Edited, ModelSet, ThinkingDropped
from sessiontui.provider.errors import ApiError, StaleThinkingError, TooLongError
from sessiontui.provider.reply import Reply

_CUT_OFF = ("max_tokens", "model_context_window_exceeded")


async def run_turn(conversation: Conversation) -> None:
    window, limit = conversation.window, TurnLimit(conversation)
    try:
        while True:
            update_notes(conversation)
            await limit.check(conversation)
            warn_of_price_tier(conversation)
            await compact_if_due(conversation)
            reply, turn_sent = await _reply_with_repairs(conversation)
            if window.open_calls:
                await run_round(conversation, Delegation(conversation, limit).run)
            elif window.turn == turn_sent and reply.stop_reason != "pause_turn":
                _report_ending(conversation, reply)
                return
    finally:
        reconcile(conversation)


async def _reply_with_repairs(conversation: Conversation) -> tuple[Reply, int]:
    """The reply, and the number of the last user message that it saw. Each repair is tried once."""
    window = conversation.window
    tried: set[type[ApiError]] = set()
    while True:
        turn_sent = window.turn
        try:
            return await converse(conversation), turn_sent
        except (StaleThinkingError, TooLongError) as error:
            if type(error) in tried:
                raise
            tried.add(type(error))
            if isinstance(error, TooLongError):
                await _shrink(conversation, error)
            else:
                rewrite(conversation, ThinkingDropped())
                conversation.emit(Notice("The API rejected stored thinking, so it was dropped.", "warning"))


async def _shrink(conversation: Conversation, error: TooLongError) -> None:
    """The meter was wrong: take the server's figures, then make room."""
    window = conversation.window
    if error.limit and error.limit < window.model.window:
        conversation.record(ModelSet(replace(window.model, window=error.limit), window.effort))
    if error.tokens:
        conversation.record(Counted(error.tokens))
    conversation.emit(Notice(f"{error} Making room.", "warning"))
    pdfs = [item for item in window.items if item.block["type"] == "document"]
    if error.status == 413 and pdfs:  # too many bytes, however few tokens; their text stays within reach
        await apply_edit(conversation, Edited("automatic", bulk_stubs(pdfs)))
    else:
        await compact_if_due(conversation, was_refused=True)


def _report_ending(conversation: Conversation, reply: Reply) -> None:
    if reply.stop_reason == "refusal":
        raise UserError("The model refused to answer. /rewind takes the message back.")
    if reply.stop_reason in _CUT_OFF:
        conversation.emit(Notice("The reply was cut off at its length limit. /retry goes on.", "warning"))
    elif not reply.blocks():
        conversation.emit(Notice(f"The reply was empty ({reply.stop_reason}). /retry asks again.", "warning"))
