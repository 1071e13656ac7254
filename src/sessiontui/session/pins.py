"""Changing pins. Only the user's actions lead here."""

import os
from collections.abc import Callable
from datetime import datetime

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.notes import update_pins
from sessiontui.errors import UserError
from sessiontui.journal.events import Pin, PinScope, PinsSet
from sessiontui.memory.project_pins import change_project_pins, project_pin
from sessiontui.text import encodable, short_count
from sessiontui.tools.guards import parse_guard


def make_pin(text: str, scope: PinScope = "task", expires: float | None = None, guard: str = "") -> Pin:
    if not text.strip():
        raise UserError("A pin needs some text: /pin TEXT")
    guard = "{} {}".format(*parse_guard(guard)) if guard.strip() else ""
    if scope == "project":
        return project_pin(encodable(text), expires, guard)
    return Pin(os.urandom(6).hex(), encodable(text), scope, expires, guard)


def set_pin(conversation: Conversation, pin: Pin, replacing: Pin | None = None) -> None:
    """Add a pin, or put it in another's place. The same text pinned again replaces the old pin."""
    replacing = replacing or next((old for old in conversation.pins if old.text == pin.text), None)
    texts = [other.text for other in (*conversation.pins, pin) if other != replacing]
    size, share = conversation.window.estimator.text("\n".join(texts)), conversation.budget.pins
    if size > share:
        raise UserError(
            f"Pins would take {short_count(size)} tokens, and their share of the budget is {short_count(share)}. "
            "Pin less text, or unpin something."
        )
    if pin.scope == "project" and conversation.services.secrets.scrub(pin.text) != pin.text:
        raise UserError("That looks like a secret, and project pins go into a file that people commit.")

    def placed(pins: list[Pin]) -> list[Pin]:
        return [pin if old == replacing else old for old in pins] if replacing in pins else [*pins, pin]

    _change(conversation, pin.scope, placed)
    if replacing and (replacing.scope == "project") != (pin.scope == "project"):
        remove_pin(conversation, replacing)


def remove_pin(conversation: Conversation, pin: Pin) -> None:
    _change(conversation, pin.scope, lambda pins: [other for other in pins if other != pin])


def move_pin(conversation: Conversation, pin: Pin, steps: int) -> None:
    def moved(pins: list[Pin]) -> list[Pin]:
        others = [other for other in pins if other != pin]
        place = max(0, pins.index(pin) + steps) if pin in pins else None
        return pins if place is None else [*others[:place], pin, *others[place:]]

    _change(conversation, pin.scope, moved)


def describe_pin(pin: Pin) -> str:
    until = f"until {datetime.fromtimestamp(pin.expires):%a %d %b %H:%M}" if pin.expires else ""
    return ", ".join(filter(None, (pin.scope, until, f"enforced: {pin.guard}" if pin.guard else "advisory")))


def _change(conversation: Conversation, scope: PinScope, change: Callable[[list[Pin]], list[Pin]]) -> None:
    if scope == "project":
        change_project_pins(conversation.services.project, change)
    else:
        conversation.record(PinsSet(change(conversation.state.pins)))
    update_pins(conversation)
