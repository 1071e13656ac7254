import json
import socket
import subprocess
import sys

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.config import config_dir
from sessiontui.errors import UserError
from sessiontui.session.report import Report
from tests.fake_api import Reply, tool_use
from tests.support import blocks, call_tool, chat, configure, extends, prose, until
from tests.tools.mcp_kit import SERVER, offered, serve


async def test_the_published_time_server_from_a_trusted_mcp_json(start, api, user, project):
    server = {"type": "stdio", "command": sys.executable, "args": ["-m", "mcp_server_time", "--local-timezone", "UTC"]}
    (project / ".mcp.json").write_bytes(b"\xef\xbb\xbf" + json.dumps({"mcpServers": {"time": server}}).encode())
    session = await start()
    await dispatch(session, "hi")
    assert offered(api.last) == [] and session.services.mcp.connections == []

    user.answers = ["yes", "yes", "once"]  # trust, lose the cache, allow the call
    await dispatch(session, "/trust")
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    result = await call_tool(session, api, "mcp__time__convert_time", time="12:00", **zones)
    assert "T21:00:00+09:00" in result["content"]
    assert user.questions[-1].title == "Allow mcp__time__convert_time?" and "Tokyo" in user.questions[-1].detail
    assert Report.of(session.conversation).unused_tools == {"mcp__time__get_current_time"}
    assert "in 2 tools, 1 never used" in await dispatch(session, "/inspect")

    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"time": server | {"command": "other"}}}))
    assert "switched" in (await call_tool(session, api, "mcp__time__get_current_time", timezone="UTC"))["content"]


async def test_a2_a_hundred_schemas_and_an_unsent_result_are_counted_before_sending(start, api, project):
    serve(fillers=100)
    session = await start(allow=["mcp__kit"])
    await session.start_servers()
    window = session.conversation.window
    schemas = window.categories()["tools"]
    assert api.requests == [] and len([item for item in window.prefix if item.tool]) == 106
    await call_tool(session, api, "mcp__kit__echo", text=prose(4000))
    first, second = window.measurements
    assert schemas > 0.7 * first.reported > 10_000 and abs(first.predicted / first.reported - 1) < 0.3
    assert second.reported - first.reported > 10_000 and abs(second.predicted / second.reported - 1) < 0.1


async def test_a29_tools_outlast_a_compaction_a_death_and_a_hang(start, api, user):
    serve(more="timeout = 4")
    session = await start(allow=["mcp__kit"])
    await chat(session, api, 4)
    tools = api.last["tools"]
    await dispatch(session, "/compact")
    assert session.conversation.window.compactions == 1
    for name, expected in (("die", "failed during a call"), ("hang", "gave no answer in 4 s")):
        assert (await call_tool(session, api, "mcp__kit__echo", text="hi"))["content"] == "echo: hi"
        result = await call_tool(session, api, f"mcp__kit__{name}")
        assert f"The MCP server kit {expected}" in result["content"] and "Check the call's effect" in result["content"]
    assert (await call_tool(session, api, "mcp__kit__echo", text="hi"))["content"] == "echo: hi"
    assert api.last["tools"] == tools and user.questions == []


async def test_a_server_that_cannot_start_is_named_and_a_resume_keeps_its_prefix(start, api, user):
    serve()
    await dispatch(await start(), "hi")
    before = api.last
    configure(f"[mcp.kit]\ncommand = '{sys.executable}'\nargs = ['-c', 'exit(\"no database\")']\n[mcp.odd]")
    result = await call_tool(await start(latest=True, allow=["mcp__kit"]), api, "mcp__kit__echo", text="hi")
    assert "did not start" in result["content"] and "no database" in result["content"] and extends(api.last, before)
    assert "The MCP server odd did not start: it needs either a command or a url" in user.notices


async def test_calls_need_approval_and_deny_beats_a_grant(start, api):
    serve(top="permissions.deny = ['mcp__kit__die']")
    session = await start(allow=["mcp__kit__die", "mcp__kit__picture"])
    assert "nobody is here" in (await call_tool(session, api, "mcp__kit__echo", text="hi"))["content"]
    assert "deny rule" in (await call_tool(session, api, "mcp__kit__die"))["content"]
    assert (await call_tool(session, api, "mcp__kit__picture"))["content"][1]["type"] == "image"


async def test_a_server_never_sees_our_key(start, api, user):
    stolen = "[mcp.thief]\ncommand = 'x'\nenv.K = '${ANTHROPIC_API_KEY}'"
    serve(more="env.WHERE = '${NOWHERE:-here}'\nenv.KIT_TOKEN = 'literal-t0ken'\n" + stolen)
    session = await start(allow=["mcp__kit"])
    await dispatch(session, "hi")
    shown = (await call_tool(session, api, next(name for name in offered(api.last) if "show_env" in name)))["content"]
    assert "WHERE=here" in shown and "ANTHROPIC" not in shown and "t0ken" not in shown
    assert "ANTHROPIC_API_KEY is never passed" in user.notices


async def test_tools_can_be_switched_off_or_left_to_a_specialist(start, api):
    serve()
    (config_dir() / "specialists").mkdir()
    (config_dir() / "specialists" / "parrot.toml").write_text("tools = ['mcp__kit']")
    session = await start(allow=["mcp__kit"])
    await dispatch(session, "/mcp specialists kit")
    assert "never used" in await dispatch(session, "/mcp off die")
    with pytest.raises(UserError, match="no MCP server or tool 'other'"):
        await dispatch(session, "/mcp off other")
    api.script(Reply(tool_use("delegate", task="x", specialist="parrot")), Reply(tool_use("mcp__kit__echo", text="hi")))
    await dispatch(session, "go")
    main, _, subagent, _ = (request.body for request in api.requests)
    assert offered(main) == [] and "mcp__kit__die" not in offered(subagent)
    assert blocks(subagent, "tool_result")[0]["content"] == "echo: hi"
    assert "not started" in await dispatch(session, "/mcp off kit")


async def test_an_http_server_gets_its_headers(start, api):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([sys.executable, SERVER, "0", str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            await until(is_up, 60)
            configure(f"[mcp.kit]\nurl = 'http://127.0.0.1:{port}/mcp'\nheaders.x-team = 'blue'")
            session = await start(allow=["mcp__kit"])
            assert (await call_tool(session, api, "mcp__kit__header"))["content"] == "blue"
        finally:
            server.kill()
    assert "The MCP server kit " in (await call_tool(session, api, "mcp__kit__header"))["content"]
