"""Limits on money, checked before each request."""

from datetime import datetime, time

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Notice, Question
from sessiontui.economy.ledger import Spending
from sessiontui.errors import UserError
from sessiontui.journal.events import Billed
from sessiontui.text import dollars, short_count


def bills_today(conversation: Conversation) -> list[Billed]:
    """In all projects."""
    midnight = datetime.combine(datetime.fromtimestamp(conversation.now), time()).timestamp()
    return conversation.services.store.bills(midnight, all_projects=True)


def check_caps(conversation: Conversation) -> None:
    config = conversation.services.config
    for name, cap in (("session_cap_usd", config.session_cap_usd), ("day_cap_usd", config.day_cap_usd)):
        if cap is None or conversation.window.model.local:
            continue
        if not conversation.quoter.has_price:
            raise UserError(
                f"{name} is set, but {conversation.window.model.id} has no known price. Set one in the config."
            )
        spent = conversation.state.spent if name == "session_cap_usd" else Spending.of(bills_today(conversation)).known
        if spent >= cap:
            raise UserError(
                f"Stopped: {dollars(spent)} spent, and the cap is {dollars(cap)}. Raise it with /set {name} N."
            )


class TurnLimit:
    """Pauses a running turn each time that it has spent the limit again."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._start = self._approved = conversation.state.spent
        self._is_declined = False  # subagents share the limit, and the user is asked once

    async def check(self, asker: Conversation) -> None:
        """`asker` is the turn's own conversation, or one of its subagents."""
        check_caps(self._conversation)
        if self._is_passed:
            async with asker.users_attention():
                if self._is_passed:  # the user may have answered another subagent meanwhile
                    await self._ask()

    @property
    def _is_passed(self) -> bool:
        return self._conversation.state.spent - self._approved > self._conversation.services.config.turn_limit_usd

    async def _ask(self) -> None:
        services, spent = self._conversation.services, self._conversation.state.spent
        title = f"This turn has cost {dollars(spent - self._start)}"
        options = {"on": f"Go on for another {dollars(services.config.turn_limit_usd)}", "stop": "Stop here"}
        if self._is_declined or await services.frontend.ask(Question(title, options)) != "on":
            self._is_declined = True
            raise UserError(f"{title}, so it was stopped. The limit is turn_limit_usd.")
        self._approved = spent


def warn_of_price_tier(conversation: Conversation) -> None:
    window, quoter = conversation.window, conversation.quoter
    tier = conversation.services.prices.tier(quoter.model_id)
    last = window.measurements[-1].reported if window.measurements else 0
    if tier and last < tier * 0.9 <= window.total and max(conversation.threshold, window.total) > tier:
        factor = (quoter.request(tier + 1, 0) or 0) / (quoter.request(tier, 0) or 1)
        text = f"Past {short_count(tier)} tokens, this model costs {factor:.0f} times as much. /compact stays below."
        conversation.emit(Notice(text, "warning"))
