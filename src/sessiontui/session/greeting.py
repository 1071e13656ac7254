"""What the user should know on opening a project."""

from sessiontui.memory.items import read_facts
from sessiontui.memory.project_pins import read_project_pins
from sessiontui.session.seeding import offer_of_latest
from sessiontui.text import plural
from sessiontui.workspace.project import Project
from sessiontui.workspace.project_config import unaccepted_config


def waiting_for_user(project: Project, proposals: int, is_new_session: bool) -> str:
    pins, memories = len(read_project_pins(project)[1]), proposals + len(read_facts(project)[1])
    lines = (
        is_new_session and offer_of_latest(project),
        unaccepted_config(project) and "This project has a config, which has no effect until you accept it: /trust",
        pins and f"{plural(pins, 'project pin')} to review: /pins",
        memories and f"{plural(memories, 'memory item')} to review: /memory",
    )
    return "\n".join(line for line in lines if isinstance(line, str) and line)
