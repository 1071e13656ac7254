"""Signs that it is time for a handoff."""

import re

from sessiontui.agent.opening import SAVE_SIGNAL
from sessiontui.handoff.evidence import TEST_COMMAND
from sessiontui.journal.events import Category
from sessiontui.window.items import Item, subject
from sessiontui.window.window import Window

# The usual wordings need no request. For any other, in any language, the model gives the signal.
_ASKS_TO_SAVE = re.compile(
    r"\W*(?:please,? |пожалуйста,? |давай )?"
    r"(?:save (?:the |this |my |our )?(?:session|progress)|hand ?off|(?:зафиксируй|сохрани)\w* (?:прогресс|сессию))"
    r"(?:,? please|,? пожалуйста)?\W*",
    re.I,
)
_SAYS_DONE = re.compile(r"\b(?:that'?s (?:all|it)|we'?re done|all done|на этом вс[её]|закончили)\W*$", re.I)
_DELIVERS = re.compile(r"\bgit (?:commit|push)\b|\bgh pr create\b")


def asks_to_save(message: str) -> bool:
    return bool(_ASKS_TO_SAVE.fullmatch(message))


def model_signals_save(window: Window) -> bool:
    last = next((item for item in reversed(_this_turn(window)) if item.category is Category.ASSISTANT), None)
    return last is not None and last.text.strip(" \n`.") == SAVE_SIGNAL


def looks_finished(window: Window) -> bool:
    """The user said so, the work was committed, or changes ended in passing tests."""
    items = _this_turn(window)
    results = [item for item in items if item.call and not item.block.get("is_error")]
    calls = [(item.call.block["name"], subject(item.call.block)) for item in results if item.call]
    ends_in_tests = bool(calls) and calls[-1][0] == "bash" and bool(TEST_COMMAND.search(calls[-1][1]))
    return (
        any(item.origin == "typed" and _SAYS_DONE.search(item.text[-100:]) for item in items)
        or any(tool == "bash" and _DELIVERS.search(command) for tool, command in calls)
        or (ends_in_tests and any(tool in ("write", "edit") for tool, _ in calls))
    )


def _this_turn(window: Window) -> list[Item]:
    return [item for item in window.items if item.turn == window.turn]
