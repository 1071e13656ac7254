"""The daily reset: a session that has crossed the night hands off into a fresh one."""

from datetime import datetime, time, timedelta

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Notice, Question
from sessiontui.errors import UserError
from sessiontui.session.handoffs import hand_off
from sessiontui.session.session import Session

_AWAY = 3 * 3600  # someone who works through the night is not interrupted
_IDLE = 600


async def offer_rollover(session: Session) -> None:
    """Before a message is sent."""
    conversation, config, policy = session.conversation, session.services.config, _policy(session.conversation)
    last_used = _last_used(conversation)
    morning = _latest(config.day_starts_at, conversation.now)
    if policy == "off" or not last_used or last_used >= morning or conversation.now - last_used < _AWAY:
        return
    options = {"roll": "Hand off, and send this in a fresh session", "stay": "Stay in this session"}
    detail = "A fresh session starts from a summary and the pins, without this session's grants."
    question = Question("This session is from an earlier day", options, detail, unattended="stay")
    answer = "roll" if policy == "auto" else await session.services.frontend.ask(question)
    if answer is None:
        raise UserError("Not sent.")
    if answer == "stay":
        return
    try:
        conversation.emit(Notice(await hand_off(session, review=policy != "auto")))
    except UserError as error:  # it must not keep the message from going
        conversation.emit(Notice(str(error), "warning"))
    else:
        if session.conversation is conversation:  # the draft was cancelled
            raise UserError("Not sent.")


def is_due_at_midnight(session: Session) -> bool:
    conversation = session.conversation
    if _policy(conversation) != "auto" or session.is_busy or not (last_used := _last_used(conversation)):
        return False
    began = next((item.at for item in conversation.window.history if item.origin == "typed"), last_used)
    return began < _latest(0, conversation.now) and conversation.now - last_used >= _IDLE


async def roll_over(session: Session) -> str:
    """Unattended. What the model proposes to remember waits in the inbox."""
    if not session.conversation.state.has_unsaved_progress:
        return "The session has no unsaved progress, so there is nothing to roll over."
    return await hand_off(session, review=False)


def _policy(conversation: Conversation) -> str:
    """A coordinator's day ends by itself."""
    setting = conversation.services.config.rollover
    return "auto" if setting == "offer" and conversation.window.mode == "coordinator" else setting


def _last_used(conversation: Conversation) -> float | None:
    if not conversation.state.has_unsaved_progress:
        return None
    return next((item.at for item in reversed(conversation.window.history) if item.origin not in ("app", "file")), None)


def _latest(hour: int, now: float) -> float:
    """The last time that the clock struck that hour."""
    moment = datetime.fromtimestamp(now)
    return datetime.combine(moment - timedelta(days=moment.hour < hour), time(hour)).timestamp()
