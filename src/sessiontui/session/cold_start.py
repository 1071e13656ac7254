"""Before a costly request on a cold cache: its price, beside the alternatives."""

from sessiontui.agent.compactor import carry_out_unattended
from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Notice, Question
from sessiontui.agent.notes import update_pins
from sessiontui.errors import UserError
from sessiontui.handoff.document import USER_WORDS
from sessiontui.handoff.draft import Drafter
from sessiontui.handoff.library import summaries
from sessiontui.journal.events import INSTRUCTIONS_TOPIC, Category, Noted
from sessiontui.policy.advice import cold_plans
from sessiontui.session.seeding import start_from
from sessiontui.session.session import Session
from sessiontui.text import dollars, headed_lists, short_count, short_duration


async def prepare_cold_send(session: Session) -> None:
    conversation, config = session.conversation, session.services.config
    window, cache, quoter = conversation.window, conversation.cache, conversation.quoter
    if not session.keeper.is_costly_and_cold:
        return
    update_pins(conversation)
    plans, options = {}, {}
    for plan, price in cold_plans(window, conversation.budget, conversation.pins, quoter):
        name, label = ("compact", "Compact first") if plan.stretch else ("trim", "Trim old output first")
        size = plan.size_after() + (plan.budget.summary if plan.stretch else 0)
        plans[name], options[name] = plan, f"{label}, to about {short_count(size)}: {dollars(price)}"
    options["send"] = f"Send all {short_count(window.total)}: {dollars(quoter.request(window.total, 0))}"
    latest = next(
        (s for s in summaries(session.services.project) if s.handoff.fact("task") == conversation.info.task),
        None,
    )
    if latest:
        fresh = window.total_with([]) + window.estimator.text(latest.handoff.body)
        options["fresh"] = f"Start fresh from “{latest.title}” ({latest.day}): {dollars(quoter.request(fresh, 0))}"
    ago = short_duration(conversation.now - cache.started - cache.lifetime)
    unattended = next(iter(options)) if config.auto_compact == "on" else "send"
    detail = "The whole window must be written to it again. Shrinking it breaks no cache now, and /undo takes it back."
    answer = await session.services.frontend.ask(
        Question(f"The cache lapsed {ago} ago", options, detail, unattended=unattended)
    )
    if answer is None:
        raise UserError("Not sent.")
    await _offer_standing_policy(session)
    if answer in plans:
        await carry_out_unattended(conversation, plans[answer])
    elif answer == "fresh" and latest:
        start_from(session, latest, lambda of_task: conversation.state.pins or of_task)
        _bring_along(conversation, session.conversation)


def _bring_along(old: Conversation, new: Conversation) -> None:
    """The handoff predates the old session's instructions, which must not be lost with it."""
    if instructions := Drafter(old.window, old.budget, old.services.project, old.now).user_instructions():
        text = headed_lists({USER_WORDS: instructions})
        new.record(Noted(text, Category.SUMMARY, "Your instructions up to now", INSTRUCTIONS_TOPIC))


async def _offer_standing_policy(session: Session) -> None:
    services = session.services
    if services.config.when_idle is not None:
        return
    cap = dollars(services.config.idle_cap_usd)
    options = {
        "warn": "Only warn me",
        "keep-warm": f"Keep the cache warm, for at most {cap} an absence",
        "compact": f"Compact while it is warm, for at most {cap}",
    }
    if answer := await services.frontend.ask(Question("When you are away next time", options)):
        services.change_setting("when_idle", answer)
        session.conversation.emit(Notice(f"Saved: when_idle = {answer}. The cap is idle_cap_usd."))
