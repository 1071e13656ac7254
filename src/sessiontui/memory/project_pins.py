"""Project pins: the list under "## Pins" in `.sessiontui/memory.md`. The rest of the file is left as it is."""

import hashlib
import re
from collections.abc import Callable
from datetime import datetime

from sessiontui.files import read_document, replace_file
from sessiontui.journal.events import Pin
from sessiontui.workspace.project import Project
from sessiontui.workspace.trust import editing_trust, load_trust

_SECTION = re.compile(r"^#+[ \t]*pins:?[ \t]*(?:\n|\Z)(?P<body>(?:(?!#+\s).*(?:\n|\Z))*)", re.I | re.M)
_ITEM = re.compile(r"^ ?(?:[-*+]|\d+[.)])[ \t]+(?P<text>\S.*(?:\n+(?:  |\t).*\S.*)*)\n?", re.M)
_SETTING = re.compile(r"\s*<!--\s*(until|ask|deny)\s+((?:(?!-->).)*?)\s*-->\s*\Z", re.I)


def project_pin(text: str, expires: float | None, guard: str) -> Pin:
    """Its id is its content's fingerprint, so that a pin edited in the file must be accepted again."""
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    expires = expires and float(int(expires))
    fingerprint = hashlib.sha256(f"{text}\0{expires}\0{guard}".encode()).hexdigest()[:24]
    return Pin(fingerprint, text, "project", expires, guard)


def read_project_pins(project: Project) -> tuple[list[Pin], list[Pin]]:
    """The pins that the user has accepted, and those that someone else wrote."""
    pins = _parse(_read(project))
    accepted = load_trust(project).accepted_pins if pins else []
    return [pin for pin in pins if pin.id in accepted], [pin for pin in pins if pin.id not in accepted]


def change_project_pins(project: Project, change: Callable[[list[Pin]], list[Pin]]) -> None:
    """Rewrite the list from the file as it is now. The pins that `change` adds count as accepted."""
    with editing_trust(project) as trust:
        document = _read(project)
        before = _parse(document)
        after = list(dict.fromkeys(change(before)))
        trust.accepted_pins += [pin.id for pin in after if pin not in before]
        listing = "".join(map(_format, after))
        if section := _SECTION.search(document):
            prose = _ITEM.sub("", section["body"]).strip()
            body = "\n".join(filter(None, (prose and f"{prose}\n", listing)))
            rest = document[section.end() :]
            document = f"{document[: section.start('body')].rstrip()}\n\n{body}{rest and chr(10)}{rest}"
        else:
            document = f"{document.rstrip()}\n\n## Pins\n\n{listing}".lstrip()
        replace_file(project.own_path("memory.md"), document.encode())


def accept_project_pin(project: Project, pin: Pin) -> None:
    with editing_trust(project) as trust:
        trust.accepted_pins.append(pin.id)


def _read(project: Project) -> str:
    exists = (project.root / ".sessiontui" / "memory.md").exists()
    return read_document(project.own_path("memory.md")) if exists else ""


def _parse(document: str) -> list[Pin]:
    section = _SECTION.search(document)
    return [_parse_item(item["text"]) for item in _ITEM.finditer(section["body"] if section else "")]


def _parse_item(text: str) -> Pin:
    expires, guard = None, ""
    while setting := _SETTING.search(text):
        name, value = setting[1].lower(), setting[2]
        try:
            expires = datetime.fromisoformat(value).timestamp() if name == "until" else expires
        except ValueError:
            break  # it stays in the text, where the user sees it before accepting the pin
        text, guard = text[: setting.start()], guard if name == "until" else f"{name} {value}"
    return project_pin(re.sub(r"\n(?:  |\t)", "\n", text), expires, guard)


def _format(pin: Pin) -> str:
    until = pin.expires and f"until {datetime.fromtimestamp(pin.expires).astimezone().isoformat(' ')}"
    settings = "".join(f" <!-- {setting} -->" for setting in (until, pin.guard) if setting)
    return "- " + re.sub(r"\n(?=.)", "\n  ", pin.text) + settings + "\n"
