"""Running a command that the user typed, with its latest line on show."""

import asyncio

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Activity, Notice
from sessiontui.tools.shell import MAX_SECONDS, run_command

_MOST_SHOWN = 200_000  # characters, from the end
_LATEST_BYTES = 4000


async def run_own_command(conversation: Conversation, command: str) -> tuple[str, bool]:
    """The command with its output, masked, and whether it succeeded. If it is stopped, what it printed is shown."""
    printed = bytearray()
    following = asyncio.create_task(_follow(conversation, command, printed))
    try:
        result = await run_command(command, conversation.services.project.root, MAX_SECONDS, printed)
    except asyncio.CancelledError:
        conversation.emit(Notice(ending(_masked(conversation, command, _whole_lines(printed)))))
        raise
    finally:
        following.cancel()
    return _masked(conversation, command, result.text), result.outcome == "ok"


def ending(output: str) -> str:
    return f"…{output[-_MOST_SHOWN:]}" if len(output) > _MOST_SHOWN else output


async def _follow(conversation: Conversation, command: str, printed: bytearray) -> None:
    while True:
        await asyncio.sleep(0.5)
        if latest := _whole_lines(printed[-_LATEST_BYTES:]).rpartition("\n")[2]:
            conversation.emit(Activity(conversation.services.secrets.mask(f"{command[:20]}: {latest}")))


def _whole_lines(printed: bytearray) -> str:
    """Half a line may hold half a secret, which masking would miss."""
    return printed.decode(errors="replace").replace("\r", "\n").rpartition("\n")[0].rstrip()


def _masked(conversation: Conversation, command: str, output: str) -> str:
    conversation.services.learn_secrets()
    return conversation.services.secrets.mask(f"$ {command}\n{output or '(no output)'}")
