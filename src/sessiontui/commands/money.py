"""Commands about spending and the cache."""

from sessiontui.agent.compactor import compact_unattended
from sessiontui.agent.frontend import Question
from sessiontui.agent.spending import bills_today
from sessiontui.economy.ledger import COLUMNS, Spending
from sessiontui.memory.expiry import parse_expiry
from sessiontui.policy.advice import recommended
from sessiontui.session.handoffs import hand_off
from sessiontui.session.session import Session
from sessiontui.text import dollars, plural, short_duration

_USUAL_ABSENCE = "2h"


async def cost(session: Session, argument: str) -> str:
    conversation = session.conversation
    bills = conversation.state.bills
    periods = {
        "turn": Spending.of(bills[conversation.state.turn_start :]),
        "session": Spending.of(bills),
        "today": Spending.of(bills_today(conversation)),
        "project": Spending.of(session.services.store.bills(0, all_projects=False)),
    }
    rows = {name: [spending.parts[name] for spending in periods.values()] for name in COLUMNS}
    lines = [f"{'':10}" + "".join(f"{name:>10}" for name in periods)]
    lines += [f"{name:10}" + "".join(f"{dollars(amount):>10}" for amount in row) for name, row in rows.items()]
    lines.append(f"{'total':10}" + "".join(f"{dollars(spending.total):>10}" for spending in periods.values()))
    if unpriced := max(spending.unpriced_requests for spending in periods.values()):
        lines.append(f"The parts leave out {plural(unpriced, 'request')} of unknown price.")
    return "\n".join(lines)


async def warm(session: Session, argument: str) -> str:
    session.keeper.keep_warm()
    await session.keeper.tick()
    at_stake = session.keeper.stakes
    return (
        f"Keeping the cache warm until your next message, for at most {dollars(at_stake.loss if at_stake else None)}."
    )


async def lapse(session: Session, argument: str) -> str:
    session.keeper.let_lapse()
    return "The cache is left to lapse."


async def away(session: Session, argument: str) -> str:
    conversation, keeper = session.conversation, session.keeper
    seconds = parse_expiry(argument or _USUAL_ABSENCE, conversation.now) - int(conversation.now)
    left = conversation.cache.seconds_left(conversation.now)
    if left >= seconds:
        return f"The cache outlasts that: it has {short_duration(left)} left."
    choices = keeper.choices(seconds) if left else []
    if not choices:
        return "There is no warm, priced cache to lose."
    best = recommended(choices)
    options: dict[str, str] = {
        choice.action: f"{choice.action.capitalize():13}{dollars(choice.now):>7} now + {dollars(choice.later)} later"
        for choice in (best, *choices)
    }
    options[best.action] += " (recommended)"
    question = Question(f"Away for {short_duration(seconds)}", options, with_yes=best.action)
    match await session.services.frontend.ask(question):
        case "keep warm":
            keeper.keep_warm(seconds)
            return f"Keeping the cache warm for {short_duration(seconds)}. Leave the app running."
        case "compact":
            with session.job():
                await compact_unattended(conversation, fully=True)
            return ""
        case "hand off":
            return await hand_off(session, review=False)
        case "let it lapse":
            return await lapse(session, "")
    return "\n".join(["Nothing was done. The choices were:", *options.values()])
