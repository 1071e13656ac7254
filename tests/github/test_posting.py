import asyncio
import os
import re
import subprocess

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.handoff.github import gh
from sessiontui.handoff.library import summaries
from sessiontui.headless import Headless
from sessiontui.journal.events import Traced
from tests.github.fake_github import WEB
from tests.support import call_tool, until

PROSE = "# Fix the login timeout\n\n## Goal\nLogins last.\n\n## Done when\nTests pass.\n\n## Next step\nFreeze time."


@pytest.fixture
async def saved(github, session, api):
    github.add_issue("Logins time out")
    await dispatch(session, "Never touch billing.")
    api.script(PROSE)
    await dispatch(session, "/handoff")
    return summaries(session.services.project)[0].path


def unattended(session, *, yes):
    session.services.frontend = Headless(yes=yes)


async def test_what_was_shown_is_posted_once_and_the_link_is_remembered(github, session, user, saved):
    user.answers = ["post"]
    said = await dispatch(session, "/post #1")
    [comment], [question] = github.comments[1], user.questions
    text = comment["body"]
    assert re.match(r"<!-- github-handoff session: [0-9a-f-]{36} -->\n\n## handoff · 2027-03-01\n", text)
    assert "### Next step\nFreeze time." in text
    assert text.endswith('<!-- sessiontui {"format": 1, "status": "open", "branch": "topic"} -->')
    assert ".sessiontui" not in text
    assert question.detail.endswith(text)
    assert "PUBLIC" in question.title
    assert comment["html_url"] in said
    assert f"sessiontui --issue {WEB}/issues/1" in said
    assert "Already posted" in await dispatch(session, "/post")
    await dispatch(session, "more")
    github.private, user.answers = True, [lambda draft: ("continue", draft.text), "post"]
    await dispatch(session, "/handoff --post")
    assert len(github.comments[1]) == 2
    assert "private" in user.questions[-1].title


async def test_the_closest_open_issue_is_offered_first_and_no_word_leaves_before_consent(github, session, user, saved):
    github.add_issue("Fix the login timeout", pull_request={})
    github.add_issue("Fix the login timeout", state="closed")
    for number in range(120):
        github.add_issue(f"Unrelated {number}")
    user.answers = ["1", "cancel"]
    assert "Nothing was posted" in await dispatch(session, "/post")
    offered = list(user.questions[0].options)
    assert (offered[0], offered[-1], {"2", "3"} & set(offered)) == ("1", "new", set())
    assert (github.writes, session.conversation.state.issue) == ([], "")
    assert "login" not in str(github.requests).lower()


async def test_a_new_issue_holds_the_contract(github, session, user, saved):
    user.answers = ["new", "post"]
    await dispatch(session, "/post")
    issue, detail = github.issues[2], user.questions[-1].detail
    assert issue["title"] == "Fix the login timeout"
    assert "### Goal\nLogins last.\n\n### Limits\n- Never touch billing.\n\n### Done when\nTests pass." in issue["body"]
    assert issue["body"] in detail
    assert github.comments[2][0]["body"] in detail.replace("issues/NEW", "issues/2")


@pytest.mark.parametrize(("argument", "yes"), [("1", False), ("new", False), ("", False), ("", True)])
async def test_unattended_posts_only_what_yes_and_the_command_name(github, session, saved, argument, yes):
    unattended(session, yes=yes)
    with pytest.raises(UserError, match="Nothing was posted"):
        await dispatch(session, f"/post {argument}")
    assert github.writes == []


async def test_yes_neither_follows_front_matter_nor_creates_unasked(github, session, saved):
    unattended(session, yes=True)
    github.issues[1]["state"] = "closed"
    with pytest.raises(UserError, match="/post new"):
        await dispatch(session, "/post")
    saved.write_text(saved.read_text().replace("format = 1", f'format = 1\nissue = "{WEB}/issues/1"'))
    with pytest.raises(UserError, match=f"/post {WEB}/issues/1"):
        await dispatch(session, "/post")
    assert github.writes == []


async def test_yes_does_not_send_another_tasks_summary_to_the_linked_issue(github, session, saved):
    unattended(session, yes=True)
    await dispatch(session, "/issue 1")
    with pytest.raises(UserError, match="Nothing was posted"):
        await dispatch(session, "/post")


async def test_a_finished_task_goes_to_its_issue_and_leaves_no_link(github, session, saved):
    unattended(session, yes=True)
    await dispatch(session, "/post 1")
    await dispatch(session, "more")
    await dispatch(session, "/handoff --finish --post")
    assert (len(github.comments[1]), session.conversation.state.issue) == (2, "")


@pytest.mark.parametrize("fault", ["hang", "502 after"])
async def test_a_post_that_failed_after_its_effect_is_read_back(github, session, saved, monkeypatch, fault):
    monkeypatch.setattr(gh, "SECONDS", 2)
    unattended(session, yes=True)
    github.faults = [fault, fault]
    assert f"Posted {WEB}/issues/2#issuecomment-1" in await dispatch(session, "/post new")
    assert "Already posted" in await dispatch(session, "/post new")
    assert len(github.writes) == 2


async def test_a_lost_post_is_unknown_and_only_the_user_sends_it_again(github, session, saved, monkeypatch):
    monkeypatch.setattr(gh, "SECONDS", 2)
    unattended(session, yes=True)
    github.faults = ["lost"]
    with pytest.raises(UserError, match="not known whether"):
        await dispatch(session, "/post 1")
    assert len(github.writes) == 1
    await dispatch(session, "/post")
    assert len(github.comments[1]) == 1


async def test_esc_in_mid_post_and_a_restart_make_no_second_comment(github, session, start, user, saved):
    for _ in range(100):
        github.add_comment(1, "chatter")
    github.faults, user.answers = ["hang"], ["post"]
    posting = asyncio.create_task(dispatch(session, "/post 1"))
    await until(lambda: len(github.comments[1]) == 101)
    assert session.interrupt()
    await asyncio.wait([posting])
    assert "not known whether" in user.notices
    assert "Already posted" in await dispatch(await start(latest=True), "/post")
    assert len(github.writes) == 1


async def test_no_secret_reaches_github_or_the_trace(github, start, api, user, project):
    secrets = ["envfile-value-77", "ghp_" + "a1B" * 12, "hunter22x", "T000/B000/XXXXabcd1234", "dummy-key-for-tests"]
    session = await start(allow=["bash"])
    await dispatch(session, f"/pin use {secrets[1]}")
    await call_tool(session, api, "bash", command=f"true https://hooks.slack.com/services/{secrets[3]}")
    await dispatch(session, "/handoff")
    path = summaries(session.services.project)[0].path
    edited = path.read_text().replace('"topic"', f'"{secrets[0]}"').replace("# go", f"# Use {secrets[0]}")
    path.write_text(f"{edited}\n## Notes\npassword: {secrets[2]} {secrets[4]} {project}/src/a.py\n")
    (project / ".env").write_text(f"DB_PASSWORD={secrets[0]}\n")
    user.answers = ["post"]
    await dispatch(session, "/post new")
    events = [entry.event for entry in session.services.store.entries(session.conversation.info.id)]
    sent = str(github.requests) + str([event for event in events if isinstance(event, Traced)])
    assert [secret for secret in (*secrets, str(project)) if secret in sent] == []
    assert " src/a.py" in github.comments[1][0]["body"]


async def test_a_huge_summary_is_cut_where_it_is_longest(github, session, user, saved):
    saved.write_text(saved.read_text().replace("## Next step", "## Log\n```\n" + "строка\n" * 20_000 + "```\n## Next"))
    user.answers = ["post"]
    await dispatch(session, "/post 1")
    assert "```\n\n(Cut to fit GitHub's size limit.)\n\n### Next\nFreeze time." in github.comments[1][0]["body"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda github: os.environ.update(PATH="/nonexistent"), "not installed"),
        (lambda github: subprocess.run(["git", "remote", "remove", "origin"]), "no GitHub remote"),
        (lambda github: setattr(github, "read_status", 401), "not logged in"),
        (lambda github: github.issues.clear(), "lack access"),
        (lambda github: github.issues[1].update(pull_request={}), "pull request"),
        (lambda github: github.faults.append(403), "refused: Resource not accessible"),
    ],
)
async def test_without_gh_or_access_the_file_stands(github, session, user, saved, spoil, cause):
    spoil(github)
    user.answers = ["post"]
    with pytest.raises(UserError, match=f"{cause}.*Nothing was posted. The local file .*{saved.name} stands"):
        await dispatch(session, f"/post {WEB}/issues/1" if cause == "not installed" else "/post 1")
    assert (github.comments[1], session.conversation.state.issue) == ([], "")


async def test_a_refused_comment_does_not_hide_the_issue_that_was_created(github, session, user, saved):
    github.faults, user.answers = [None, 403], ["post"]
    with pytest.raises(UserError, match=f"Created {WEB}/issues/2, but no comment"):
        await dispatch(session, "/post new")


async def test_without_a_summary(github, session):
    with pytest.raises(UserError, match="no summary"):
        await dispatch(session, "/post 1")
