"""Items that no longer earn their place in the window."""

from collections.abc import Callable

from sessiontui.compaction.facts import CHANGING_TOOLS
from sessiontui.journal.events import Block, Category
from sessiontui.window.items import subject
from sessiontui.window.window import Window

_NOTICEABLE = 120  # tokens
_OLD_TURNS = 2


def dead_weight(window: Window, modified_at: Callable[[str], float] = lambda path: 0) -> dict[str, str]:
    """The reason, by item id. `modified_at` gives the time at which a file last changed on disk."""
    reasons = {}
    later_reads: set[str] = set()
    later_changes: set[str] = set()
    later_outputs: set[str] = set()
    for item in reversed(window.items):
        if item.original:
            continue
        succeeded = item.call is not None and not item.block.get("is_error")
        call: Block = item.call.block if item.call else {"name": "", "input": {}}
        tool, path, arguments = call["name"].lower(), subject(call), repr(sorted(call["input"].items()))
        is_read = tool == "read" and succeeded
        if item.category is Category.IMAGES:
            if window.turn - item.turn >= _OLD_TURNS:
                reasons[item.id] = "old image"
        elif item.call and item.tokens >= _NOTICEABLE:
            if is_read and arguments in later_reads:
                reasons[item.id] = "read again"
            elif is_read and (path in later_changes or modified_at(path) > item.at):
                reasons[item.id] = "changed since"
            elif item.text in later_outputs:
                reasons[item.id] = "repeated"
            later_outputs.add(item.text)
        if is_read:
            later_reads.add(arguments)
        elif tool in CHANGING_TOOLS and succeeded:
            later_changes.add(path)
    return reasons
