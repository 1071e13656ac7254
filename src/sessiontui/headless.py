"""`-p`: one message or command without the screen."""

import asyncio
import json
import sys
from pathlib import Path

from sessiontui.agent.frontend import Activity, CompactionReview, Draft, Notice, PinOffer, Question, Update
from sessiontui.agent.services import Clock
from sessiontui.commands.table import dispatch, parse_command
from sessiontui.errors import UserError
from sessiontui.journal.events import Edited
from sessiontui.session.attachments import text_attachment
from sessiontui.session.session import Launch, Session
from sessiontui.text import printable
from sessiontui.window.items import last_reply

_NEEDS_YES = "Nothing was changed. Add --yes to accept this."


class Headless:
    """Answers as an absent user would. Remarks go to stderr, so that stdout is the result alone."""

    def __init__(self, *, yes: bool) -> None:
        self.yes = yes
        self.notices: list[str] = []
        self.unaccepted = ""  # a draft that is shown in place of a result

    def emit(self, update: Update) -> None:
        match update:
            case Notice(text):
                self._remark(text)
            case Activity(text, kind="retry"):
                self._remark(text)
            case Activity(text, done) if done is not None and sys.stderr.isatty():
                print(f"\r{printable(text)} {done:.0%}", end="\n" if done >= 1 else "", file=sys.stderr)
            case PinOffer(text, proposer) if proposer:
                self._remark(f"Proposed by {proposer}: /pin {text}")

    async def ask(self, question: Question) -> str | None:
        if question.with_yes and not self.yes:
            title = question.title if question.title.endswith("?") else f"{question.title}."
            self._remark(" ".join(filter(None, (title, question.detail, "--yes would go ahead."))))
        return (question.with_yes if self.yes else None) or question.unattended

    async def edit(self, draft: Draft) -> tuple[str, str] | None:
        if draft.note:
            self._remark(draft.note)
        if draft.failure or not self.yes:
            self.unaccepted = draft.text
            raise UserError(draft.failure or _NEEDS_YES)
        return next(iter(draft.actions)), draft.text

    async def review(self, review: CompactionReview) -> Edited | None:
        edit = review.plan.edit(review.summary)
        self._remark(str(review.quote(edit)))
        if not self.yes:
            self.unaccepted = "\n\n".join(note.text for note in edit.inserted)
            raise UserError(_NEEDS_YES)
        return edit

    def _remark(self, text: str) -> None:
        self.notices.append(text)
        print(printable(text), file=sys.stderr)


async def run_headless(
    launch: Launch, text: str, *, yes: bool, as_json: bool, piped: str = "", first: str = "", clock: Clock | None = None
) -> int:
    frontend = Headless(yes=yes)
    session = Session(Path.cwd(), frontend, launch, clock)
    keeping = asyncio.create_task(_keep_cache(session))
    known = set(session.conversation.window.history)
    output, failure = "", None
    try:
        if first:
            frontend.emit(Notice(await dispatch(session, first)))
        if piped.strip():
            session.conversation.record(text_attachment(session.conversation, "stdin", piped))
        _check_shell_escape(session, text)
        output = await dispatch(session, text)
        cache = session.conversation.cache
        if session.keeper.was_asked_to_keep_warm:
            frontend.emit(Notice(f"{output} Ctrl+C stops."))
            output = "Finished keeping the cache warm."
        while session.keeper.was_asked_to_keep_warm and cache.seconds_left(session.conversation.now):
            await session.services.clock.sleep(1)
    except UserError as error:
        output, failure = frontend.unaccepted, str(error)
    finally:
        keeping.cancel()
        await session.close()
    conversation = session.conversation
    output = output or last_reply([item for item in conversation.window.history if item not in known])
    if as_json:
        result = {
            "session": conversation.info.id,
            "reply": output,
            "error": failure,
            "notices": frontend.notices,
        }
        print(json.dumps(result | {"total_tokens": conversation.window.total, "cost_usd": conversation.state.cost}))
    elif output:
        print(printable(output))
    if failure:
        print(f"sessiontui: {printable(failure)}", file=sys.stderr)
    return 1 if failure else 0


def _check_shell_escape(session: Session, text: str) -> None:
    """A script may pass on text that nobody typed, so here a command needs the same grant as the model's."""
    command, argument = parse_command(text) or (None, "")
    if command and command.name == "run" and session.conversation.permissions().for_command(argument).answer != "allow":
        raise UserError("With -p, !COMMAND needs --allow bash. To send it as a message, put a space before it.")


async def _keep_cache(session: Session) -> None:
    while True:
        await asyncio.sleep(1)
        await session.keeper.tick()
