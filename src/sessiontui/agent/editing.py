"""Changing history so that the next request is still valid."""

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.effects import with_effects
from sessiontui.journal.events import AnyEvent, Category, Counted, Noted, Replied, ToolFinished
from sessiontui.window.request import build_request

_PAUSE = Noted("(Pausing while the context is tidied.)", Category.SYSTEM, "", role="assistant")
CONTINUE = Noted("Continue where you left off.", Category.SYSTEM, "")
_PROBE = "."
_PROBE_TOKENS = 4


def reconcile(conversation: Conversation) -> None:
    """Close whatever a crash, an interrupt or a failed write left open. No call is run again."""
    window = conversation.window
    events: list[AnyEvent] = [Replied([], "interrupted")] if window.in_flight else []
    for call_id in window.open_calls:
        if call_id in conversation.state.running_calls:
            text = "Outcome unknown: the app stopped during this call. Check its effect before repeating it."
            events.append(with_effects(conversation, ToolFinished(call_id, text, "unknown")))
        else:
            events.append(ToolFinished(call_id, "Not run: the turn was stopped first.", "not run"))
    conversation.record(*events)


def rewrite(conversation: Conversation, event: AnyEvent) -> None:
    """Apply an edit. The API lets no thinking of an open tool round go, so the round is closed with it."""
    conversation.record(event, *_round_ending(conversation))


def close_round(conversation: Conversation) -> None:
    conversation.record(*_round_ending(conversation))


async def reanchor(conversation: Conversation) -> None:
    """After an edit the total is an estimate again, until the server counts it."""
    window = conversation.window
    if any("type" in tool for tool in window.opened.tools):  # it refuses to count with the web tools
        return
    items = [*window.prefix, *window.items]
    needs_probe = not window.unanswered  # a request may not end with the assistant
    request = build_request(window, None, _PROBE if needs_probe else "")
    counted = await conversation.services.provider.count_tokens(request, only_locally=window.model.local)
    if counted and [*window.prefix, *window.items] == items and not window.in_flight:
        conversation.record(Counted(counted - _PROBE_TOKENS if needs_probe else counted))


def _round_ending(conversation: Conversation) -> list[Noted]:
    return [_PAUSE] if conversation.window.has_open_round else []
