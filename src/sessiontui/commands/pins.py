"""Commands about pins."""

import re
from typing import get_args

from sessiontui.agent.frontend import Question
from sessiontui.agent.notes import update_pins
from sessiontui.commands.flags import numbered, take_flags
from sessiontui.commands.window import find_items
from sessiontui.errors import UserError
from sessiontui.journal.events import PinScope
from sessiontui.memory.expiry import parse_expiry
from sessiontui.memory.project_pins import read_project_pins
from sessiontui.session.pins import describe_pin, make_pin, remove_pin, set_pin
from sessiontui.session.session import Session
from sessiontui.text import one_line
from sessiontui.tools.guards import suggest_guard
from sessiontui.workspace.trust import accept

SCOPES: tuple[PinScope, ...] = get_args(PinScope)


async def pin(session: Session, argument: str) -> str:
    conversation = session.conversation
    flags, text = take_flags(argument, SCOPES, ("until", "for", "ask", "deny", "item"))
    if "item" in flags:
        text = find_items(conversation.window, flags["item"])[0].text
    scope: PinScope = next((scope for scope in SCOPES if scope in flags), "task")
    until = flags.get("until") or flags.get("for")
    expires = parse_expiry(until, conversation.now) if until else None
    guard = next((f"{answer} {flags[answer]}" for answer in ("deny", "ask") if answer in flags), "")
    set_pin(conversation, new := make_pin(text, scope, expires, guard))
    if not guard and conversation.window.mode != "chat" and (guard := suggest_guard(text)):
        options = {"yes": f"Enforce it: {guard}", "no": "Leave it advisory"}
        detail = "A pin is only text that the model reads. A rule also stops the tool call."
        if await session.services.frontend.ask(Question("Pinned. Enforce it too?", options, detail)) == "yes":
            set_pin(conversation, new := make_pin(text, scope, expires, guard))
        else:
            return f"Pinned ({describe_pin(new)}). To enforce it, pin it with --{guard}"
    ending = None if expires else re.search(r"\b(?:until|till|до) (\w+)\W*$", text)
    hint = f" It does not expire; to have it end, pin it with --until {ending[1]}" if ending else ""
    return f"Pinned ({describe_pin(new)}).{hint}"


async def unpin(session: Session, argument: str) -> str:
    conversation = session.conversation
    update_pins(conversation)
    pins = conversation.pins
    if argument.isdecimal():
        found = [chosen] if (chosen := numbered(pins, argument)) else []
    else:
        found = [p for p in pins if p.text == argument] or [p for p in pins if argument.casefold() in p.text.casefold()]
    if len(found) != 1:
        raise UserError(
            f"{'Say which pin, by number or text.' if found else 'No pin matches.'}\n{await pins_list(session, '')}"
        )
    remove_pin(conversation, found[0])
    return f"Unpinned: {one_line(found[0].text)}"


async def pins_list(session: Session, argument: str) -> str:
    conversation, project = session.conversation, session.services.project
    _, unaccepted = read_project_pins(project)
    if argument.startswith("accept"):
        if not (chosen := numbered(unaccepted, argument.removeprefix("accept").strip())):
            raise UserError("Give the number of a pin that waits: /pins accept N")
        accept(project, chosen.id)
        unaccepted.remove(chosen)
    update_pins(conversation)
    lines = [f"{number}. {pin.text}  ({describe_pin(pin)})" for number, pin in enumerate(conversation.pins, 1)]
    lines += [f"In memory.md, until you /pins accept {n}: {pin.text}" for n, pin in enumerate(unaccepted, 1)]
    return "\n".join(lines) or "No pins yet. /pin TEXT keeps a rule or fact in every request."
