import pytest

from sessiontui.commands.table import dispatch
from sessiontui.journal.blocks import with_sources
from tests.fake_api import RawStream, Reply
from tests.session.web_blocks import CITATION, FETCHED, SEARCH
from tests.support import DATA, blocks, configure, needs_data, prose, sent_text


def web_tools(body):
    return [tool["name"] for tool in body.get("tools", []) if "type" in tool]


async def test_it_is_opt_in_and_turning_it_off_needs_no_second_yes(start, api):
    await dispatch(await start(), "hi")
    assert web_tools(api.last) == []
    configure("web = true")
    session = await start(chat=True)
    await dispatch(session, prose(1000))
    assert web_tools(api.last) == ["web_search", "web_fetch"]
    await dispatch(session, "/set web false")
    await dispatch(session, "hi")
    assert web_tools(api.last) == []


@needs_data
async def test_a_recorded_search_shows_sources_and_is_metered_and_billed(start, api):
    configure("web = true")
    session = await start()
    api.script(RawStream((DATA / "streams" / "opus48-web-search.sse").read_bytes()))
    await dispatch(session, "Why is the sky blue?")
    conversation = session.conversation
    assert "Sources:\n- Why is the sky blue? https://math.ucr.edu/" in with_sources(
        [conversation.window.items[-1].block]
    )
    assert conversation.window.categories()["documents"] == 12229 - 2 * 2750
    assert conversation.state.bills[0].cost.searches == pytest.approx(0.01)
    await dispatch(session, "Thanks.")
    assert "encrypted_content" in blocks(api.last, "web_search_tool_result")[0]["content"][0]


async def test_an_elided_page_takes_its_citations_along_and_stays_searchable(start, api, user):
    configure("web = true")
    session = await start()
    api.script(Reply(SEARCH, FETCHED, {"type": "text", "text": "So it says.", "citations": [CITATION]}))
    await dispatch(session, "Read it.")
    await dispatch(session, "And?")
    window = session.conversation.window
    (page,) = (item for item in window.items if item.category == "documents")
    assert page.tokens > 3000 and window.unattributed == 0
    user.answers = ["yes"]
    await dispatch(session, f"/elide {page.id}")
    await dispatch(session, "Go on.")
    assert "citations" not in str(api.last) and "page line 7" not in str(api.last)
    assert "page line" in await dispatch(session, "/recall page line")


async def test_a_paused_turn_goes_on_without_its_unanswered_call(session, api):
    api.script(Reply("Looking.", SEARCH, stop_reason="pause_turn"))
    await dispatch(session, "Read it.")
    assert blocks(api.last, "server_tool_use") == [] and "Looking." in sent_text(api.last)
