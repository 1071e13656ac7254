"""What `sessiontui inspect` was pointed at."""

from collections.abc import Callable
from pathlib import Path

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Unattended
from sessiontui.agent.services import Clock, Services
from sessiontui.config import Config, config_path, load_settings
from sessiontui.errors import UserError
from sessiontui.session.claude_sessions import claude_code_sessions
from sessiontui.session.report import Report
from sessiontui.session.xray import Xray
from sessiontui.workspace.project import Project


def report_source(folder: Path, source: str | None, *, follow: bool) -> tuple[Callable[[], Report], Path | None]:
    """A way to make the report, and the file behind it if there is one."""
    if follow and not source:
        running = claude_code_sessions(Project.around(folder))
        if not running:
            raise UserError("This project has no Claude Code session to follow.")
        source = str(running[0].path)
    if source and (follow or not source.isalnum() or Path(source).exists()):
        return Xray(Path(source), load_settings(config_path(), Config), is_growing=follow).report, Path(source)
    return lambda: _stored_session(folder, source), None


def _stored_session(folder: Path, id_prefix: str | None) -> Report:
    """It takes no lock and writes nothing, so it works on a session that is open elsewhere."""
    services = Services.open(folder, Unattended(), Clock(), [])
    found = [services.store.find(id_prefix)] if id_prefix else services.store.sessions()
    if not found:
        raise UserError("This project has no sessions yet.")
    return Report.of(Conversation(services, found[0], services.store.entries(found[0].id)))
