"""Getting the model to write about the conversation, without the request entering it."""

from collections.abc import Iterator

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.requests import Exchange
from sessiontui.agent.spending import check_caps
from sessiontui.compaction.chapters import words_for
from sessiontui.errors import UserError
from sessiontui.provider.client import Request
from sessiontui.provider.errors import ApiError, StaleThinkingError, TooLongError
from sessiontui.window.clipping import head
from sessiontui.window.items import Item
from sessiontui.window.request import build_request, reply_room

_THINKING_ROOM = 8000
_LEAST_PER_PIECE = 150
_FAULTS = {
    "refusal": "the model refused to write it",
    "tool_use": "the model called a tool instead",
    "max_tokens": "it was cut off",
    "model_context_window_exceeded": "it was cut off",
}


class SummaryError(UserError):
    def __init__(self, cause: str, *, is_api_failure: bool = False) -> None:
        self.is_api_failure = is_api_failure
        super().__init__(f"No usable summary: {cause.rstrip('.')}.")


async def summarise(
    conversation: Conversation, instruction: str, items: list[Item], *, is_foreign: bool = False
) -> str:
    """Asked on the unedited window, to read its warm cache.

    If that cannot be sent, or `items` are from another tool's conversation, they go as text, in pieces.
    """
    window, tokens = conversation.window, conversation.budget.summary
    try:
        check_caps(conversation)
        if not is_foreign and reply_room(window, window.estimator.text(instruction)) >= tokens * 3 // 2:
            is_warm = conversation.cache.warm_tokens(conversation.now) > window.total / 2
            request = build_request(window, conversation.quoter.lifetime if is_warm else None, instruction)
            try:
                return await _write(conversation, request, tokens)
            except (TooLongError, StaleThinkingError):
                pass
        return await _in_pieces(conversation, instruction, items, tokens)
    except ApiError as error:
        raise SummaryError(str(error), is_api_failure=True) from None


async def _in_pieces(conversation: Conversation, instruction: str, items: list[Item], tokens: int) -> str:
    model = conversation.window.model
    pieces = list(_pieces(conversation, items, model.window // 2))
    each = max(_LEAST_PER_PIECE, tokens // max(1, len(pieces)))
    parts = []
    for number, piece in enumerate(pieces, 1):
        prompt = f"<conversation>\n{piece}\n</conversation>\n{instruction}"
        if len(pieces) > 1:
            prompt += f"\nThis is part {number} of {len(pieces)}. Cover it alone, in under {words_for(each)} words."
        room = min(model.max_output, model.window // 4)
        request = {"model": model.id, "max_tokens": room, "messages": [{"role": "user", "content": prompt}]}
        parts.append(await _write(conversation, request, tokens))
    return "\n\n".join(parts)


def _pieces(conversation: Conversation, items: list[Item], tokens: int) -> Iterator[str]:
    text = "\n\n".join(f"[{item.category}] {item.text}" for item in items if item.text and not item.is_thinking)
    text = conversation.services.secrets.mask(text)  # another tool's output was never masked
    while piece := head(text, tokens, conversation.window.estimator):
        yield piece
        text = text[len(piece) :]


async def _write(conversation: Conversation, request: Request, tokens: int) -> str:
    model = conversation.window.model
    may_think = model.thinking != "none" or model.local  # a local one does so unasked
    room = tokens * 2 + (_THINKING_ROOM if may_think else 0)
    reply = await Exchange(conversation, request | {"max_tokens": min(request["max_tokens"], room)}, "summary").run()
    if reply.stop_reason != "end_turn":
        raise SummaryError(_FAULTS.get(reply.stop_reason or "", f"the model stopped with {reply.stop_reason}"))
    if not reply.text.strip():
        raise SummaryError("it was empty")
    return reply.text.strip()
