"""Commands that show or export what is stored, and accept a project's files."""

from sessiontui.agent.frontend import Question
from sessiontui.errors import UserError
from sessiontui.files import create_file
from sessiontui.session import records
from sessiontui.session.session import Session
from sessiontui.session.trusting import untrusted_files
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
    services, lines, problems = session.services, [], []
    waiting = untrusted_files(services.project)
    for file in [file for file in waiting if file.code == argument] or waiting:
        try:
            file.check()  # a broken one is refused before it can stop the app from starting
        except UserError as error:
            problems.append(str(error))
            continue
        question = Question(f"Use {file.name}?", {"no": "Not now", "yes": "Trust it until it changes"}, file.text)
        if argument == file.code or await services.frontend.ask(question) == "yes":
            accept(services.project, file.id)
            lines.append(f"{file.name} is in effect.")
        else:
            lines.append(f"{file.text}\n\n{file.name} has no effect. To accept it: /trust {file.code}")
    services.reload_config()
    if problems:
        raise UserError("\n\n".join(lines + problems))
    return "\n\n".join(lines) or "This project has no config, MCP servers or specialists that wait for you."
