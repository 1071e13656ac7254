import json
from unittest import mock

import pytest

from sessiontui.cli import main
from sessiontui.commands.table import dispatch
from sessiontui.config import data_dir
from sessiontui.errors import UserError
from sessiontui.handoff.library import summaries
from sessiontui.memory.items import read_preferences
from sessiontui.session import rollover
from sessiontui.tools.toolbox import schemas
from tests.fake_api import Failure, Reply, thinking, tool_use
from tests.support import blocks, call_tool, chat, configure, last_text, sent_text

PRIVATE = "quokkaberry"


def stored_bytes():
    return b"".join(path.read_bytes() for path in data_dir().rglob("*") if path.is_file()).lower()


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        assert main(list(arguments)) == status
        return "".join(capsys.readouterr())

    return run


async def spread_private_text(start, api):
    """Into a message, thinking, a call, stored output, a chapter, a proposal, a fork, a handoff and a recall."""
    session = await start(allow=["bash"])
    first = session.conversation.info.id
    command = f"seq 30000; echo {PRIVATE}; seq 30000"
    api.script(Reply(thinking(f"About {PRIVATE}."), tool_use("bash", command=command)))
    await dispatch(session, f"The word is {PRIVATE.upper()}")
    await call_tool(session, api, "propose", kind="fact", text=f"It is {PRIVATE}")
    api.script(f"Chapter on {PRIVATE}.")
    for line in ("/compact", "/fork", "/handoff"):
        await dispatch(session, line)
    await call_tool(session, api, "recall", query="word")
    last = session.conversation.info.id
    await start()
    assert PRIVATE.encode() in stored_bytes()
    return first, last


@pytest.mark.parametrize("what", ["text", "session"])
async def test_forget_leaves_no_byte_and_lists_the_users_files(start, api, run, what):
    first, last = await spread_private_text(start, api)
    arguments = ["--text", PRIVATE] if what == "text" else [first]
    assert "Nothing was deleted" in run("forget", *arguments, status=1)
    assert PRIVATE.encode() in stored_bytes()
    assert ".sessiontui/handoffs/2027-03-01-" in run("forget", *arguments, "--yes")
    assert PRIVATE[:8].encode() not in stored_bytes()
    session = await start(resume=last)
    await dispatch(session, "still alive?")
    assert last_text(api.last) == "still alive?"
    assert (first in [info.id for info in session.services.store.sessions()]) == (what == "text")


async def test_forget_does_not_touch_an_open_session(session, run):
    await dispatch(session, PRIVATE)
    assert "already open" in run("forget", "--text", PRIVATE, "--yes", status=1)


async def test_retention(start, api, clock):
    await dispatch(await start(), PRIVATE)
    clock.time += 20 * 86400
    await dispatch(await start(), "a newer one")
    clock.time += 20 * 86400
    configure("retention_days = 30")
    session = await start()
    assert [info.title for info in session.services.store.sessions()] == ["a newer one"]
    assert PRIVATE.encode() not in stored_bytes()
    assert "a newer one" in await dispatch(session, "/recall newer")


@pytest.mark.parametrize(("hours", "asked"), [(1, 1), (13, 2)])
async def test_a_sessions_grants_lapse_while_it_is_closed(start, api, clock, user, hours, asked):
    user.answers = ["session", "once"]
    await call_tool(await start(), api, "bash", command="echo one")
    clock.time += hours * 3600
    await call_tool(await start(latest=True), api, "bash", command="echo two")
    assert len(user.questions) == asked


async def test_quitting_at_an_approval_asks_again(start, api, user, project):
    def quit_here(question):
        raise KeyboardInterrupt

    user.answers = [quit_here, "no"]
    api.script(Reply(tool_use("bash", command="touch x")))
    with pytest.raises(KeyboardInterrupt):
        await dispatch(await start(), "go")
    await call_tool(await start(latest=True), api, "bash", command="touch x")
    assert (len(user.questions), (project / "x").exists()) == (2, False)


@pytest.mark.parametrize("answer", ["yes", "no"])
async def test_changed_tools_are_priced_and_a_removed_one_cannot_run(start, api, user, answer):
    session = await start()
    opened = session.conversation.window.opened
    with mock.patch("sessiontui.agent.opening.schemas", lambda: [*opened.tools, opened.tools[0] | {"name": "retired"}]):
        await chat(session, api, 2)
    user.answers = [answer]
    session = await start(latest=True)
    assert "no tool named retired" in (await call_tool(session, api, "retired", path="x"))["content"]
    assert "costs $" in user.questions[0].options["yes"]
    assert (api.last["tools"] == schemas()) == (answer == "yes")
    assert "Cache miss" not in user.notices


async def test_a_key_is_never_restored_from_the_journal(start, monkeypatch):
    await dispatch(await start(), "hi")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(UserError, match="No API key"):
        await dispatch(await start(latest=True), "hi")
    assert b"dummy-key" not in stored_bytes()


async def test_a_projects_config_waits_for_trust_and_again_after_it_changes(start, api, project, user):
    (project / ".sessiontui").mkdir()
    config = project / ".sessiontui/config.toml"
    config.write_text('[permissions]\nallow = ["bash"]')
    configure('[permissions]\ndeny = ["bash(rm)"]')

    async def runs(session, command="echo hi"):
        return "is_error" not in await call_tool(session, api, "bash", command=command)

    session = await start()
    code = (await dispatch(session, "/trust")).split()[-1]
    assert not await runs(session)
    await dispatch(session, f"/trust {code}")
    assert (await runs(await start()), await runs(await start(), "rm -f x")) == (True, False)
    config.write_text('base_url = "http://127.0.0.1:1"\n[permissions]\nallow = ["bash"]')
    session = await start()
    assert not await runs(session)
    with pytest.raises(UserError, match="base_url"):
        await dispatch(session, "/trust")


async def test_trace_has_no_content_and_exports_have_no_secrets(start, api, project):
    secret = "ghp_" + "a1B" * 12
    session = await start(allow=["bash"])
    await dispatch(session, f"/remember {PRIVATE} is a fruit")
    await call_tool(session, api, "bash", command=f"echo {PRIVATE} {secret}")
    await dispatch(session, "/compact --facts")
    session = await start(latest=True)
    await dispatch(session, f"use {secret}")
    trace = await dispatch(session, "/trace")
    assert all(
        kind in trace for kind in ("checkpoint", "wrote preference", "read Memory", "compaction", "revalidation")
    )
    assert ("side effect  bash" in trace, PRIVATE in trace) == (True, False)
    for name in ("out.md", "out.jsonl"):
        await dispatch(session, f"/export {name}")
        assert (f"echo {PRIVATE}" in (project / name).read_text(), secret in (project / name).read_text()) == (
            True,
            False,
        )
    assert json.loads((project / "out.jsonl").read_text().splitlines()[0])["seq"] == 1
    with pytest.raises(UserError, match="exists"):
        await dispatch(session, "/export out.md")


async def test_a_session_that_crossed_the_night_is_offered_a_rollover(session, api, clock, user):
    user.answers = ["session", "roll"]
    await call_tool(session, api, "bash", command="echo one")
    await dispatch(session, "/pin Keep me")
    clock.time += 12 * 3600
    await dispatch(session, "late the same day")
    clock.time += 11 * 3600
    api.script("# Day\n## Lasting preferences\n- Prefers short answers")
    await dispatch(session, "good morning")
    assert [question.title for question in user.questions[1:]] == ["This session is from an earlier day"]
    assert (len(api.last["messages"]), last_text(api.last), blocks(api.last, "tool_use")) == (1, "good morning", [])
    assert "Keep me" in sent_text(api.last)
    assert "short answers" not in sent_text(api.last)
    assert (session.conversation.state.grants, read_preferences()) == ([], [])
    assert "[proposed] Prefers short answers" in await dispatch(session, "/memory")


async def test_an_automatic_rollover_is_due_after_midnight(session, clock):
    await dispatch(session, "work")
    clock.time += 15 * 3600 + 60
    assert not rollover.is_due_at_midnight(session)
    await dispatch(session, "/set rollover auto")
    assert rollover.is_due_at_midnight(session)
    await rollover.roll_over(session)
    assert not rollover.is_due_at_midnight(session)
    assert len(summaries(session.services.project)) == 1


def test_rollover_from_cron(project, run):
    assert "nothing to roll over" in run("rollover")
    run("-p", "work")
    assert "Saved" in run("rollover")
    assert "nothing to roll over" in run("rollover")


def test_a_rollover_without_a_summary_changes_nothing(project, api, run):
    run("-p", "work")
    api.default = Failure(401)
    assert "401" in run("rollover", status=1)
    assert not (project / ".sessiontui").exists()


async def test_retention_keeps_the_parent_of_a_fork_in_use(start, api, clock):
    session = await start()
    await dispatch(session, "/pin x")
    await dispatch(session, "/fork")
    clock.time += 40 * 86400
    await dispatch(session, "/pin y")
    configure("retention_days = 30")
    assert len((await start()).services.store.sessions()) == 2


async def test_a_secret_file_made_during_the_session_is_masked(start, api, project):
    session = await start(allow=["bash"])
    (project / "api").mkdir()
    (project / "api/.env").write_text("DB_PASSWORD=made-later-9")
    assert "made-later" not in (await call_tool(session, api, "bash", command="grep -r DB_ api"))["content"]


async def test_forgetting_what_a_rule_names_says_so_and_leaves_the_pin_advisory(start, run):
    await dispatch(await start(), "/pin --deny write(acme/) Leave it")
    await start()
    assert "advisory" in run("forget", "--text", "acme", "--yes")
    assert "advisory" in await dispatch(await start(latest=True), "/pins")


async def test_a_broken_project_config_cannot_be_trusted(session, project):
    (project / ".sessiontui").mkdir()
    (project / ".sessiontui/config.toml").write_text('[permissions]\nallow = ["Bash(npm run"]')
    with pytest.raises(UserError, match="not a rule"):
        await dispatch(session, "/trust")


@pytest.mark.parametrize("joint", [" ", "=", " = "])
async def test_a_saved_value_keeps_its_equals_signs(session, joint):
    await dispatch(session, f"/set briefing{joint}TZ=UTC date --iso-8601=minutes")
    assert session.services.config.briefing == "TZ=UTC date --iso-8601=minutes"


async def test_a_setting_without_a_value_is_not_saved(session):
    await dispatch(session, "/set model claude-haiku-4-5")
    with pytest.raises(UserError, match="Give a value"):
        await dispatch(session, "/set model")
    assert session.services.config.model == "claude-haiku-4-5"


@pytest.mark.parametrize("command", ["/unpin", "/pins accept", "/memory delete", "/agents", "/rewind"])
async def test_a_number_of_any_length_is_refused_plainly(session, command):
    with pytest.raises(UserError):
        await dispatch(session, f"{command} {'9' * 5000}")
