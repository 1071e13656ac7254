"""Finding what has left the window, for the model and for the user."""

from datetime import datetime

from sessiontui.errors import UserError
from sessiontui.journal.blocks import images_in
from sessiontui.journal.search import RECALLED, Hit, excerpt
from sessiontui.journal.store import OUTPUT_PREFIX, Store
from sessiontui.memory.items import Memory
from sessiontui.text import stems
from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.files import page
from sessiontui.window.window import Window

_MOST_RESULTS = 8
_MOST_MEMORIES = 3


def recall(store: Store, session_id: str, window: Window, memories: list[Memory], query: str) -> list[Hit]:
    """Memories that match, then the best passage of each source that the window does not already hold whole."""
    wanted = stems(query)
    matching = sorted((m for m in memories if stems(m.text) & wanted), key=lambda m: -len(stems(m.text) & wanted))
    remembered = [Hit("", "", memory.kind, 0, 1, memory.text) for memory in matching[:_MOST_MEMORIES]]
    in_window = {item.id for item in window.items if not item.original}
    best: dict[tuple[str, str], Hit] = {}
    for hit in store.search(query):
        if not (hit.session == session_id and hit.source in in_window):
            best.setdefault((hit.session, hit.source), hit)
    distinct: dict[str, Hit] = {}
    for hit in best.values():
        distinct.setdefault(hit.body, hit)
    return [*remembered, *distinct.values()]


def describe(hit: Hit, session_id: str) -> str:
    """Whose text a hit is, and how to open it."""
    if not hit.session:
        return f"remembered {hit.kind}"
    when = f"{datetime.fromtimestamp(hit.at):%Y-%m-%d %H:%M}"
    if hit.source.startswith(OUTPUT_PREFIX):
        return f"{hit.source} line {hit.line}, session {hit.session}, {when}"
    return f"#{hit.source if hit.session == session_id else f'{hit.session}/{hit.source}'} {hit.kind}, {when}"


class Recall(Tool):
    """Search what has left the context, earlier sessions too. The query "#id" opens that item."""

    name = "recall"
    query: str
    offset: int = 1

    async def run(self, bench: Bench) -> Result:
        if self.query.startswith("#"):
            return self._open(bench, self.query[1:].strip())
        hits = recall(bench.store, bench.session_id, bench.window, bench.memories(), self.query)
        room = min(bench.room, bench.budget.recall) - 20
        found: list[str] = []
        for hit in hits[:_MOST_RESULTS]:
            text = f"{describe(hit, bench.session_id)}\n{excerpt(bench.secrets.mask(hit.body), self.query, 360)}"
            room -= bench.window.estimator.text(text)
            if room < 0 and found:
                break
            found.append(text)
        return Result("\n\n".join([RECALLED, *found]) if found else "Nothing found.")

    def _open(self, bench: Bench, name: str) -> Result:
        session, _, name = name.rpartition("/")
        window = Window(bench.store.entries(bench.store.find(session).id)) if session else bench.window
        chapters = {
            alias: edit.event.chapter.text
            for edit in window.edits
            if edit.event.chapter
            for alias in (
                f"chapter {edit.event.chapter.first}",
                f"{window.history[edit.position].id}.chapter",
            )
        }
        item = window.by_id.get(name)
        if item is None and name not in chapters:
            raise UserError(f"There is no item {self.query}.")
        image = next(iter(images_in(item.block)), None) if item else None
        return Result(
            f"{RECALLED} {self.query}\n{page(item.text if item else chapters[name], bench, self.offset)}", image=image
        )
