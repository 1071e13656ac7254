"""The notes that are appended to the window as the world changes."""

from datetime import datetime
from pathlib import Path

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.remembering import update_memory
from sessiontui.agent.specialists import BUILT_IN, specialists
from sessiontui.errors import UserError
from sessiontui.journal.events import Category, Noted
from sessiontui.memory.pin_notes import pin_update
from sessiontui.memory.project_pins import read_project_pins
from sessiontui.text import bullets
from sessiontui.tools.files import read_for_model
from sessiontui.workspace.instructions import instruction_files
from sessiontui.workspace.trust import fingerprint, load_trust

_FILE_TOPIC = "file:"
_SPECIALISTS_TOPIC = "specialists"


def update_notes(conversation: Conversation, message: str = "") -> None:
    """Append whatever the window has out of date: instruction files, specialists, the date, memory, pins."""
    window = conversation.window
    today = f"Today is {datetime.fromtimestamp(conversation.now):%A, %Y-%m-%d}."
    notes = [
        *_instruction_notes(conversation),
        *_specialist_notes(conversation),
        Noted(today, Category.SYSTEM, today, "date"),
    ]
    conversation.record(*(note for note in notes if window.latest_note(note.topic) != note))
    update_memory(conversation, message)
    update_pins(conversation)


def update_pins(conversation: Conversation) -> None:
    project = conversation.services.project
    # A file that cannot be read stops the session only if it may hold pins that the user relies on.
    conversation.project_pins = read_project_pins(project)[0] if load_trust(project).accepted else []
    conversation.known_pins.update((pin.id, pin) for pin in conversation.project_pins)
    gap = conversation.budget.between_pin_reminders
    if note := pin_update(conversation.window, conversation.pins, conversation.known_pins, gap):
        conversation.record(note)


def _specialist_notes(conversation: Conversation) -> list[Noted]:
    window = conversation.window
    if not window.offers("delegate"):
        return []
    found = specialists(conversation.services.project, conversation.warn_once)
    if found == BUILT_IN and not window.latest_note(_SPECIALISTS_TOPIC):
        return []
    lines = bullets(f"{name} ({', '.join(one.tools) or 'no tools'}): {one.description}" for name, one in found.items())
    text = f"The specialists that delegate can name. This replaces any earlier list:\n{lines}"
    return [Noted(text, Category.SYSTEM, "Specialists", _SPECIALISTS_TOPIC)]


def _instruction_notes(conversation: Conversation) -> list[Noted]:
    services, window = conversation.services, conversation.window
    paths = list(instruction_files(services.project, services.folder))
    notes = {}
    for path in paths:
        try:
            note = _instruction_note(conversation, path, conversation.budget.instructions // len(paths))
            notes[note.topic] = note
        except (UserError, OSError) as error:
            conversation.warn_once(f"{path.name} is not loaded. {error}")
    for topic in window.topics:
        name = topic.removeprefix(_FILE_TOPIC)
        if name != topic and not services.project.resolve(name).exists():
            notes[topic] = Noted(f"{name} was deleted.", Category.MEMORY, f"{name} deleted", topic)
    return list(notes.values())


def _instruction_note(conversation: Conversation, path: Path, share: int) -> Noted:
    services = conversation.services
    name, whole = services.project.show(path), services.secrets.mask(read_for_model(path)).strip()
    version = fingerprint(whole)
    shown = conversation.window.latest_note(_FILE_TOPIC + name)
    if shown and shown.source == version:
        return shown
    text = conversation.clip(whole, share)
    if text != whole:
        conversation.warn_once(f"{name} is too long for the budget: the model sees its start and end.")
    text = f'The project\'s instructions, to be followed:\n<file path="{name}">\n{text}\n</file>'
    return Noted(text, Category.MEMORY, name, _FILE_TOPIC + name, source=version)
