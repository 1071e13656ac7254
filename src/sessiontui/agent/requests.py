"""Sending one request: visible retries, the bill, and a word on any unexpected cache miss."""

import asyncio
from contextlib import aclosing
from itertools import count

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.editing import CONTINUE
from sessiontui.agent.frontend import Activity, Delta, Notice, StreamStarted
from sessiontui.economy.misses import explain_miss
from sessiontui.journal.events import Billed, Cost, Purpose, Requested
from sessiontui.provider.client import Request
from sessiontui.provider.errors import ApiError, TransientError
from sessiontui.provider.reply import Reply
from sessiontui.text import short_count, short_duration
from sessiontui.window.request import build_request

_WAITS = (0.5, 2, 6)  # seconds before each retry
_LONGEST_WAIT = 120
_ACTIVITIES = {"turn": "Waiting for the model", "subagent": "Thinking", "summary": "Writing a summary"}


async def converse(conversation: Conversation) -> Reply:
    """Send the window, and journal the reply, or as much as came of it."""
    window = conversation.window
    if not window.unanswered:
        conversation.record(CONTINUE)
    request = build_request(window, conversation.services.config.cache_lifetime)
    exchange = Exchange(conversation, request, conversation.purpose)
    conversation.record(Requested())
    unfinished = "failed"
    try:
        return await exchange.run()
    except asyncio.CancelledError:
        unfinished = "interrupted"
        raise
    finally:
        conversation.record(exchange.reply.as_event(unfinished))


class Exchange:
    """`reply` holds what has arrived, also after a failure or an interrupt."""

    def __init__(self, conversation: Conversation, request: Request, purpose: Purpose) -> None:
        self.reply = Reply()
        self._conversation = conversation
        self._request = request
        self._purpose = purpose

    async def run(self) -> Reply:
        conversation = self._conversation
        for attempt in count():
            try:
                await self.attempt()
                break
            except TransientError as error:
                if attempt == len(_WAITS):
                    raise ApiError(f"{error} Gave up after {attempt + 1} tries.") from None
                wait = max(_WAITS[attempt], error.retry_after or 0)
                if wait > _LONGEST_WAIT:
                    raise ApiError(f"{error} It asks for a wait of {short_duration(wait)}.") from None
                conversation.emit(Activity(f"Retrying in {max(1, wait):.0f}s. {error}", kind="retry"))
                await conversation.services.clock.sleep(wait)
        return self.reply

    async def attempt(self) -> Reply:
        conversation, request = self._conversation, self._request
        self.reply, started = Reply(), conversation.now
        if self._purpose in _ACTIVITIES:
            conversation.emit(Activity(_ACTIVITIES[self._purpose], kind="request"))
            conversation.emit(StreamStarted())
        if not conversation.window.model.local:
            previous = next((bill.message_id for bill in conversation.state.own_bills), None)
            request = request | {"diagnostics": {"previous_message_id": previous or None}}
        try:
            events = conversation.services.provider.events(request, only_locally=conversation.window.model.local)
            async with aclosing(events):
                async for event in events:
                    if (delta := self.reply.feed(event)) and self._purpose == "turn":
                        conversation.emit(Delta(*delta))
                    elif event["type"] == "message_start":
                        self._note_cache(started)
        finally:
            self._bill(started)
        if self.reply.stop_reason is None:
            raise TransientError("The reply ended before it was complete.")
        return self.reply

    def _note_cache(self, started: float) -> None:
        conversation, usage = self._conversation, self.reply.usage
        cache = conversation.cache
        expected = 0 if cache.was_rewritten or self._purpose != "turn" else cache.warm_tokens(started)
        if usage.read < expected / 2:
            reason = explain_miss(conversation.last_request, self._request, self.reply.diagnostics)
            sizes = f"read {short_count(usage.read)} of an expected {short_count(expected)}"
            conversation.emit(Notice(f"Cache miss ({sizes}): {reason}.", "warning"))
        if self._purpose == "turn":
            conversation.last_request = self._request
            if not conversation.window.model.local:
                cache.renew(started, usage)  # the countdown restarts now, not when the stream ends

    def _bill(self, started: float) -> None:
        conversation, usage = self._conversation, self.reply.usage
        if usage.prompt or usage.output:
            model = conversation.window.model
            cost = Cost() if model.local else conversation.services.prices.cost(model.id, usage)
            conversation.record(Billed(self._purpose, model.id, started, usage, cost, self.reply.id))
