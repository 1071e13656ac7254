"""Commands that put something of the user's into the window: a file, the clipboard, a command's output."""

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Question
from sessiontui.errors import UserError
from sessiontui.journal.blocks import text_block
from sessiontui.journal.events import Attached
from sessiontui.session import attachments
from sessiontui.session.clipboard import clipboard_attachments
from sessiontui.session.own_command import ending, run_own_command
from sessiontui.session.session import Session
from sessiontui.text import one_line


async def attach(session: Session, argument: str) -> str:
    if not argument:
        raise UserError("Say which file: /attach PATH")
    conversation = session.conversation
    return _add(conversation, [await attachments.attach(conversation, argument)])


async def paste(session: Session, argument: str) -> str:
    conversation = session.conversation
    return _add(conversation, await clipboard_attachments(conversation))


async def run(session: Session, command: str) -> str:
    if not command:
        raise UserError("Say which command: !COMMAND")
    services = session.services
    with session.job(f"Running {command}") as conversation:
        output, succeeded = await run_own_command(conversation, command)
        shown = ending(output)
        size = min(conversation.budget.large_paste, conversation.window.estimator.text(shown))
        options = {"no": "Keep it out", "yes": f"Add it: {attachments.priced(conversation, size)}"}
        question = Question("Should the model see this?", options, shown, unattended="no", with_yes="yes")
        if await services.frontend.ask(question) != "yes":
            if not succeeded:
                raise UserError(shown)
            return shown
        output = conversation.clip(output, conversation.budget.large_paste)
        name = one_line(output.partition("\n")[0])
        return _add(conversation, [Attached(name, text_block(f"The user ran this:\n<output>\n{output}\n</output>"))])


def _add(conversation: Conversation, files: list[Attached]) -> str:
    conversation.record(*files)
    return "\n".join(
        f"Attached {file.name} ({attachments.priced(conversation, attachments.size_of(conversation, file))}). "
        "It goes with your next message."
        for file in files
    )
