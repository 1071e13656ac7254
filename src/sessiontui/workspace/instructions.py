"""The project's instruction files."""

from collections.abc import Iterator
from pathlib import Path

from sessiontui.secrets import is_secret_file
from sessiontui.workspace.project import Project


def instruction_files(project: Project, working_folder: Path) -> Iterator[Path]:
    """AGENTS.md and CLAUDE.md, from the root down to the working folder, each real file once."""
    below_root = working_folder.relative_to(project.root) if project.contains(working_folder) else Path()
    candidates = (
        project.resolve(str(folder / name))
        for folder in (*reversed(below_root.parents), below_root)
        for name in ("AGENTS.md", "CLAUDE.md")
    )
    for path in dict.fromkeys(candidates):
        # A link by that name must not smuggle in a file that reading would have asked about.
        if path.is_file() and project.contains(path) and not is_secret_file(path):
            yield path
