"""The user's side of memory: remembering, and going through the inbox."""

from dataclasses import dataclass

from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Question
from sessiontui.agent.remembering import gate_for, update_memory
from sessiontui.journal.events import Traced
from sessiontui.journal.store import Proposal
from sessiontui.memory.expiry import day, implied_expiry, written_date
from sessiontui.memory.items import Kind, Memory, read_facts, read_preferences, write_memory
from sessiontui.text import bullets
from sessiontui.workspace.trust import accept


@dataclass(frozen=True)
class Listed:
    memory: Memory
    state: str  # proposed, unaccepted, expired, review or live
    proposal: Proposal | None = None

    @property
    def details(self) -> str:
        memory = self.memory
        parts = (
            "holds in every project" if memory.kind == "preference" else "holds in this project",
            f"from {memory.source or 'an edit of the file'}",
            memory.added,
            memory.problem or (memory.until and f"until {memory.until}"),
            memory.review and f"review on {memory.review}",
        )
        return ", ".join(filter(None, parts))


def list_memories(conversation: Conversation) -> list[Listed]:
    """What waits for the user comes first."""
    accepted, unaccepted = read_facts(conversation.services.project)
    listed = []
    for proposal in conversation.services.store.proposals():
        ends = implied_expiry(proposal.text, proposal.at)  # "this week" is the week in which it was proposed
        kind: Kind = "fact" if proposal.kind == "fact" else "preference"
        memory = Memory(kind, proposal.text, proposal.source, day(proposal.at), day(ends) if ends else "")
        listed.append(Listed(memory, "proposed", proposal))
    listed += [Listed(memory, "unaccepted") for memory in unaccepted]
    for memory in (*read_preferences(), *accepted):
        state = "review" if memory.is_due_for_review(conversation.now) else "live"
        listed.append(Listed(memory, state if memory.is_live(conversation.now) else "expired"))
    return listed


async def remember(
    conversation: Conversation, kind: Kind, text: str, source: str, until: float | None, old: Memory | None = None
) -> str:
    """Called on the user's word. It asks again only about a conflict."""
    gate = gate_for(conversation)
    candidate = gate.admit(kind, text, source, until, old)
    replacing = [old] if old else []
    if candidate.conflicts:
        detail = f"New: {candidate.memory.text}\n\nAlready remembered:\n{bullets(m.text for m in candidate.conflicts)}"
        options = {"both": "Keep both", "replace": "Replace the old with the new", "no": "Do not store the new one"}
        answer = await conversation.services.frontend.ask(
            Question("This may conflict", options, detail, with_yes="both")
        )
        if answer in ("no", None):
            return "Not remembered."
        if answer == "replace":
            replacing += candidate.conflicts
    gate.commit(candidate, replacing)
    _changed(conversation, f"wrote {kind} {candidate.memory.id[:8]}")
    return f"Remembered ({Listed(candidate.memory, 'live').details})."


async def accept_memory(conversation: Conversation, listed: Listed, text: str = "") -> str:
    """A yes to a proposal, to someone else's fact, or to an item due for review; or an edit of any item."""
    memory = listed.memory
    if listed.state == "unaccepted" and not text:
        accept(conversation.services.project, memory.id)
        _changed(conversation, f"accepted fact {memory.id[:8]}")
        return "Accepted."
    old = None if listed.proposal else memory
    until = written_date(memory.until) if memory.is_live(conversation.now) else None  # renewing finds a new end
    said = await remember(conversation, memory.kind, text or memory.text, memory.source or "the user", until, old)
    if listed.proposal and said.startswith("Remembered"):
        conversation.services.store.withdraw(listed.proposal)
    return said


def delete_memory(conversation: Conversation, listed: Listed) -> None:
    if listed.proposal:
        conversation.services.store.withdraw(listed.proposal)
    else:
        write_memory(conversation.services.project, None, [listed.memory])
    _changed(conversation, f"deleted {listed.memory.kind} {listed.memory.id[:8]}")


def _changed(conversation: Conversation, what: str) -> None:
    conversation.record(Traced("memory", what))
    update_memory(conversation)
