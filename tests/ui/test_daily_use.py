"""The screens of the first run, the tour, settings, subagents, MCP and attachments."""

import asyncio
import os
import shutil
import threading
from pathlib import Path
from unittest import mock

from PIL import Image
from textual import events

from sessiontui.commands.table import dispatch
from sessiontui.config import config_path, data_dir
from sessiontui.demo import story
from sessiontui.demo.tour import TourApp, scratch_project
from sessiontui.ui.views import first_run
from tests.agent.subagents import delegating
from tests.fake_api import Reply, tool_use
from tests.session.web_blocks import CITATION, FETCHED, SEARCH
from tests.support import DATA, chat, configure, last_text, needs_data, until
from tests.tools.mcp_kit import offered, serve
from tests.ui.driver import Driver, running_app


async def test_the_tour_shows_all_that_it_promises_and_leaves_nothing(project, api):
    with scratch_project() as folder:
        app = TourApp(folder, pace=0.2)
        async with app.run_test(size=(80, 24)) as pilot:
            ui = Driver(pilot)
            await until(lambda: app.controller)
            app.post_message(events.Key("x", "x"))  # the user's keys change nothing
            unseen = {"the model is a script", "⚠ Compaction in", "⚠ Cache expires", "Leaves the window", "Summaries"}

            def has_ended():
                text = ui.text
                unseen.difference_update([sign for sign in unseen if sign in text])
                return "That was the tour" in text

            await until(has_ended, 90)
            assert unseen == set()
            assert [pin.text for pin in ui.session.conversation.pins] == [story.RULE]
            assert len(list(folder.glob(".sessiontui/handoffs/*-fix-the-login-test.md"))) == 1
            await ui.send("hello")
            await ui.sees("I am a script")
    assert not folder.exists() and not data_dir().exists() and api.requests == []


async def test_without_a_key_one_can_be_entered_and_a_draft_is_kept(project, api):
    del os.environ["ANTHROPIC_API_KEY"]
    async with running_app(project) as ui:
        await ui.sees("Enter an API key")
        await ui.press("h", "i", "down", "up", "enter")
        await ui.sees("It is sent only to http://127.0.0.1")
        await ui.press(*"a key", "enter")
        await ui.sees("That is not an API key")
        await ui.press("ctrl+u", *"new-dummy-key", "enter")
        await ui.sees("Connected to claude-sonnet-5-6")
        await ui.send("")
        assert api.requests[-1].headers["authorization"] == "Bearer new-dummy-key"
        await ui.send("/logout")


async def test_a_way_that_fails_says_why_and_the_screen_stays(project, api, monkeypatch):
    del os.environ["ANTHROPIC_API_KEY"]
    monkeypatch.setattr(first_run, "USUAL_ADDRESSES", [api.url])
    async with running_app(project) as ui:
        await ui.sees("Use a local server")
        await ui.press("down", "enter")
        await ui.sees("None of the usual ones answers")
        await ui.press("enter")
        await ui.sees("No llama-server, Ollama or LM Studio answers")
        await ui.press("escape")
        await ui.sees("Use a local server")
        await ui.press("down", "down", "enter")
        await ui.sees("There are no Claude Code sessions")
        await ui.press("down", "enter")
        await until(lambda: ui.app.return_value == first_run.TOUR)


@needs_data
async def test_without_a_key_any_projects_claude_code_session_can_be_x_rayed(project):
    del os.environ["ANTHROPIC_API_KEY"]
    (folder := Path.home() / ".claude" / "projects" / "-elsewhere").mkdir(parents=True)
    shutil.copy(DATA / "claude-code" / "opus47-long-idle-gaps.jsonl", folder)
    async with running_app(project) as ui:
        await ui.sees("X-ray your")
        await ui.press("down", "down", "down", "enter")
        await ui.sees("Your latest Claude Code sessions")
        await ui.press("enter")
        await ui.sees("items by size")


async def test_settings_are_checked_saved_and_applied(project):
    configure("# mine\n")
    async with running_app(project) as ui:
        await ui.press("f8")
        await ui.sees("Settings")
        await ui.press(*"compaction starts", "enter")
        await ui.sees("Leave it empty")
        await ui.press("5", "enter")
        await ui.sees(">= 1000")
        await ui.press("0", "k", "enter")
        await ui.sees("50000")
        await ui.press("ctrl+u", *"theme", "enter")
        await ui.sees("dark (current)")
        await ui.press("end", "enter")
        await until(lambda: not ui.app.current_theme.dark)
    assert config_path().read_text() == 'theme = "light"\nbudget = 50000\n# mine\n'


async def test_subagents_show_progress_cost_and_transcripts(project, api):
    together = threading.Barrier(2, timeout=10)
    calls = tool_use("delegate", task="Read the logs"), tool_use("delegate", task="Find the caller")
    delegating(api, lambda body: (together.wait(), Reply("All quiet.", hold_after=1))[1], *calls)
    async with running_app(project, size=(140, 40)) as ui:
        await ui.type("go")
        await until(lambda: ui.text.count("└ lookup") == 2 and api.holding.is_set())
        await until(lambda: api.release() or not ui.session.is_busy)
        await ui.sees("2 used")
        await ui.type("/agents")
        await ui.sees("All quiet.")


async def test_the_inspector_prices_mcp_tools_and_switches_them_off(project, api):
    serve()
    async with running_app(project) as ui:
        await until(lambda: ui.session.conversation.window.offers("mcp__kit__die"))
        await ui.press("ctrl+o", "slash", *"kit__die", "enter")
        await ui.sees("[never used] mcp__kit__die")
        await ui.sees("in 6 tools, 6 never used")
        await ui.press("e", "enter")
        await ui.sees("Switched off mcp__kit__die")
        await ui.type("/mcp")
        await ui.sees("kit: 6 tools, running")
        await ui.press(*"hang", "enter")
        await ui.sees("specialists")
        await ui.press("escape")
        await ui.send("go")
    assert len(offered(api.last)) == 4 and not {"mcp__kit__die", "mcp__kit__hang"} & set(offered(api.last))


async def test_a_dropped_image_is_priced_before_it_is_sent(project, api):
    Image.new("RGB", (1400, 1400)).save(project / "my shot.png")
    async with running_app(project) as ui:
        ui.prompt.insert(f"'{project}/my shot.png' ")
        await ui.sees("my shot.png: ~2.5k tokens, $0.01")
        await ui.sees("Images ~2.5k")
    assert api.requests == []


async def test_a_cited_reply_reads_as_one_text_with_its_sources(project, api):
    api.script(Reply(SEARCH, FETCHED, "It says ", {"type": "text", "text": "so", "citations": [CITATION]}, "."))
    async with running_app(project) as ui:
        await ui.send("look it up")
        for sign in ("web_fetch  https://example.com", "It says so.", "Example https://example.com"):
            await ui.sees(sign)


async def test_a_bug_is_reported_and_the_session_goes_on(project, api):
    async with running_app(project) as ui:
        with mock.patch("sessiontui.session.chat.update_notes", side_effect=KeyError("dummy-key-for-tests")):
            await ui.send("hello")
        await ui.sees("because of a bug (KeyError)")
        assert "dummy-key" not in (data_dir() / "last-error.log").read_text()
        (data_dir() / "last-error.log").unlink()
        await ui.send("")
    assert last_text(api.last) == "hello"


async def test_a_key_pasted_a_step_early_never_stays_in_the_draft(project):
    del os.environ["ANTHROPIC_API_KEY"]
    async with running_app(project) as ui:
        await ui.sees("Enter an API key")
        ui.app.post_message(events.Paste("sk-ant-dummy\n"))
        await ui.sees("••••••••••••")
        assert ui.prompt.text == "" and ui.prompt.sent == []


async def test_a_message_waits_behind_a_command_and_esc_hands_it_back(project, api):
    async with running_app(project) as ui:
        await ui.type("!echo begun; sleep 60")
        await ui.sees(": begun")
        await ui.type("my question")
        await ui.sees("my question  (waiting)")
        await ui.press("ctrl+q")
        await ui.sees("Stop it and quit")
        await ui.press("down", "enter", "escape")
        await ui.sees("$ echo begun; sleep 60")
        await until(lambda: ui.prompt.text == "my question")
    assert api.requests == []


async def test_a_message_typed_during_a_compaction_goes_after_it(session, api):
    await chat(session, api, 4)
    api.script(Reply("## Goal\nGo on.", hold_after=1))
    compacting = asyncio.create_task(dispatch(session, "/compact"))
    await until(api.holding.is_set)
    sending = asyncio.create_task(dispatch(session, "And now?"))
    await until(lambda: session.unsent)
    api.release()
    await asyncio.gather(compacting, sending)
    assert session.conversation.window.compactions == 1 and last_text(api.last) == "And now?"
