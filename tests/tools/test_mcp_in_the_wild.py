"""MCP servers as they come: odd names, failures, restarts."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.headless import run_headless
from sessiontui.session.session import Launch
from tests.agent.subagents import calling, define, delegating, subagent_requests
from tests.fake_api import tool_use
from tests.support import blocks, call_tool, configure, sent_text
from tests.tools.mcp_kit import offered

RAW = str(Path(__file__).with_name("plain_mcp_server.py"))


def raw(top="", more="", name="kit", args=()):
    configure(f"{top}\n[mcp.\"{name}\"]\ncommand = '{sys.executable}'\nargs = {[RAW, *args]}\n{more}")


async def test_a_token_in_an_untrusted_mcp_json_is_masked(start, api, project):
    token = "ghp_" + "a1B2" * 9
    (project / ".mcp.json").write_text(
        json.dumps({"mcpServers": {"gh": {"command": "x", "env": {"GITHUB_TOKEN": token}}}})
    )
    result = await call_tool(await start(), api, "read", path=".mcp.json")
    assert token not in result["content"]


async def test_a_deny_rule_finds_a_renamed_tool(start, api, user):
    raw(top="permissions.deny = ['mcp__kit__files_delete']\npermissions.allow = ['mcp__kit']")
    session = await start()
    await dispatch(session, "hi")
    name = next(n for n in offered(api.last) if "delete" in n)
    result = await call_tool(session, api, name)
    assert "ran files.delete" not in result["content"], (name, user.notices)


async def test_a_deny_rule_finds_a_renamed_server(start, api, user):
    raw(name="awslabs-postgres-mcp-server", top="permissions.deny = ['mcp__awslabs-postgres-mcp-server']")
    session = await start()
    await dispatch(session, "hi")
    name = next(n for n in offered(api.last) if "echo" in n)
    user.answers = ["once"]
    result = await call_tool(session, api, name)
    assert "deny rule" in result["content"], (name, user.notices)


async def test_a_projects_servers_add_to_the_users(start, api, user, project):
    raw()
    (project / ".sessiontui").mkdir()
    (project / ".sessiontui/config.toml").write_text(f"[mcp.team]\ncommand = '{sys.executable}'\nargs = ['{RAW}']")
    session = await start()
    user.answers = ["yes"]
    await dispatch(session, "/trust")
    await dispatch(session, "hi")
    assert "mcp__kit__echo" in offered(api.last)


async def test_a_server_that_failed_to_start_is_tried_again(start, api, project):
    raw(args=[str(project / "up")])
    session = await start()
    await dispatch(session, "hi")
    (project / "up").touch()
    await dispatch(session, "again")
    assert "running" in await dispatch(session, "/mcp on kit")


@pytest.mark.parametrize("text", ["{}", '{"mcpServers": {"a": {"command": "x", "env": {"PORT": 3000}}}}'])
async def test_an_empty_file_or_a_number_in_env_is_no_fault(start, user, project, text):
    (project / ".mcp.json").write_text(text)
    define("t.toml", "description = 'x'", project / ".sessiontui")
    user.answers = ["yes"] * 3
    assert "t.toml is in effect" in await dispatch(await start(), "/trust")


@pytest.fixture
def http_mcp():
    """A 2025-06-18 streamable HTTP server with sessions, as the TypeScript SDK makes them."""

    class Handler(BaseHTTPRequestHandler):
        status = 0

        def log_message(self, *a):
            pass

        def out(self, code, body=None, **headers):
            data = json.dumps(body).encode() if body else b""
            self.send_response(code)
            for k, v in {"content-type": "application/json", "content-length": len(data), **headers}.items():
                self.send_header(k.replace("_", "-"), str(v))
            self.end_headers()
            self.wfile.write(data)

        def do_GET(self):
            self.out(405)

        def do_DELETE(self):
            self.out(200)

        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["content-length"])))

            def ok(result, **headers):
                self.out(200, {"jsonrpc": "2.0", "id": message["id"], "result": result}, **headers)

            if Handler.status:
                return self.out(Handler.status)
            if message["method"] == "initialize":
                Handler.sessions.add(sid := os.urandom(4).hex())
                return ok(
                    {
                        "protocolVersion": "2025-06-18",
                        "capabilities": {"tools": {}},
                        "serverInfo": {"name": "h", "version": "1"},
                    },
                    mcp_session_id=sid,
                )
            sid = self.headers.get("mcp-session-id")
            if sid not in Handler.sessions:
                return self.out(404 if sid else 400)
            if "id" not in message:
                return self.out(202)
            return ok(
                {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]}
                if message["method"] == "tools/list"
                else {"content": [{"type": "text", "text": "ran"}]}
            )

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    Handler.sessions = set()
    Handler.url = f"http://127.0.0.1:{server.server_address[1]}"
    yield Handler
    server.shutdown()


async def test_an_expired_http_session_is_replaced(start, api, http_mcp):
    configure(f"[mcp.kit]\nurl = '{http_mcp.url}/mcp'")
    session = await start(allow=["mcp__kit"])
    assert (await call_tool(session, api, "mcp__kit__echo"))["content"] == "ran"
    http_mcp.sessions.clear()  # it restarted, or the session timed out
    got = [(await call_tool(session, api, "mcp__kit__echo"))["content"] for _ in range(3)]
    assert got[-1] == "ran", (got, await dispatch(session, "/mcp"))


async def test_a_401_is_named(start, api, http_mcp):
    http_mcp.status = 401
    configure(f"[mcp.kit]\nurl = '{http_mcp.url}/mcp'")
    assert "401" in await dispatch(await start(), "/mcp")


async def test_a_changed_mcp_json_asks_for_trust_again(start, api, user, project):
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": {"kit": {"command": sys.executable, "args": [RAW]}}}))
    session = await start()
    user.answers = ["yes", "yes"]
    await dispatch(session, "/trust")
    (project / ".mcp.json").write_text(
        json.dumps({"mcpServers": {"kit": {"command": sys.executable, "args": [RAW]}}}, indent=2)
    )
    await dispatch(await start(), "hi")
    assert "trust" in user.notices


async def test_what_the_api_would_refuse_never_reaches_it(start, api):
    raw()
    session = await start(allow=["mcp__kit"])
    assert (await call_tool(session, api, "mcp__kit__shot"))["content"] == "ran shot {}\n[image, left out]"
    (renamed,) = next(t for t in api.last["tools"] if "list_calls" in t["name"])["input_schema"]["properties"]
    assert (
        "{'StartTime<': 'noon'}"
        in (await call_tool(session, api, "mcp__kit__list_calls", **{renamed: "noon"}))["content"]
    )


async def test_two_subagents_restart_one_server_together(start, api):
    raw(more="timeout = 4")
    define("db.toml", "tools = ['mcp__kit']")
    session = await start(allow=["mcp__kit"])
    await call_tool(session, api, "mcp__kit__block")
    calls = (tool_use("delegate", task=f"Task {n}", specialist="db") for n in range(2))
    delegating(api, calling(tool_use("mcp__kit__echo")), *calls)
    await dispatch(session, "go")
    results = [result["content"] for r in subagent_requests(api) for result in blocks(r.body, "tool_result")]
    assert results == ["ran echo {}"] * 2 and session.services.mcp.starting == []


@pytest.mark.parametrize("ending", ["}", ",}"], ids=["whole", "trailing comma"])
async def test_credentials_in_mcp_json_are_masked_before_any_server_starts(start, api, project, ending):
    servers = {
        "db": {"args": ["postgresql://app:hidden-1@db/shop", "--api-key", "hidden-2", "--no-auth", "server.js"]},
        "docker": {"args": ["-e", "GITHUB_TOKEN=hidden-3", "--token=hidden-4", "Authorization: Bearer hidden-5"]},
        "remote": {"args": ["Authorization:ApiKey hidden-9", "--accessToken", "hidden-10", "Host=x;Password=unseen;"]},
        "nested": {"env": {"HEADERS": json.dumps({"Authorization": "Bearer hidden-11"}), "KEY": "${K:-hidden-12}"}},
        "plain": {"auth": "oauth2", "args": ["--project-key", "backend", "TOKEN=$TOKEN", "--key=YOUR_API_KEY"]},
        "off": {"disabled": True, "env": {"SECRET": "hidden-6", "API_KEY": "${FROM_OUTSIDE}"}},
        "web": {"url": "https://example.test/mcp?api_key=hidden-7&v=2", "headers": {"X-Api-Key": "hidden-8"}},
    }
    (project / ".mcp.json").write_text(json.dumps({"mcpServers": servers})[:-1] + ending)
    session = await start()
    await dispatch(session, "/attach .mcp.json")
    await dispatch(session, "What is wrong with it?")
    assert "hidden" not in sent_text(api.last) and "unseen" not in sent_text(api.last)
    assert json.dumps(servers["plain"]) in sent_text(api.last)
    assert all(kept in sent_text(api.last) for kept in ("server.js", "${FROM_OUTSIDE}", "@db/shop", "&v=2"))


@pytest.mark.parametrize(("text", "cause"), [('{"mcpServers": {},}', "line 1"), ('{"servers": {}}', '"mcpServers"')])
async def test_a_broken_mcp_json_is_named(start, user, project, text, cause):
    (project / ".mcp.json").write_text(text)
    await dispatch(session := await start(), "hi")
    assert cause in user.notices and cause in await dispatch(session, "/mcp")


async def test_cwd_and_an_empty_variable_are_honoured(start, project, monkeypatch):
    monkeypatch.setenv("EMPTY", "")
    (project / "server/here").mkdir(parents=True)
    raw(args=["here${EMPTY}"], more="cwd = 'server'")
    assert "running" in await dispatch(await start(), "/mcp")


async def test_odd_schemas_and_a_crash_are_each_told_apart(start, api):
    raw()
    session = await start(allow=["mcp__kit"])
    assert "result is unusable" in (await call_tool(session, api, "mcp__kit__mistyped"))["content"]
    assert session.services.mcp.connections[0].state == "running"
    assert list(next(t for t in api.last["tools"] if "either" in t["name"])["input_schema"]["properties"]) == ["a", "b"]
    assert "(Error: database is locked)" in (await call_tool(session, api, "mcp__kit__crash"))["content"]


async def test_without_a_screen_new_tools_are_named_and_yes_takes_them(project, api, clock, capsys):
    await run_headless(Launch(), "hi", yes=False, as_json=False, clock=clock)
    raw()
    await run_headless(Launch(latest=True), "hi", yes=False, as_json=False, clock=clock)
    assert "tools have changed" in capsys.readouterr().err and not offered(api.last)
    await run_headless(Launch(latest=True), "hi", yes=True, as_json=False, clock=clock)
    assert offered(api.last)
