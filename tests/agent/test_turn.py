import asyncio

import pytest

from sessiontui.agent.frontend import Activity, ReturnedText
from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from tests.fake_api import Failure, Reply, redacted_thinking, thinking, tool_use
from tests.support import (
    blocks,
    call_tool,
    chat,
    configure,
    extends,
    last_text,
    reads_all_of,
    sent_text,
    unmarked,
    until,
)


async def test_each_request_extends_the_last_and_reads_its_cache(session, api):
    await call_tool(session, api, "search", pattern="x")
    await dispatch(session, "and now?")
    first, second, third = api.requests
    assert extends(second.body, first.body)
    assert extends(third.body, second.body)
    assert reads_all_of(third, second)
    assert third.headers["content-type"] == "application/json"
    assert third.headers["anthropic-version"] == "2026-10-21"
    assert api.last["thinking"] == {"type": "adaptive", "display": "summarized"}


async def test_prompt_and_schemas_leave_room_for_more_tools(session, api):
    await dispatch(session, "hi")
    assert api.count(api.last | {"messages": [{"role": "user", "content": "hi"}]}) < 1300


async def test_chat_mode_has_no_tools_and_no_coding_prompt(start, api):
    await dispatch(await start(chat=True), "hi")
    assert "tools" not in api.last
    assert "coding" not in api.last["system"][0]["text"]


async def test_instruction_files_are_loaded_once_and_changes_are_appended(session, api, project):
    (project / "AGENTS.md").write_bytes(b"\xef\xbb\xbfUse tabs.\r\n")
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    await dispatch(session, "one")
    await dispatch(session, "two")
    assert sent_text(api.last).count("\nUse tabs.\n") == 1
    before = api.last
    (project / "AGENTS.md").write_text("Use spaces.")
    await dispatch(session, "three")
    assert extends(api.last, before)
    assert "Use spaces." in sent_text(api.last)


async def test_an_instruction_file_that_links_outside_is_not_read(session, api, project):
    (project.parent / "private.txt").write_text("private words")
    (project / "AGENTS.md").symlink_to(project.parent / "private.txt")
    await dispatch(session, "hi")
    assert "private words" not in sent_text(api.last)


async def test_messages_and_pins_typed_in_a_turn_join_at_the_tool_boundary(session, api):
    api.script(Reply(thinking("Hm."), tool_use("search", pattern="x"), hold_after=3))
    turn = asyncio.create_task(dispatch(session, "start"))
    await until(api.holding.is_set)
    await dispatch(session, "/pin Answer in verse")
    await dispatch(session, "also this")
    api.release()
    await turn
    result, pin, message = api.last["messages"][-1]["content"]
    assert (result["type"], message["text"]) == ("tool_result", "also this")
    assert "Answer in verse" in pin["text"]


async def test_a_message_typed_during_the_last_reply_gets_its_own_answer(session, api):
    api.script(Reply("First.", hold_after=3))
    turn = asyncio.create_task(dispatch(session, "start"))
    await until(api.holding.is_set)
    await dispatch(session, "one more")
    with pytest.raises(UserError, match="Still working"):
        await dispatch(session, "/compact")
    api.release()
    await turn
    assert [message["role"] for message in api.last["messages"]] == ["user", "assistant", "user"]
    assert last_text(api.last) == "one more"


@pytest.mark.parametrize("events", range(1, 15))
async def test_an_interrupt_at_any_stream_event_leaves_a_valid_history(start, api, project, events):
    session = await start(allow=["write"])
    calls = (tool_use("write", path="a", content="x"), tool_use("write", path="b", content="y"))
    api.script(Reply(thinking("Let me see."), "I will write.", *calls, chunk=100, hold_after=events))
    turn = asyncio.create_task(dispatch(session, "start"))
    await until(api.holding.is_set)
    await asyncio.sleep(0.02)
    assert session.interrupt()
    await asyncio.wait([turn])
    await dispatch(session, "go on")
    assert not (project / "a").exists()
    assert not blocks(api.last, "tool_use")


async def test_an_interrupt_among_several_calls_gives_each_one_result(start, api, project):
    session = await start(allow=["bash"])
    commands = ("true", "touch begun; sleep 30", "touch never")
    api.script(Reply(thinking("Hm."), *(tool_use("bash", command=command) for command in commands)))
    turn = asyncio.create_task(dispatch(session, "start"))
    await until((project / "begun").exists)
    session.interrupt()
    await asyncio.wait([turn])
    await dispatch(session, "go on")
    assert [block["content"][:11] for block in blocks(api.last, "tool_result")] == [
        "(no output)",
        "Interrupted",
        "Not run: th",
    ]
    assert not (project / "never").exists()


@pytest.mark.parametrize("fault", ["cut_after", "drop_after", "error_after"])
async def test_a_stream_that_breaks_inside_a_call_runs_nothing_and_is_retried(start, api, project, fault):
    api.script(Reply(tool_use("write", path="a.txt", content="x" * 200), chunk=30, **{fault: 5}), "Again.")
    await dispatch(await start(allow=["write"]), "start")
    assert not (project / "a.txt").exists()
    assert api.requests[0].body["messages"] == api.requests[1].body["messages"]


@pytest.mark.parametrize("stop_reason", ["max_tokens", "schema_enforcement_failed"])
async def test_calls_run_only_when_the_model_stopped_for_them(start, api, project, user, stop_reason):
    session = await start(allow=["write"])
    api.script(Reply("Writing.", tool_use("write", path="a.txt", content="x"), stop_reason=stop_reason))
    await dispatch(session, "start")
    await dispatch(session, "/retry")
    assert not (project / "a.txt").exists()
    assert "/retry" in user.notices


async def test_a_rate_limit_is_waited_out_visibly(session, api, clock, user):
    api.script(Failure(429, retry_after=40), Failure(529), "Through.")
    await dispatch(session, "hi")
    assert clock.slept == [40, 2]
    assert any("Retrying in 40s" in activity.text for activity in user.seen(Activity))


@pytest.mark.parametrize(
    ("failures", "message"),
    [([Failure(429, retry_after=3600)], "wait of 1h"), ([Failure(529)] * 4, "4 tries"), ([Failure(401)], "API_KEY")],
)
async def test_a_failure_names_its_cause_and_keeps_the_message(session, api, failures, message):
    api.script(*failures)
    with pytest.raises(UserError, match=message):
        await dispatch(session, "my question")
    await dispatch(session, "/retry")
    assert last_text(api.last) == "my question"


async def test_without_a_key_the_message_is_handed_back(start, user, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(UserError, match="Set ANTHROPIC_API_KEY"):
        await dispatch(await start(), "my question")
    assert user.seen(ReturnedText) == [ReturnedText("my question")]


async def test_a_rejected_signature_is_repaired_once_and_for_good(start, api, user):
    session = await start()
    await call_tool(session, api, "search", pattern="x")
    api.script(Reply(thinking("More."), tool_use("search", pattern="y")))
    user.on_update = lambda update: session.conversation.state.running_calls and api.rotate_signatures()
    await dispatch(session, "again")
    assert len(api.refusals) == 1
    assert "rejected stored thinking" in user.notices
    api.refusals.clear()
    await dispatch(await start(latest=True), "after a restart")
    assert not blocks(api.last, "thinking")


async def test_resume_on_another_day_sends_every_block_back_exactly(start, api, clock):
    unknown = {"type": "hologram", "payload": {"depth": [1, 2.5, None]}}
    api.script(Reply(thinking("", tokens=300), redacted_thinking(), unknown, "Hello."))
    session = await start()
    await dispatch(session, "one")
    await dispatch(session, "two")
    before = api.last
    clock.time += 86400
    await dispatch(await start(latest=True), "three")
    assert extends(api.last, before)
    assert unknown in unmarked(blocks(api.last))
    assert [block["thinking"] for block in blocks(api.last, "thinking")] == [""]
    assert "2027-03-02" in sent_text(api.last)


async def test_too_long_although_the_meter_said_it_fit(session, api, user):
    await chat(session, api, 12)
    api.models["claude-sonnet-5-6"].window = 9000
    await dispatch(session, "one more")
    assert len(api.refusals) == 1
    api.refusals.clear()
    window = session.conversation.window
    assert last_text(api.last) == "one more"
    await dispatch(session, "and another")
    assert (window.model.window, window.compactions) == (9000, 1)


async def test_a_413_shrinks_the_window_and_retries_once(session, api):
    await chat(session, api, 6)
    api.script(Failure(413))
    await dispatch(session, "one more")
    assert session.conversation.window.compactions == 1
    assert last_text(api.last) == "one more"


async def test_input_and_reply_always_fit_a_small_window(start, api):
    api.add_model("small", window=8000)
    await chat(await start(model="small"), api, 25, words=400)
    assert max(request.prompt_tokens + request.body["max_tokens"] for request in api.requests) <= 8000


async def test_a_turn_pauses_at_its_spending_limit(start, api, user):
    configure("turn_limit_usd = 0.015")
    api.default = Reply(tool_use("search", pattern="x"), output_tokens=1000)
    user.answers = ["on", "stop"]
    with pytest.raises(UserError, match="turn_limit_usd"):
        await dispatch(await start(), "loop")
    assert len(user.questions) == 2
    assert len(api.requests) == 4


async def test_model_and_effort(session, api):
    await chat(session, api, 1)
    await dispatch(session, "/effort high")
    await dispatch(session, "hi")
    assert api.last["output_config"] == {"effort": "high"}
    assert "200k window" in await dispatch(session, "/model haiku-4-5")
    await dispatch(session, "hi")
    assert (api.last["model"], api.last["thinking"]["type"]) == ("claude-haiku-4-5", "enabled")
    with pytest.raises(UserError, match="no model claude-sonet"):
        await dispatch(session, "/model claude-sonet")


@pytest.mark.parametrize(
    ("model", "config", "budget"),
    [
        ("claude-sonnet-5-6", "", 120_000),
        ("claude-haiku-5-5", "", 90_000),
        ("small", "", 30_000),
        ("claude-sonnet-5-6", "budget = 300000", 300_000),
        ("small", "budget = 300000", 30_000),
    ],
)
async def test_budget(start, api, model, config, budget):
    api.add_model("small", window=50_000)
    configure(config)
    session = await start(model=model)
    await session.connect()
    assert session.conversation.budget.tokens == budget


async def test_a_mistyped_model_changes_nothing_and_a_short_name_is_found(start, api):
    await chat(await start(), api, 2)
    with pytest.raises(UserError, match="no model sonet"):
        await dispatch(await start(latest=True, model="sonet"), "hi")
    await dispatch(await start(latest=True), "hi")
    assert api.last["model"] == "claude-sonnet-5-6"
    await dispatch(await start(latest=True, model="opus"), "hi")
    assert api.last["model"] == "claude-opus-5-6"


async def test_unreadable_project_files_warn_once_and_block_nothing(session, project, user, api):
    (project / "CLAUDE.md").write_text("Hello", encoding="utf-16")
    (project / ".sessiontui").mkdir()
    (project / ".sessiontui/memory.md").write_text("## Pins\n- x <!-- until Friday -->", encoding="utf-16")
    await chat(session, api, 2)
    assert user.notices.count("CLAUDE.md is not loaded") == 1
