"""Memory as a conversation meets it: what enters the window, and what the model proposes."""

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Notice
from sessiontui.errors import UserError
from sessiontui.handoff.evidence import NAMED_PATH, missing_paths
from sessiontui.journal.events import Category, Noted
from sessiontui.journal.store import Proposal
from sessiontui.memory.gate import Gate
from sessiontui.memory.items import Kind, Memory, read_facts, read_preferences
from sessiontui.text import bullets, one_line, plural, stems

TOPIC = "memory"


def gate_for(conversation: Conversation) -> Gate:
    return Gate(conversation.services.project, conversation.services.secrets, conversation.now)


def live_memories(conversation: Conversation) -> list[Memory]:
    found: list[Memory] = []
    for read in (read_preferences, lambda: read_facts(conversation.services.project)[0]):
        try:
            found += read()
        except UserError as error:
            conversation.warn_once(f"Some memory is not loaded. {error}")
    for memory in found:
        if memory.problem:
            conversation.warn_once(f"“{one_line(memory.text, 40)}” is left out of memory: {memory.problem}.")
    return [memory for memory in found if memory.is_live(conversation.now)]


def update_memory(conversation: Conversation, message: str = "") -> None:
    """Append a note if the memories that belong in the window are not those in it."""
    shown = conversation.window.latest_note(TOPIC)
    shown_ids = shown.source.split() if shown else []
    chosen = _choose(conversation, live_memories(conversation), shown_ids, message[:5000])
    if {memory.id for memory in chosen} == set(shown_ids):
        return
    lines = bullets(_line(conversation, memory) for memory in chosen) or "(nothing)"
    text = conversation.services.secrets.mask(
        f"What the user has had remembered. It replaces any earlier list:\n{lines}"
    )
    label = f"Memory: {plural(len(chosen), 'item')}"
    conversation.record(Noted(text, Category.MEMORY, label, TOPIC, source=" ".join(memory.id for memory in chosen)))


def propose(conversation: Conversation, kind: Kind, text: str, source: str) -> str:
    """Put an item in the inbox, where it waits for the user. Returns what to tell the proposer."""
    try:
        memory = gate_for(conversation).admit(kind, text, source).memory
    except UserError as error:
        return str(error)
    proposal = Proposal(kind, memory.text, memory.source, conversation.info.id, conversation.now)
    conversation.services.store.propose(proposal)
    conversation.emit(Notice(f"Proposed for memory, waiting in /memory: {one_line(memory.text)}"))
    return "Proposed. Nothing is stored unless the user accepts it."


def provenance(conversation: Conversation) -> str:
    """What the model had just read, since that may be where a proposal really comes from."""
    window = conversation.window
    read = [item.label for item in window.items if item.turn == window.turn and item.origin in ("tool", "file")]
    return "the model" + (f", after {', '.join(one_line(label, 50) for label in read[-3:])}" if read else "")


def _choose(conversation: Conversation, live: list[Memory], shown: list[str], message: str) -> list[Memory]:
    """All, if they fit. Otherwise those already shown, those that the message is about, and preferences."""
    room, measure = conversation.budget.memory, conversation.window.estimator.text
    if sum(len(memory.text) for memory in live) < room * 4 and measure(bullets(m.text for m in live)) <= room:
        return live
    wanted = stems(message)
    ranks = {memory: len(stems(memory.text) & wanted) for memory in live} if wanted else {}
    relevant = sorted((memory for memory in ranks if ranks[memory]), key=ranks.__getitem__, reverse=True)
    preferences = [memory for memory in reversed(live) if memory.kind == "preference"]
    chosen = [memory for memory in live if memory.id in shown]
    sizes = {memory: measure(memory.text) + 2 for memory in chosen}
    standing = room // 2 - sum(sizes[memory] for memory in chosen if memory.kind == "preference")
    # Each group has a ceiling, so that later messages still find room for what they are about.
    for group, ceiling in ((preferences, standing), (relevant, room // 4)):
        ceiling = min(ceiling, room - sum(sizes.values()))
        for memory in (memory for memory in group if memory not in sizes):
            size = measure(memory.text) + 2
            ceiling -= size
            if ceiling < 0:
                break
            sizes[memory] = size
    return list(sizes)


def _line(conversation: Conversation, memory: Memory) -> str:
    named = NAMED_PATH.findall(memory.text) if memory.kind == "fact" else []
    gone = missing_paths(conversation.services.project, "", named)
    if gone:
        conversation.warn_once(f"A remembered fact is stale, as {gone[0]} is gone: {one_line(memory.text, 60)}")
    remarks = (
        memory.until and f"until {memory.until}",
        gone and f"stale: {gone[0]} is gone",
        memory.is_due_for_review(conversation.now) and "old, and not checked since",
    )
    return memory.text + "".join(f" ({remark})" for remark in remarks if remark)
