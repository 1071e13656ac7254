"""Compaction, resuming and the API's failures."""

import asyncio
import re
import socket
import subprocess

import pytest

from benchmarks.faults.children import start_child
from benchmarks.faults.kills import witnessed_cli
from sessiontui.agent.frontend import Activity, Alert, ReturnedText
from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from tests.fake_api import Failure, Reply, redacted_thinking, thinking, tool_use
from tests.support import (
    blocks,
    call_tool,
    chat,
    configure,
    extends,
    is_summary_request,
    last_text,
    prose,
    read_files,
    sent_text,
    summarising,
    unmarked,
    until,
)

TOO_LONG = "prompt is too long: 1000001 tokens > 1000000 maximum"


async def test_a03_a_fork_at_95_percent_asks_even_when_the_window_is_full(start, api, user):
    api.add_model("small", window=20_000)
    configure('auto_compact = "off"')
    session = await start(model="small")
    while session.conversation.window.total < 19_000:
        await chat(session, api, 1, words=300)
    await dispatch(session, "/fork")
    assert "auto-compaction off" in str(session.conversation.forecast(running=False))
    user.answers = ["no"]
    with pytest.raises(UserError, match="window is full"):
        await chat(session, api, 5, words=300)
    assert ["Compact it?" in question.title for question in user.questions] == [True]
    assert session.conversation.window.edits == []


async def test_a07_the_summarising_instruction_is_never_stored(start, api):
    configure("budget = 9000")
    session = await start()
    api.default = summarising(Reply(thinking("Hm."), prose(600), tool_use("search", pattern="x")))
    turn = asyncio.create_task(dispatch(session, "work on"))
    await until(lambda: session.conversation.window.compactions)
    api.script("Done.")
    await turn
    instruction = next(last_text(request.body) for request in api.requests if is_summary_request(request.body))
    assert instruction[:30] not in repr(session.services.store.entries(session.conversation.info.id))
    assert instruction[:30] not in sent_text(api.last)


async def test_a14_a_40k_result_is_elided_and_restored_with_its_price_shown_first(start, api, project, user):
    configure("budget = 600000")
    (project / "big.txt").write_text(prose(36_000))
    session = await start()
    whole = await call_tool(session, api, "read", path="big.txt")
    result = next(item for item in session.conversation.window.items if item.call)
    assert result.tokens >= 40_000
    await chat(session, api, 3, words=3000)
    for command in ("/elide", "/restore"):
        before, user.answers = list(session.conversation.window.items), ["no", "yes"]
        await dispatch(session, f"{command} {result.id}")
        assert session.conversation.window.items == before
        assert re.search(r"Rewrites \S+k of cache", user.questions[-1].detail)
        await dispatch(session, f"{command} {result.id}")
        await dispatch(session, "go")
        (call,), (answer,) = blocks(api.last, "tool_use"), blocks(api.last, "tool_result")
        assert answer["tool_use_id"] == call["id"]
        assert (answer["content"] == whole["content"]) == (command == "/restore")


def test_a15_a_kill_at_every_stream_event(api, project):
    calls = [tool_use("bash", command=f"touch {name}") for name in "ab"]
    for events in range(15):
        api.script(Reply(thinking("Let me see."), "I will write.", *calls, chunk=100, hold_after=events))
        child = start_child(project, witnessed_cli, f"message {events}.")
        assert api.holding.wait(30)
        child.kill()
        child.join()
        api.release()
    start_child(project, witnessed_cli, "go on").join()
    assert [request.status for request in api.requests] == [200] * 16
    assert all(f"message {events}." in sent_text(api.last) for events in range(15))
    assert (blocks(api.last, "tool_use"), (project / "a").exists()) == ([], False)


async def test_a18_odd_blocks_go_back_exactly_after_a_resume(start, api):
    unknown = {"type": "hologram", "payload": {"depth": [1, 2.5, None]}}
    api.script(Reply(thinking("", tokens=300), redacted_thinking(), unknown, "Hello."))
    session = await start()
    await dispatch(session, "one")
    await dispatch(session, "two")
    before = unmarked(api.last["messages"][1])
    await dispatch(await start(latest=True), "three")
    assert unmarked(api.last["messages"][1]) == before
    signed, redacted, other, _ = before["content"]
    assert (signed["thinking"], redacted["type"], other) == ("", "redacted_thinking", unknown)


@pytest.mark.parametrize("failure", [Failure(413, "too long"), Failure(400, TOO_LONG)], ids=["413", "too long"])
async def test_a20_a_second_refusal_ends_the_turn(session, api, failure):
    await chat(session, api, 6)
    sent, api.default = len(api.requests), summarising(failure)
    with pytest.raises(UserError, match="too long"):
        await dispatch(session, "one more")
    first, second = (request for request in api.requests[sent:] if not is_summary_request(request.body))
    assert second.prompt_tokens < first.prompt_tokens


async def test_a22_a_new_date_and_git_state_leave_the_prefix_alone(start, api, project, clock):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=t@example.com", *arguments], check=True)

    git("init", "-qb", "main")
    await chat(await start(), api, 2)
    before = api.last
    git("checkout", "-qb", "other")
    git("commit", "-q", "--allow-empty", "-m", "Later")
    (project / "new.txt").touch()
    clock.time += 3 * 86400
    await dispatch(await start(latest=True), "again")
    assert extends(api.last, before)


async def test_a23_the_countdown_is_right_after_a_laptops_sleep(session, api, clock, user):
    await read_files(session, api, 8, words=6000)
    for asleep, left, warnings in ((2000, 1600, 0), (1500, 100, 1), (9000, 0, 1)):
        clock.time += asleep
        await session.keeper.tick()
        assert session.conversation.cache.seconds_left(clock.time) == left
        assert sum("expires in 1:40" in alert.text for alert in user.seen(Alert)) == warnings


@pytest.mark.parametrize(
    "failure", [Failure(429, retry_after=100), Failure(529), Reply(prose(50), error_after=4)], ids=["429", "529", "mid"]
)
async def test_a25_esc_cancels_a_visible_wait(session, api, clock, user, failure):
    clock.sleep = lambda seconds: asyncio.Event().wait()
    api.script(failure)
    turn = asyncio.create_task(dispatch(session, "my question"))
    await until(lambda: any("Retrying in" in activity.text for activity in user.seen(Activity)))
    assert session.interrupt()
    await asyncio.wait([turn])
    assert (turn.cancelled(), len(api.requests)) == (True, 1)
    await dispatch(session, "/retry")
    assert "my question" in sent_text(api.last)


async def test_a25_without_a_network_the_address_is_named_and_the_text_kept(start, user, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*unanswered.getsockname())
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://{address}")
        session = await start()
        with pytest.raises(UserError, match=address):
            await dispatch(session, "my question")
    kept = [*user.seen(ReturnedText), *session.conversation.window.items]
    assert "my question" in [each.text for each in kept]
