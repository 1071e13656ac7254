"""What a subagent did to the world is told by code, from its journal, however it ended and whatever it reported."""

from msgspec.structs import replace

from sessiontui.agent.conversation import Conversation
from sessiontui.compaction.facts import Facts
from sessiontui.journal.events import ToolFinished
from sessiontui.journal.state import TaskState
from sessiontui.window.tokens import count_roughly
from sessiontui.window.window import Window

_SHOWN_TOKENS = 200


def with_effects(conversation: Conversation, result: ToolFinished) -> ToolFinished:
    """The result of any other call stays as it is."""
    run = next((run for run in reversed(conversation.state.subagents) if run.call_id == result.call_id), None)
    if run is None:
        return result
    entries = conversation.services.store.entries(run.session)
    window = Window(entries, count_roughly)
    for call_id in TaskState.of(entry.event for entry in entries).running_calls:
        window.play(ToolFinished(call_id, "", "unknown"))
    done = Facts.of(window.history)
    text = f"{result.content}\n{done.effects(_SHOWN_TOKENS, conversation.window.estimator)}".rstrip()
    return replace(result, content=text, changed=tuple(done.changed.values()), commands=tuple(done.commands.values()))
