"""The screens of subagents and MCP servers."""

from typing import TYPE_CHECKING

from sessiontui.agent.delegation import outcome
from sessiontui.commands import agents
from sessiontui.journal.events import Category, Delegated
from sessiontui.session.mcp_listing import McpRow, mcp_rows, why_no_servers
from sessiontui.text import matching, short_count
from sessiontui.ui.entries import ItemEntry, Plain, Prose
from sessiontui.ui.feed import Feed
from sessiontui.ui.palette import MUTED
from sessiontui.ui.screens.picker import Listing, PickerPage
from sessiontui.ui.screens.viewer import ViewerPage
from sessiontui.ui.widgets.line_view import Entry
from sessiontui.ui.widgets.transcript import MARGIN, Transcript

if TYPE_CHECKING:
    from sessiontui.ui.controller import Controller


async def browse_subagents(ui: "Controller") -> str:
    conversation = ui.session.conversation
    if not (runs := conversation.state.subagents):
        return await agents.agents(ui.session, "")

    def preview(run: Delegated, *, is_open: bool = False) -> list[Entry]:
        Feed(transcript := Transcript()).follow(window := agents.window_of(conversation, run))
        for entry in transcript.entries:
            is_task = isinstance(entry, ItemEntry) and entry.item.category is Category.USER
            entry.set_open(is_open or is_task)
        about = f"{outcome(run)}; {window.model.id}, session {run.session}"
        return [Plain(about, MUTED), *transcript.entries]

    listing: Listing[Delegated] = Listing(
        "Subagents",
        lambda query: matching(reversed(runs), query, lambda run: f"{run.specialist} {run.label}"),
        lambda run: (f"{short_count(run.kept_out):>6} {run.specialist}", run.label),
        preview,
        "",
        {"enter": "read it all"},
        margin=MARGIN,
    )
    if chosen := await PickerPage(listing).answer(ui.app):
        await ViewerPage(chosen[1].label, preview(chosen[1], is_open=True), MARGIN).answer(ui.app)
    return ""


async def browse_servers(ui: "Controller") -> str:
    session = ui.session
    await session.services.mcp.retry_failed()
    await session.services.mcp.follow(session.services.config)

    async def switch(row: McpRow) -> None:
        await agents.choose(session, row.name, agents.USES[(agents.USES.index(row.use) + 1) % len(agents.USES)])

    listing: Listing[McpRow] = Listing(
        "MCP servers and tools, with the tokens of their schemas",
        lambda query: matching(mcp_rows(session.conversation), query, lambda row: row.name),
        lambda row: (row.figures, row.name_in_list),
        lambda row: [Plain(row.name, MUTED), Prose(row.detail, is_spaced=True)],
        why_no_servers(session.conversation),
        {"enter": "on, specialists only, off"},
        change=switch,
        has_short_previews=True,
        is_live=True,
    )
    await PickerPage(listing).answer(ui.app)
    return ""
