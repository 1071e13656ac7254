"""Project pins: the list under "## Pins" in `.sessiontui/memory.md`."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache

from sessiontui.files import replace_document
from sessiontui.journal.events import Pin
from sessiontui.memory.expiry import written_date
from sessiontui.memory.lists import Bullet, read_list, tidy, with_list
from sessiontui.workspace.project import Project
from sessiontui.workspace.trust import editing_trust, fingerprint, load_trust

FILE = "memory.md"
HEADING = "Pins"


def project_pin(text: str, expires: float | None, guard: str) -> Pin:
    """Its id is its content's fingerprint, so that a pin edited in the file must be accepted again."""
    expires = expires and float(int(expires))
    return Pin(fingerprint("pin", tidy(text), expires, guard), tidy(text), "project", expires, guard)


def read_project_pins(project: Project) -> tuple[list[Pin], list[Pin]]:
    """The pins that the user has accepted, and those that someone else wrote."""
    pins = _pins_in(project.read_own(FILE))
    accepted = set(load_trust(project).accepted if pins else ())
    return [pin for pin in pins if pin.id in accepted], [pin for pin in pins if pin.id not in accepted]


def change_project_pins(project: Project, change: Callable[[list[Pin]], list[Pin]]) -> None:
    """Rewrite the list from the file as it is now. The pins that `change` adds count as accepted."""
    with editing_trust(project) as trust:
        document = project.read_own(FILE)
        written = {_pin(bullet): bullet for bullet in read_list(document, HEADING)}
        after = dict.fromkeys(change(list(written)))
        trust.accepted += [pin.id for pin in after if pin not in written]
        document = with_list(document, HEADING, [written.get(pin) or _bullet(pin) for pin in after])
        replace_document(project.own_path(FILE), document)


@lru_cache(maxsize=1)  # read before every request
def _pins_in(document: str) -> tuple[Pin, ...]:
    return tuple(map(_pin, read_list(document, HEADING)))


def _pin(bullet: Bullet) -> Pin:
    text, settings = bullet
    guard = next((f"{answer} {settings[answer]}" for answer in ("deny", "ask") if answer in settings), "")
    expires = written_date(settings.get("until", ""))
    if "until" in settings and expires is None:  # shown to the user before they accept the pin
        text += f" (until {settings['until']}: write it as YYYY-MM-DD)"
    return project_pin(text, expires, guard)


def _bullet(pin: Pin) -> Bullet:
    until = datetime.fromtimestamp(pin.expires).astimezone().isoformat(" ") if pin.expires else ""
    answer, _, rule = pin.guard.partition(" ")
    return pin.text, {"until": until, answer: rule}
