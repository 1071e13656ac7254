"""How pins are put to the model. Notes are appended, so pinning never breaks the cache."""

from sessiontui.journal.events import Category, Noted, Pin
from sessiontui.text import one_line, plural
from sessiontui.window.window import Window

TOPIC = "pins"


def restatement(pins: list[Pin]) -> Noted:
    lead = "All of the user's pins now in force; any others are withdrawn." if pins else "No pins are in force."
    return _note([lead, *map(_tagged, pins)], f"{plural(len(pins), 'pin')} restated", pins)


def pin_update(window: Window, pins: list[Pin], known: dict[str, Pin], reminder_gap: int) -> Noted | None:
    """The note, if one is due, that brings the window up to date with the pins in force."""
    latest = window.latest_note(TOPIC)
    shown = (latest.pins or ()) if latest else ()
    live = [pin.id for pin in pins]
    added = [pin for pin in pins if pin.id not in shown]
    ended = [name for name in shown if name not in live]
    if not added and not ended:
        is_stale = list(shown) != live or _tokens_since_statement(window, pins) > reminder_gap
        return restatement(pins) if pins and is_stale else None
    if any(name not in known for name in ended):
        return restatement(pins)
    lines = [f"This pin no longer applies:\n<withdrawn>\n{known[name].text}\n</withdrawn>" for name in ended]
    lines += [f"The user pinned this. It holds until withdrawn:\n{_tagged(pin)}" for pin in added]
    label = f"Pinned: {added[0].text}" if added else f"Pin withdrawn: {known[ended[0]].text}"
    more = f" (+{len(lines) - 1} more)" if len(lines) > 1 else ""
    return _note(lines, one_line(label, 200) + more, pins)


def _tokens_since_statement(window: Window, pins: list[Pin]) -> int:
    """How deep the least recently stated pin has sunk."""
    unseen, depth = {_tagged(pin) for pin in pins}, 0
    for item in reversed((*window.items, *window.waiting)):
        if item.topic == TOPIC:
            unseen = {tagged for tagged in unseen if tagged not in item.text}
        if not unseen:
            break
        depth += item.tokens
    return depth


def _tagged(pin: Pin) -> str:
    return f"<pin>\n{pin.text}\n</pin>"


def _note(lines: list[str], label: str, pins: list[Pin]) -> Noted:
    return Noted("\n".join(lines), Category.PINS, label, TOPIC, pins=tuple(pin.id for pin in pins))
