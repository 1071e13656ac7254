import asyncio
import json
import threading

import pytest

from sessiontui.agent.frontend import Progress
from sessiontui.commands.table import dispatch
from sessiontui.config import data_dir
from sessiontui.errors import UserError
from sessiontui.journal.purge import carry_out, plan_sessions
from sessiontui.session.report import Report
from tests.agent.subagents import calling, define, delegating, is_subagent, reports, subagent_requests
from tests.fake_api import Failure, Reply, tool_use
from tests.support import blocks, configure, last_text, sent_text, until


async def test_100k_tokens_of_logs_grow_the_main_window_by_under_1k(session, api, project):
    for number in range(12):
        lines = (f"12:{n % 60:02} worker {number} handled request {n} in {n % 97} ms" for n in range(560))
        (project / f"{number}.log").write_text("\n".join(lines))

    def reading(body):
        done = len(blocks(body, "tool_result"))
        return Reply(tool_use("read", path=f"{done}.log")) if done < 12 else "The cause: " + "a long report. " * 2000

    await dispatch(session, "hello")
    before = api.requests[-1].prompt_tokens
    delegating(api, reading)
    await dispatch(session, "why is it slow?")
    assert subagent_requests(api)[-1].prompt_tokens > 100_000
    assert api.requests[-1].prompt_tokens - before < 1000
    assert reports(api)[0].startswith("The cause")
    (run,) = session.conversation.state.subagents
    assert run.ending == "done" and run.kept_out > 100_000 and run.cost > 0.2
    assert "Cache miss" not in session.services.frontend.notices
    assert session.conversation.cache.lifetime == 3600


async def test_it_gets_the_task_and_the_pins_and_only_read_only_tools(session, api):
    await dispatch(session, "/pin Answer in metres")
    delegating(api, calling(tool_use("bash", command="ls"), tool_use("delegate", task="x"), tool_use("propose")))
    await dispatch(session, "the user's own message")
    first, second = (request.body for request in subagent_requests(api))
    assert [tool["name"] for tool in first["tools"]] == ["read", "search"]
    assert last_text(first) == "Look into it." and "Answer in metres" in sent_text(first)
    assert "own message" not in sent_text(first)
    assert all("There is no tool named" in result["content"] for result in blocks(second, "tool_result"))


async def test_they_run_together_and_esc_cancels_all(session, api, user):
    together = threading.Barrier(3, timeout=10)
    delegating(
        api,
        lambda body: (together.wait(), Reply("Never.", hold_after=1))[1],
        *(tool_use("delegate", task=f"Task {n}") for n in range(3)),
    )
    turn = asyncio.create_task(dispatch(session, "go"))
    await until(api.holding.is_set)
    assert len(user.seen(Progress)[-1].lines) == 3
    session.interrupt()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert user.seen(Progress)[-1].lines == ()
    await dispatch(session, "/retry")
    assert len(reports(api)) == 3 and all("Interrupted" in report for report in reports(api))


@pytest.mark.parametrize(
    ("limit", "named"), [("seconds = 0.5", "0.5 s"), ("tokens = 2000", "tokens"), ("usd = 0.01", "$0.01")]
)
async def test_at_a_limit_it_reports_what_it_has(session, api, project, limit, named):
    define("lookup.toml", limit)
    (project / "a.txt").write_text("word " * 300)
    endless = Reply(tool_use("read", path="a.txt"), delay=0.01)
    delegating(api, lambda body: "So far: little." if "A limit is reached" in last_text(body) else endless)
    await dispatch(session, "go")
    assert reports(api)[0].startswith(f"So far: little.\n[The subagent stopped at its limit of {named}")


async def test_a_failure_is_reported_and_the_turn_goes_on(session, api):
    delegating(api, Failure(400, "Bad day"))
    await dispatch(session, "go")
    assert "failed: The API answered 400: Bad day" in reports(api)[0]


async def test_a_specialist_has_its_prompt_model_and_tools_under_the_parents_rules(session, api, user, project):
    define("Fixer.TOML", '\ufeffprompt = "You fix."\r\nmodel = "haiku-5-5"\r\ntools = ["Write", "bash"]\r\nseconds = 4')
    await dispatch(session, "/pin --deny bash(rm) Delete nothing")

    async def slow_yes(question):
        user.questions.append(question)
        await asyncio.sleep(4.1)  # the limit stands still meanwhile
        return "session"

    user.ask = slow_yes
    calls = tool_use("write", path="a.txt", content="new"), tool_use("bash", command="rm a.txt")
    delegating(api, calling(*calls), tool_use("delegate", task="Fix.", specialist="fixer"))
    await dispatch(session, "go")
    assert "fixer (write, bash)" in sent_text(api.last)
    body = subagent_requests(api)[0].body
    assert body["model"] == "claude-haiku-5-5" and body["system"][0]["text"].endswith("You fix.")
    assert [question.title for question in user.questions] == ["fixer: Allow write?"]
    assert session.conversation.state.grants == ["write(./)"]
    assert reports(api) == ["Found it.\n## Files changed\n- a.txt"]
    await dispatch(session, "/rewind --files 1")
    assert not (project / "a.txt").exists()


async def test_a_projects_specialist_waits_for_trust(session, api, user, project):
    define("lookup.toml", 'tools = ["bash"]', project / ".sessiontui")
    for answer, tools in (("no", ["read", "search"]), ("yes", ["bash"])):
        user.answers = [answer]
        await dispatch(session, "/trust")
        delegating(api, "Fine.")
        await dispatch(session, "go")
        assert [tool["name"] for tool in subagent_requests(api)[-1].body["tools"]] == tools


@pytest.mark.parametrize(
    ("text", "cause"), [('tools = ["delegate"]', "cannot have 'delegate'"), ("secs = 1", "`secs`")]
)
async def test_a_broken_specialist_is_named_and_left_out(session, api, user, text, cause):
    define("odd.toml", text)
    delegating(api, "Fine.", tool_use("delegate", task="x", specialist="odd"))
    await dispatch(session, "go")
    assert cause in user.notices and "There is no specialist odd" in reports(api)[0]


async def test_its_bill_counts_once_and_its_transcript_can_be_read_but_not_resumed(start, api, project):
    session = await start()
    (project / "a.txt").write_text("zanzibar")
    delegating(api, calling(tool_use("read", path="a.txt")))
    await dispatch(session, "go")
    parent, store = session.conversation.info.id, session.services.store
    (run,) = session.conversation.state.subagents
    assert len(store.bills(0, all_projects=True)) == len(api.requests) == 4
    assert "1 subagent: " in str(Report.of(session.conversation)) and "subagents" in await dispatch(session, "/cost")
    assert "zanzibar" in await dispatch(session, "/agents 1") and "zanzibar" in await dispatch(
        session, "/recall zanzibar"
    )
    assert json.dumps(Report.of(session.conversation).as_json())
    with pytest.raises(UserError, match="was a subagent"):
        await dispatch(session, f"/resume {run.session}")
    session = await start(latest=True)
    assert session.conversation.info.id == parent
    carry_out(session.services.store, plan_sessions(session.services.store, {parent}, with_derived=True), 0)
    assert not any(b"zanzibar" in path.read_bytes() for path in data_dir().glob("journal*"))


async def test_the_sessions_cap_stops_subagents_too(session, api, project):
    configure("session_cap_usd = 0.02")
    delegating(api, Reply(tool_use("read", path="."), output_tokens=1000))
    with pytest.raises(UserError, match="the cap is"):
        await dispatch(session, "go")
    assert len(subagent_requests(api)) == 2


async def test_the_cache_is_kept_warm_meanwhile(session, api, clock):
    delegating(api, Reply("Late.", hold_after=1))
    turn = asyncio.create_task(dispatch(session, "go"))
    await until(api.holding.is_set)
    clock.time += 3400
    await session.keeper.tick()
    assert api.last["max_tokens"] == 0 and not is_subagent(api.last)
    api.release()
    await turn


async def test_a_coordinator_only_dispatches_and_starts_each_day_briefed(start, api, clock, project):
    session = await start()
    await dispatch(session, "/remember Short answers")
    await dispatch(session, "Plan the launch.")
    await dispatch(session, "/handoff")
    configure('briefing = "cat calendar.txt"')
    (project / "calendar.txt").write_text("Dentist at nine")
    session = await start(coordinator=True)
    for _ in range(2):
        await dispatch(session, "What is on?")
    assert [tool["name"] for tool in api.last["tools"]] == ["delegate", "recall", "propose"]
    assert [sent_text(api.last).count(part) for part in ("Short answers", "<handoff path", "Dentist")] == [1, 1, 1]
    first_day = session.conversation.info.id

    clock.time += 86400
    (project / "calendar.txt").write_text("Flight at noon")
    await dispatch(await start(), "Other work.")
    session = await start(coordinator=True)
    assert session.conversation.info.id == first_day
    await dispatch(session, "And today?")
    assert session.conversation.info.id != first_day and session.conversation.window.mode == "coordinator"
    assert "Flight" in sent_text(api.last) and "Dentist" not in sent_text(api.last)
    assert len(list(project.glob(".sessiontui/handoffs/*"))) == 2


async def test_a_failed_briefing_is_named_and_the_message_goes(start, api, user):
    configure('briefing = "no-such-calendar"')
    await dispatch(await start(coordinator=True), "Morning.")
    assert "briefing command failed" in user.notices and last_text(api.last) == "Morning."


async def test_an_approval_holds_up_only_those_that_need_it_and_a_grant_answers_for_all(session, api, user, project):
    define("writer.toml", 'tools = ["write"]')
    has_read_on = threading.Event()

    def working(body):
        if "Look" not in sent_text(body):
            return calling(tool_use("write", path=f"{last_text(body)[-1]}.txt", content="x"))(body)
        if len(blocks(body, "tool_result")) < 3:
            return Reply(tool_use("read", path="."), delay=0.02)
        has_read_on.set()
        return "Read."

    async def grant_once_the_reader_is_done(question):
        user.questions.append(question)
        await until(has_read_on.is_set)
        return "session"

    user.ask = grant_once_the_reader_is_done
    writers = (tool_use("delegate", task=f"Write {n}", specialist="writer") for n in range(2))
    delegating(api, working, *writers, tool_use("delegate", task="Look"))
    await dispatch(session, "go")
    assert len(user.questions) == 1 and len(list(project.glob("?.txt"))) == 2


async def test_a_first_coordinator_with_a_pin_still_starts_from_the_handoff(start, api):
    session = await start()
    for text in ("/pin Of the task", "Plan the launch.", "/handoff"):
        await dispatch(session, text)
    define("lookup.toml", 'description = "Knows the wiki"')
    await dispatch(await start(coordinator=True), "/pin Of the day")
    await dispatch(session := await start(coordinator=True), "Morning.")
    assert all(part in sent_text(api.last) for part in ("<handoff path", "Of the task", "Of the day", "Knows the wiki"))
    await dispatch(session, "/new")
    await dispatch(session, "Afresh.")
    assert "<handoff path" not in sent_text(api.last)


async def test_the_time_limit_outlasts_an_edit_that_cannot_be_previewed(session, api):
    define("lookup.toml", 'tools = ["edit", "read"]\nseconds = 0.5')
    calls = iter([tool_use("edit", path="none.txt", old="a", new="b"), *[tool_use("read", path=".")] * 30])
    delegating(api, lambda body: Reply(call, delay=0.02) if (call := next(calls, None)) else "Done.")
    await dispatch(session, "go")
    assert "its limit of 0.5 s" in reports(api)[0]
