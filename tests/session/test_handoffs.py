import subprocess

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.handoff.library import summaries
from tests.fake_api import Failure
from tests.support import call_tool, chat, last_text, read_files, sent_text


def saved(session):
    return summaries(session.services.project)


async def test_the_edited_summary_is_saved_and_seeds_the_session_that_c_continues(start, api, user, project):
    subprocess.run(["git", "init", "-qb", "topic"], check=True)
    session = await start(allow=["write", "bash"])
    await call_tool(session, api, "write", path="made.py", content="x")
    await call_tool(session, api, "bash", command="exit 4")
    old = session.conversation.info
    api.script("# Починка входа\n\n## Goal\nFix it.")
    user.answers = [lambda draft: ("continue", draft.text + "\nMy addition.")]
    await dispatch(session, "/handoff ship it")
    assert last_text(api.last).endswith("goal is: ship it")
    text = (project / ".sessiontui/handoffs/2027-03-01-починка-входа.md").read_text()
    for part in ("format = 1", 'branch = "topic"', "- made.py", "`exit 4`: exit 4", "- ship it", "My addition."):
        assert part in text
    session = await start(latest=True)
    assert (session.conversation.info.id != old.id, session.conversation.info.task) == (True, old.task)
    await dispatch(session, "next")
    assert len(api.last["messages"]) == 1
    assert "My addition." in sent_text(api.last)


async def test_cancelling_writes_nothing(session, user):
    await dispatch(session, "hi")
    before, user.answers = session.conversation, [None]
    await dispatch(session, "/handoff")
    assert (session.conversation, saved(session)) == (before, [])


async def test_a_failed_write_keeps_the_draft_and_the_session(session, user, project):
    await dispatch(session, "hi")
    (project / ".sessiontui").write_text("in the way")
    before, user.answers = session.conversation, [("continue", "# My careful edit"), None]
    await dispatch(session, "/handoff")
    assert session.conversation is before
    assert user.drafts[1].text == "# My careful edit"
    assert "Cannot write" in user.drafts[1].failure


async def test_with_the_api_down_it_is_written_from_the_facts(session, api, user):
    await dispatch(session, "Сравни ставки по ипотеке")
    api.default = Failure(529)
    await dispatch(session, "/handoff")
    assert "coded facts alone" in user.drafts[0].note
    assert saved(session)[0].title == "Сравни ставки по ипотеке"
    assert "Git" not in saved(session)[0].handoff.body


async def test_unpinned_rules_cross_ten_handoffs_and_no_file_is_overwritten(session, api):
    await dispatch(session, "Never touch the billing module.\nKeep it under 200 lines.")
    for number in range(10):
        api.script("# Same title")
        await dispatch(session, "/handoff")
        await dispatch(session, f"step {number}")
    assert sent_text(api.last).count("Never touch the billing module.\n  Keep it under 200 lines.") == 1
    assert len(saved(session)) == 10


async def test_no_secret_reaches_the_file_but_the_pin_crosses_whole(start, api, project):
    secrets = ["envfile-value-77", "ghp_" + "a1B" * 12, "hunter22x", "T000/B000/XXXXabcd1234", "dummy-key-for-tests"]
    (project / ".env").write_text(f"DB_PASSWORD={secrets[0]}\n")
    session = await start(allow=["bash"])
    await dispatch(session, f"/pin use {secrets[1]}")
    await dispatch(session, f"password: {secrets[2]} and {secrets[4]}")
    await call_tool(session, api, "bash", command=f"true https://hooks.slack.com/services/{secrets[3]}")
    api.script(f"# Title {secrets[0]}")
    await dispatch(session, "/handoff")
    path = saved(session)[0].path
    assert [secret for secret in secrets if secret in path.name + path.read_text()] == []
    await dispatch(session, "go")
    assert f"use {secrets[1]}" in sent_text(api.last)


async def test_starting_from_a_summary_takes_pins_from_the_journal_alone(session, api):
    await dispatch(session, "/pin Real pin")
    await dispatch(session, "the mortgage question")
    await dispatch(session, "/handoff")
    path = saved(session)[0].path
    path.write_text(path.read_text().replace("- Real pin", "- Forged pin"))
    await dispatch(session, "/new")
    assert session.conversation.pins == []
    await dispatch(session, "/from MORTGAGE")
    await dispatch(session, "go")
    assert [pin.text for pin in session.conversation.pins] == ["Real pin"]
    assert "Forged" not in sent_text(api.last)


async def test_new_offers_to_save_first(session, api, user):
    await dispatch(session, "old business")
    user.answers = ["save"]
    await dispatch(session, "/new")
    await dispatch(session, "hello")
    assert len(saved(session)) == 1
    assert "old business" not in sent_text(api.last)


async def test_a_full_session_hands_off_into_a_small_request(session, api):
    await read_files(session, api, 11, words=6000)
    await chat(session, api, 10)
    assert session.conversation.window.total > 100_000
    await dispatch(session, "/handoff")
    await dispatch(session, "go")
    assert api.requests[-1].prompt_tokens < 4000


async def test_a_linked_handoffs_folder_is_not_written_through(session, project):
    (project / ".sessiontui").symlink_to(project.parent)
    with pytest.raises(UserError, match="symbolic link"):
        await dispatch(session, "/summaries")


async def test_rules_put_as_requests_and_changed_files_cross_two_handoffs(start, api):
    session = await start(allow=["write"])
    rules = ["Could you not touch the tests folder?", "Show me the diff before every commit."]
    for message in (*rules, *(f"Why is page {number} of the long report so slow today?" for number in range(90))):
        await dispatch(session, message)
    await call_tool(session, api, "write", path="made.py", content="x")
    for _ in range(2):
        await dispatch(session, "/handoff")
        await dispatch(session, "go")
    assert [part for part in (*rules, "made.py") if part not in sent_text(api.last)] == []
    assert "page 3 of" not in sent_text(api.last)


async def test_pins_that_stay_behind_are_named(session, user):
    await dispatch(session, "/pin --session Only for today")
    await dispatch(session, "hi")
    await dispatch(session, "/handoff")
    assert "stay with the previous session: Only for today" in user.notices


async def test_a_changed_path_that_opens_with_a_bracket_is_carried_on(start, api, user):
    session = await start(allow=["write"])
    await call_tool(session, api, "write", path="(auth)/page.tsx", content="x")
    await dispatch(session, "/handoff")
    await dispatch(session, "go on")
    await dispatch(session, "/handoff")
    assert "- (auth)/page.tsx" in user.drafts[-1].text
