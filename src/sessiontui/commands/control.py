"""Commands that show or export what is stored, and accept a project's config."""

from sessiontui.agent.frontend import Question
from sessiontui.agent.services import checked
from sessiontui.errors import UserError
from sessiontui.files import create_file
from sessiontui.session import records
from sessiontui.session.session import Session
from sessiontui.workspace.project_config import config_id, overlaid, unaccepted_config
from sessiontui.workspace.trust import accept


async def trace(session: Session, argument: str) -> str:
    return records.trace(session.services.store.entries(session.conversation.info.id)) or "Nothing is stored yet."


async def export(session: Session, argument: str) -> str:
    conversation, services = session.conversation, session.services
    path = services.project.resolve(argument or f"session-{conversation.info.id}.md")
    entries = services.store.entries(conversation.info.id)
    if path.suffix.lower() not in (".md", ".jsonl"):
        raise UserError("Name a file that ends in .md or .jsonl.")
    if not entries:
        raise UserError("There is nothing to export yet.")
    services.learn_secrets()
    if path.suffix.lower() == ".jsonl":
        create_file(path, records.as_jsonl(entries, services.secrets))
    else:
        create_file(path, records.as_markdown(conversation.window, f"Session {conversation.info.id}", services.secrets))
    return f"Exported to {services.project.show(path)}, with secrets removed."


async def trust(session: Session, argument: str) -> str:
    services = session.services
    if not (text := unaccepted_config(services.project)):
        return "This project has no config that waits for you."
    checked(overlaid(services.config, text))  # a broken one is refused before it can stop the app from starting
    code = config_id(text)[:6]
    question = Question("Use this project's config?", {"no": "Not now", "yes": "Trust it until it changes"}, text)
    if argument != code and await services.frontend.ask(question) != "yes":
        return f"{text}\n\nIt has no effect. To accept it: /trust {code}"
    accept(services.project, config_id(text))
    services.reload_config()
    return "The project's config is in effect."
