import pytest

from sessiontui.agent.frontend import ReturnedText
from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.session.session import Launch, Session
from tests.support import call_tool, chat, extends, last_text, sent_text


async def test_rewind_keeps_pins_spend_and_the_record_of_effects(start, api, user):
    session = await start(allow=["write"])
    await chat(session, api, 2)
    kept = api.last
    await dispatch(session, "a wrong idea")
    await dispatch(session, "/pin Later pin")
    await call_tool(session, api, "write", path="made.txt", content="x")
    await dispatch(session, "/compact")
    spent = session.conversation.state.spent
    await dispatch(session, "/rewind 3")
    assert session.conversation.state.spent == spent
    assert user.seen(ReturnedText) == [ReturnedText("a wrong idea")]
    await dispatch(session, "a better idea")
    text = sent_text(api.last)
    assert extends(api.last, kept)
    assert ("a wrong idea" in text, "Later pin" in text, "made.txt" in text) == (False, True, True)


async def test_a_fork_leaves_the_original_whole_and_its_cost_is_counted_once(session, api):
    await chat(session, api, 3)
    original = session.conversation
    await dispatch(session, "/fork 2")
    await dispatch(session, "other way")
    assert "talk1" not in sent_text(api.last)
    await dispatch(session, f"/resume {original.info.id[:6]}")
    await dispatch(session, "same way")
    assert "talk2" in sent_text(api.last)
    assert len(session.services.store.bills(0, all_projects=False)) == len(api.requests)


async def test_restart_sends_the_edited_task_in_a_clean_session(session, api, user):
    await dispatch(session, "/pin Keep me")
    await chat(session, api, 2)
    api.script("Build X with Y.")
    user.answers = [lambda draft: ("go", f"{draft.text} And Z.")]
    await dispatch(session, "/restart")
    assert (len(api.last["messages"]), last_text(api.last)) == (1, "Build X with Y. And Z.")
    assert "Keep me" in sent_text(api.last)


async def test_a_session_has_one_writer(session, project, user):
    await dispatch(session, "hi")
    with pytest.raises(UserError, match="already open"):
        Session(project, user, Launch(latest=True))


async def test_opening_and_closing_leaves_no_empty_session_for_c(start, api):
    await dispatch(await start(), "the real one")
    await (await start()).connect()
    await dispatch(await start(latest=True), "again")
    assert "the real one" in sent_text(api.last)


async def test_projects_with_one_name_share_nothing(start, api, project, user):
    user.answers = ["always"]
    await call_tool(await start(), api, "bash", command="echo zebra")
    twin = project.parent / "elsewhere" / project.name
    twin.mkdir(parents=True)
    session = await start(twin, latest=True)
    assert (await call_tool(session, api, "recall", query="zebra"))["content"] == "Nothing found."
    assert "Refused" in (await call_tool(session, api, "bash", command="echo zebra"))["content"]


@pytest.mark.parametrize("lines", [("/rewind 1", "review it and @b.txt"), ("/restart",)])
async def test_attachments_are_neither_lost_nor_doubled(session, api, project, lines):
    for name in "ab":
        (project / f"{name}.txt").write_text(f"content of {name}")
    for line in ("/attach a.txt", "review it and @b.txt", *lines):
        await dispatch(session, line)
    assert [sent_text(api.last).count(f"content of {name}") for name in "ab"] == [1, 1]
