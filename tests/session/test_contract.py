"""What code puts into a handoff, and how it is checked when work resumes."""

import subprocess
import time

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.handoff.document import section
from sessiontui.handoff.library import summaries
from sessiontui.session.seeding import offer_of_latest
from tests.support import call_tool, sent_text


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
async def coding(start, project, clock):
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "Begin")
    return await start(allow=["bash", "write"])


def latest(session):
    return summaries(session.services.project)[0]


async def test_the_contract_is_copied_through_ten_handoffs_until_the_user_edits_it(session, api, user, clock):
    await dispatch(session, "Never touch billing.")
    api.script("# T\n## Goal\nShip v2.\n## Done when\n- CI is green\n## Decisions (with reasons)\n- SQLite: no server")
    for number in range(10):
        clock.time += 60
        await dispatch(session, "/handoff")
        await dispatch(session, "go")
        api.script(f"# T\n## Goal\nSomething else.\n## Dead ends\n- Tried {number}")
    body = latest(session).handoff.body
    assert [section(body, name) for name in ("Goal", "Done when", "Decisions")] == [
        "Ship v2.",
        "- CI is green",
        "- SQLite: no server",
    ]
    assert section(body, "Dead ends").splitlines() == [f"- Tried {number}" for number in range(9)]
    assert "- Never touch billing." in body
    assert latest(session).handoff.fact("previous").endswith("-t-9.md")
    assert body.count("## Prompt to continue") == 1
    assert latest(session).path.name in body.splitlines()[-1]
    user.answers = [lambda draft: ("continue", draft.text.replace("Ship v2.", "Ship v3."))]
    for line in ("/handoff", "go", "/handoff"):
        clock.time += 60
        await dispatch(session, line)
    assert section(latest(session).handoff.body, "Goal") == "Ship v3."


async def test_a_finished_tasks_contract_does_not_bind_the_next(session, api, clock):
    await dispatch(session, "Never touch billing.")
    api.script("# A\n## Goal\nOld goal.")
    await dispatch(session, "/handoff --finish")
    await dispatch(session, "new work")
    clock.time += 60
    api.script("# B\n## Goal\nNew goal.")
    await dispatch(session, "/handoff")
    assert not any(part in latest(session).handoff.body for part in ("Old goal", "billing"))


async def test_a_temporary_rule_does_not_outlive_its_week(session, api, clock):
    await dispatch(session, "No meetings in the mornings this week. Never use tabs.")
    for days, is_there in ((0, True), (6, True), (1, False)):
        clock.time += days * 86400
        await dispatch(session, "/handoff")
        await dispatch(session, "go")
        assert ("mornings this week [until 2027-03-07]." in sent_text(api.last)) == is_there
        assert "Never use tabs." in sent_text(api.last)


async def test_tests_go_stale_and_unshared_work_is_named(coding, api, project):
    git("remote", "add", "origin", str(project.parent / "nowhere"))
    await call_tool(coding, api, "bash", command="true pytest old")
    await call_tool(coding, api, "write", path="a.py", content="x")
    await call_tool(coding, api, "bash", command="false pytest new")
    await dispatch(coding, "/handoff")
    body = latest(coding).handoff.body
    assert section(body, "Tests").splitlines() == [
        "- `true pytest old`: exit 0 (stale: files have changed since)",
        "- `false pytest new`: exit 1",
    ]
    assert "Not committed, so a teammate lacks it: a.py\n- Not pushed, so a teammate lacks it: 1 commit" in body


async def test_drift_is_shown_to_the_user_and_the_model(coding, api, project, user):
    await call_tool(coding, api, "write", path="a.py", content="x")
    await dispatch(coding, "/handoff")
    assert "out of date" not in user.notices
    (project / "a.py").unlink()
    git("checkout", "-b", "other")
    git("commit", "--allow-empty", "-m", "Later work")
    offer = offer_of_latest(coding.services.project)
    await dispatch(coding, "/from")
    await dispatch(coding, "go")
    for text in (offer, user.notices, sent_text(api.last)):
        assert all(part in text for part in ("this is other", "1 new commit since: Later work", "gone: a.py"))


@pytest.mark.parametrize("words", ["Save the session, please", "зафиксируй прогресс", "Sichere die Sitzung"])
async def test_a_plain_request_starts_it(session, api, words):
    await dispatch(session, "work")
    api.script(*["/handoff"] * words.startswith("Sichere"))
    await dispatch(session, words)
    assert len(summaries(session.services.project)) == 1


async def test_it_is_offered_when_a_task_ends(coding, api, user):
    await call_tool(coding, api, "bash", command="git status")
    assert "/handoff" not in user.notices
    await call_tool(coding, api, "bash", command="true git commit")
    assert "If the task is done" in user.notices


async def test_pins_come_from_the_handoffs_own_line_of_sessions(session, api, clock):
    await dispatch(session, "/pin Use MongoDB")
    first = session.conversation.info.id
    for line in (
        "work",
        "/handoff",
        "/unpin Mongo",
        "/pin Never push",
        "work",
        "/handoff",
        f"/resume {first}",
        "hm",
        "/from",
    ):
        clock.time += 60
        await dispatch(session, line)
    assert [pin.text for pin in session.conversation.pins] == ["Never push"]


async def test_pins_that_the_journal_lacks_are_quoted_with_a_warning(session, api, project, user):
    (folder := project / ".sessiontui/handoffs").mkdir(parents=True)
    (folder / "a.md").write_text(
        '+++\ntask = "t"\nsession = "s"\n+++\n# T\n## Pins when this was written\n- Never push'
    )
    (folder / "README.md").write_text("Not a handoff")
    for line in ("/from", "go", "/handoff", "go"):
        await dispatch(session, line)
    assert ("Never push" in sent_text(api.last), session.conversation.pins) == (True, [])
    assert "only quoted" in user.notices


async def test_subsections_and_code_in_the_contract_carry_on_and_a_changed_goal_is_added(session, api, clock):
    decisions = "### Storage\n- SQLite\n```sh\n## a comment\n```\n- No server"
    for prose in (f"# T\n## Goal\nShip.\n## Decisions\n{decisions}\n## State\nOK", "# T\n## Changed goal\nShip less."):
        clock.time += 60
        await dispatch(session, "work")
        api.script(prose)
        await dispatch(session, "/handoff")
    assert section(latest(session).handoff.body, "Decisions") == decisions
    assert section(latest(session).handoff.body, "Goal") == "Ship.\n\nChanged by the user on 2027-03-01: Ship less."


async def test_finished_errands_do_not_pile_up_but_a_withdrawal_stays(session, api):
    rules = ["Never use pandas.", "Branch names start with the ticket number.", "Add pandas back."]
    for message in rules:
        await dispatch(session, message)
    for number in range(4):
        await dispatch(session, f"Rename helper {number} to something shorter.")
        await dispatch(session, "/handoff")
    await dispatch(session, "go")
    assert [rule for rule in rules if rule not in sent_text(api.last)] == []
    assert sent_text(api.last).count("- Rename helper") == 1


async def test_a_cut_leaves_no_part_of_a_secret(start, api, project):
    (project / ".env").write_text("DB_SECRET=Zq8vT3kLm9Xw2Rb7Nc4Yh6Jd")
    session = await start()
    await dispatch(session, "Connect to the staging database with Zq8vT3kLm9Xw2Rb7Nc4Yh6Jd please")
    await dispatch(session, "/handoff")
    assert "zq8v" not in f"{latest(session).path}{latest(session).handoff}".lower()


async def test_a_change_by_command_makes_tests_stale_even_once_committed(coding, api, project, clock):
    clock.time = time.time() - 60
    await dispatch(coding, "/new")
    await call_tool(coding, api, "bash", command="true pytest")
    (project / "a.py").write_text("x")
    git("add", "a.py")
    git("commit", "-m", "Change")
    await dispatch(coding, "/handoff")
    assert "stale" in section(latest(coding).handoff.body, "Tests")
