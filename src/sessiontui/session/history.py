"""Editing the window by hand: eliding, restoring and undo."""

from sessiontui.agent.compactor import apply_edit
from sessiontui.agent.editing import reanchor, rewrite
from sessiontui.agent.frontend import Question
from sessiontui.agent.notes import update_notes
from sessiontui.compaction.stubs import stub
from sessiontui.errors import UserError
from sessiontui.journal.events import (
    Edited,
    Undone,
)
from sessiontui.session.session import Session
from sessiontui.window.items import Item
from sessiontui.window.window import Window


async def undo(session: Session) -> None:
    with session.job() as conversation:
        if not conversation.window.edits:
            raise UserError("There is no compaction or edit to undo.")
        rewrite(conversation, Undone())
        update_notes(conversation)
        await reanchor(conversation)


def batch_edit(elide: list[Item], restore: list[Item]) -> Edited:
    stubs = {item.id: block for item in elide if (block := stub(item))}
    if refused := [item for item in elide if item.id not in stubs] + [item for item in restore if not item.original]:
        raise UserError(
            f"#{refused[0].id} ({refused[0].label}) cannot be {'elided' if refused[0] in elide else 'restored'}."
        )
    return Edited("inspector", stubs, [item.id for item in restore])


async def edit_window(session: Session, edit: Edited, *, confirm: bool) -> bool:
    with session.job() as conversation:
        options = {"yes": "Apply", "no": "Cancel"}
        question = Question("Edit the window?", options, str(conversation.quote(edit)), with_yes="yes")
        if confirm and await session.services.frontend.ask(question) != "yes":
            return False
        await apply_edit(conversation, edit)
    return True


def messages(window: Window) -> list[Item]:
    """The places to which the conversation can return."""
    return [item for item in window.history if item.origin == "typed"]
