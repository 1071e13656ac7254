"""A project's files that would steer the app, and have no effect until the user has accepted their very text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sessiontui.agent import specialists
from sessiontui.agent.services import checked
from sessiontui.config import Config
from sessiontui.files import read_document
from sessiontui.tools.mcp import settings as mcp
from sessiontui.workspace import project_config
from sessiontui.workspace.project import Project
from sessiontui.workspace.trust import load_trust


@dataclass(frozen=True)
class Untrusted:
    name: str
    text: str
    id: str
    check: Callable[[], object]  # raises if the file is broken

    @property
    def code(self) -> str:
        return self.id[:6]


def untrusted_files(project: Project) -> list[Untrusted]:
    config, servers = project.read_own(project_config.NAME).strip(), mcp.project_file(project)
    found = [
        Untrusted(
            f".sessiontui/{project_config.NAME}",
            config,
            project_config.config_id(config),
            lambda: checked(project_config.overlaid(Config(), config)),
        ),
        Untrusted(mcp.PROJECT_FILE, servers, mcp.project_file_id(servers), partial(mcp.parse_project_file, servers)),
    ]
    for path in specialists.project_files(project):
        text = read_document(path).strip()
        check = partial(specialists.parse_specialist, text, path)
        found.append(Untrusted(project.show(path), text, specialists.specialist_id(path, text), check))
    accepted = load_trust(project).accepted
    return [file for file in found if file.text and file.id not in accepted]
