"""What the user should know on opening a project."""

from sessiontui.memory.items import read_facts
from sessiontui.memory.project_pins import read_project_pins
from sessiontui.session.seeding import offer_of_latest
from sessiontui.session.trusting import untrusted_files
from sessiontui.text import plural
from sessiontui.workspace.project import Project


def waiting_for_user(project: Project, proposals: int, is_new_session: bool) -> str:
    pins, memories = len(read_project_pins(project)[1]), proposals + len(read_facts(project)[1])
    untrusted = ", ".join(file.name for file in untrusted_files(project))
    lines = (
        is_new_session and offer_of_latest(project),
        untrusted and f"No effect until you accept them with /trust: {untrusted}",
        pins and f"{plural(pins, 'project pin')} to review: /pins",
        memories and f"{plural(memories, 'memory item')} to review: /memory",
    )
    return "\n".join(line for line in lines if isinstance(line, str) and line)
