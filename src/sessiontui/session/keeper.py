"""Watches the cache's clock: warns before it lapses, and keeps it warm where that pays."""

from typing import TYPE_CHECKING

from sessiontui.agent.compactor import compact_unattended
from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Alert, Notice
from sessiontui.agent.requests import Exchange
from sessiontui.agent.spending import check_caps
from sessiontui.errors import UserError
from sessiontui.policy.advice import Choice, Stakes, can_keep_warm, choices, stakes
from sessiontui.text import countdown, dollars
from sessiontui.window.request import keep_alive_request

if TYPE_CHECKING:
    from sessiontui.session.session import Session

_WORKED = 0.9  # of the cached tokens read back


class CacheKeeper:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._pause: object = None  # the bill of the request since which the next two choices hold
        self._warm_until = 0.0
        self._left_to_lapse = False
        self._alerted_for = 0.0
        self._is_acting = False

    def _catch_up(self) -> Conversation:
        """The open conversation. What the user chose for one pause ends with the next turn's request."""
        conversation = self._session.conversation
        last = next((bill for bill in reversed(conversation.state.bills) if bill.purpose == "turn"), None)
        if last is not self._pause:
            self._pause, self._warm_until, self._left_to_lapse = last, 0, False
        return conversation

    @property
    def stakes(self) -> Stakes | None:
        conversation = self._catch_up()
        return stakes(conversation.window.total, conversation.cache, conversation.quoter)

    @property
    def is_costly(self) -> bool:
        at_stake = self.stakes
        return bool(at_stake and at_stake.loss >= self._session.services.config.quiet_below_usd)

    @property
    def is_costly_and_cold(self) -> bool:
        conversation, at_stake = self._catch_up(), self.stakes
        is_costly = at_stake and at_stake.cold >= self._session.services.config.quiet_below_usd
        return bool(is_costly) and conversation.cache.has_lapsed(conversation.now)

    @property
    def is_keeping_warm(self) -> bool:
        conversation = self._catch_up()
        if self._left_to_lapse or not can_keep_warm(conversation.window, conversation.cache):
            return False
        by_policy = self._session.services.config.when_idle == "keep-warm" and self.is_costly
        return self.was_asked_to_keep_warm or by_policy or bool(conversation.state.running_calls)

    @property
    def was_asked_to_keep_warm(self) -> bool:
        """For longer than the cache now has left."""
        cache = self._catch_up().cache
        return not self._left_to_lapse and self._warm_until > cache.started + cache.lifetime

    @property
    def is_warning(self) -> bool:
        conversation = self._catch_up()
        is_expiring = conversation.cache.is_expiring(conversation.now)
        return is_expiring and not self._left_to_lapse and not self.is_keeping_warm

    def choices(self, away: float | None = None) -> list[Choice]:
        """For an absence of `away` seconds. One of unknown length is taken to need one more lifetime."""
        conversation = self._catch_up()
        cache = conversation.cache
        beyond = cache.ping_interval if away is None else away - cache.seconds_left(conversation.now)
        return choices(conversation.window, conversation.budget, cache, conversation.quoter, beyond)

    def keep_warm(self, seconds: float = float("inf")) -> None:
        conversation = self._catch_up()
        if not conversation.cache.seconds_left(conversation.now):
            raise UserError("There is no warm cache to keep.")
        if not can_keep_warm(conversation.window, conversation.cache):
            edited = conversation.cache.was_rewritten
            cause = "the history was edited since the last request" if edited else "this model has no keep-alive"
            raise UserError(f"The cache cannot be kept warm: {cause}.")
        self._warm_until, self._left_to_lapse = conversation.now + seconds, False

    def let_lapse(self) -> None:
        self._catch_up()
        self._left_to_lapse = True

    async def tick(self) -> None:
        """Front ends call this about once a second."""
        conversation, session = self._catch_up(), self._session
        if self._is_acting or conversation.window.in_flight or not conversation.cache.is_expiring(conversation.now):
            return
        self._is_acting = True
        try:
            if self.is_keeping_warm:
                await self._ping(conversation)
            elif self.is_warning and self.is_costly:
                if session.services.config.when_idle == "compact" and not session.is_busy:
                    await self._compact(conversation)
                elif self._alerted_for != conversation.cache.started:
                    self._alerted_for = conversation.cache.started
                    left = countdown(conversation.cache.seconds_left(conversation.now))
                    conversation.emit(Alert(f"The prompt cache expires in {left}."))
        except UserError as error:
            self._left_to_lapse = True
            conversation.emit(Notice(f"The cache is left to lapse. {error}", "warning"))
        finally:
            self._is_acting = False

    async def _ping(self, conversation: Conversation) -> None:
        cache, at_stake, config = conversation.cache, self.stakes, conversation.services.config
        price = conversation.quoter.request(cache.tokens, cache.tokens)
        if price is None or at_stake is None:
            raise UserError("Keeping it warm has no known price.")
        is_standing_policy = not self._warm_until and not conversation.state.running_calls
        ceiling = min(at_stake.loss, config.idle_cap_usd) if is_standing_policy else at_stake.loss
        spent = _spent_on_pings(conversation)
        if spent + price > ceiling:
            raise UserError(f"Keeping it warm has cost {dollars(spent)}, and more would pass {dollars(ceiling)}.")
        check_caps(conversation)
        expected = cache.tokens
        request = keep_alive_request(conversation.window, conversation.quoter.lifetime)
        reply = await Exchange(conversation, request, "ping").attempt()
        if reply.usage.read < expected * _WORKED:
            raise UserError("The keep-alive request did not read the cache.")
        conversation.emit(Notice(f"Kept the cache warm for {dollars(_spent_on_pings(conversation) - spent)}."))

    async def _compact(self, conversation: Conversation) -> None:
        self._left_to_lapse = True
        price = next(choice.now for choice in self.choices() if choice.action == "compact")
        if price > conversation.services.config.idle_cap_usd:
            raise UserError(f"Compacting would cost {dollars(price)}, which is over idle_cap_usd.")
        with self._session.job():
            await compact_unattended(conversation, fully=True)


def _spent_on_pings(conversation: Conversation) -> float:
    """Since the last real request."""
    spent = 0.0
    for bill in conversation.state.own_bills:
        if bill.purpose != "ping":
            break
        spent += bill.cost.total if bill.cost else 0
    return spent
