"""What subagents and coordinators leave behind, however they end."""

import asyncio
import os
import signal
import subprocess
import sys
import time

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.headless import run_headless
from sessiontui.session.session import Launch
from tests.agent.subagents import calling, define, delegating, reports, subagent_requests
from tests.fake_api import Reply, tool_use
from tests.session.web_blocks import CITATION, FETCHED, SEARCH
from tests.support import blocks, configure, sent_text, summarising, until


async def test_files_are_restored_in_the_order_of_their_writes(start, api, project):
    define("fix.toml", "tools = ['edit']")
    (project / "a.py").write_text("one\ntwo\n")
    session = await start(allow=["edit"])

    def subagent(body):
        first, answered = "Task A" in sent_text(body), blocks(body, "tool_result")
        if answered:
            time.sleep(1.5 * first)
            return "Done."
        time.sleep(0.5 * (not first))
        word = "one" if first else "two"
        return Reply(tool_use("edit", path="a.py", old=word, new=word.upper()))

    delegating(api, subagent, *(tool_use("delegate", task=f"Task {n}", specialist="fix") for n in "AB"))
    await dispatch(session, "go")
    assert (project / "a.py").read_text() == "ONE\nTWO\n"
    said = await dispatch(session, "/rewind 1 --files")
    assert (project / "a.py").read_text() == "one\ntwo\n", said


async def test_a_subagents_commands_reach_the_handoff_and_the_trace(start, api, project, user):
    define("ops.toml", "tools = ['bash']")
    session = await start(allow=["bash"], coordinator=True)
    delegating(
        api, calling(tool_use("bash", command="touch migrated")), tool_use("delegate", task="Do it", specialist="ops")
    )
    await dispatch(session, "go")
    trace = await dispatch(session, "/trace")
    api.default = summarising()
    await dispatch(session, "/handoff")
    in_handoff = "touch migrated" in user.drafts[-1].text
    assert (in_handoff, "side effect" in trace) == (True, True)


async def test_after_esc_the_model_is_told_what_was_done(start, api, project):
    define("ops.toml", "tools = ['bash', 'write']")
    session = await start(allow=["bash", "write"])
    subagent = calling(
        tool_use("bash", command="touch migrated"),
        tool_use("write", path="n.txt", content="x"),
        then=Reply("x", hold_after=1),
    )
    delegating(api, subagent, tool_use("delegate", task="Do it", specialist="ops"))
    turn = asyncio.create_task(dispatch(session, "go"))
    await until(api.holding.is_set)
    session.interrupt()
    await asyncio.wait([turn])
    await dispatch(session, "go on")
    assert "migrated" in reports(api)[0]


async def test_after_a_kill_its_writes_can_be_taken_back(start, api, project):
    define("ops.toml", "tools = ['write']")
    (project / "a.txt").write_text("mine")
    subagent = calling(tool_use("write", path="a.txt", content="x"), then=Reply("x", hold_after=1))
    delegating(api, subagent, tool_use("delegate", task="Do it", specialist="ops"))
    process = subprocess.Popen(
        [sys.executable, "-m", "sessiontui", "--allow", "write", "-p", "go"], stdin=subprocess.DEVNULL
    )
    try:
        await until(api.holding.is_set, 40)
    finally:
        process.kill()
        process.wait()
    session = await start(latest=True)
    listed = await dispatch(session, "/agents")
    said = await dispatch(session, "/rewind 1 --files")
    assert (project / "a.txt").read_text() == "mine" and "Restored a.txt" in said and "not finished" in listed


async def test_a_rewind_names_its_commands(start, api, project):
    define("ops.toml", "tools = ['bash']")
    session = await start(allow=["bash"])
    delegating(
        api, calling(tool_use("bash", command="touch migrated")), tool_use("delegate", task="Do it", specialist="ops")
    )
    await dispatch(session, "go")
    await dispatch(session, "/rewind 1")
    await dispatch(session, "hi")
    assert "migrated" in sent_text(api.last)


async def test_its_report_keeps_its_sources(start, api):
    configure("web = true")
    define("r.toml", "tools = ['web']")
    delegating(
        api,
        Reply(SEARCH, FETCHED, {"type": "text", "text": "So it says.", "citations": [CITATION]}),
        tool_use("delegate", task="x", specialist="r"),
    )
    await dispatch(await start(), "go")
    assert "example.com" in reports(api)[0]


async def test_an_unpriced_model_does_not_escape_a_cap(start, api, user):
    api.add_model("acme-1")
    configure("session_cap_usd = 1")
    define("x.toml", "model = 'acme-1'")
    delegating(api, "Found.", tool_use("delegate", task="x", specialist="x"))
    await dispatch(await start(), "go")
    assert not subagent_requests(api)


@pytest.mark.parametrize("sig", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
async def test_a_signal_leaves_no_command_running(project, api, sig):
    define("ops.toml", "tools = ['bash']")
    delegating(
        api,
        calling(tool_use("bash", command="echo $$ > pid; exec sleep 40")),
        tool_use("delegate", task="x", specialist="ops"),
    )
    process = subprocess.Popen(
        [sys.executable, "-m", "sessiontui", "--allow", "bash", "-p", "go"],
        stdin=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    await until(lambda: (project / "pid").exists() and (project / "pid").read_text().strip(), 30)
    pid = int((project / "pid").read_text())
    process.send_signal(sig)
    process.wait(15)
    assert process.returncode > 128
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_the_first_coordinator_keeps_piped_input(start, api, project, clock):
    session = await start()
    await dispatch(session, "work")
    await dispatch(session, "/handoff")
    await run_headless(Launch(coordinator=True), "triage this", yes=False, as_json=False, piped="ZEBRA", clock=clock)
    assert "ZEBRA" in sent_text(api.last)


async def test_piped_input_does_not_put_off_the_daily_reset(project, api, clock):
    for day in range(3):
        await run_headless(Launch(coordinator=True), f"day {day}", yes=False, as_json=False, piped="mail", clock=clock)
        clock.time += 86400
    assert list(project.glob(".sessiontui/handoffs/*.md"))


async def test_a_coding_session_cannot_pass_for_a_coordinators(start):
    session = await start()
    await dispatch(session, "work")
    with pytest.raises(UserError, match="keeps its mode"):
        await start(coordinator=True, resume=session.conversation.info.id)
