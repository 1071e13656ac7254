"""Slips of the hand, and small terminals, lose nothing."""

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.config import config_path
from sessiontui.errors import UserError
from sessiontui.handoff.library import summaries
from sessiontui.memory.items import read_preferences
from tests.support import chat, until
from tests.ui.driver import running_app


@pytest.mark.parametrize("size", [(48, 24), (12, 5)])
async def test_every_screen_survives_a_small_terminal(project, api, clock, size):
    async with running_app(project, clock, size=(200, 60)) as ui:
        await chat(ui.session, api, 3)
        for key in ("f1", "ctrl+o", "ctrl+t", "ctrl+r", "ctrl+n", "ctrl+s", "f4", "f8", "ctrl+q"):
            await ui.pilot.resize_terminal(200, 60)
            await ui.pilot.resize_terminal(*size)
            await ui.press(key)
            await until(lambda: ui.app.screen is not ui.app.chat)
            await ui.pilot.pause()
            await ui.press("escape")
            await ui.idle()
        assert ui.app.is_running and ui.app.screen is ui.app.chat


async def test_no_near_miss_removes_a_pin(project, clock):
    async with running_app(project, clock) as ui:
        await ui.send("/pin Be brief")
        await ui.press(*"/un", "enter")
        await ui.sees("no compaction or edit to undo")
        await ui.press(*"draft")
        ui.app.action_command("unpin")
        assert (ui.prompt.text, ui.prompt.sent[-1]) == ("/unpin ", "draft")
        assert len(ui.session.conversation.pins) == 1


async def test_a_handoff_is_saved_by_the_chosen_button_and_quitting_asks_about_edits(project, clock):
    async with running_app(project, clock) as ui:
        await ui.send("hello")
        await ui.press("ctrl+n")
        await ui.sees("Save and finish")
        await ui.press("shift+tab", "x", "ctrl+q")
        await ui.sees("discards your edits")
        await ui.press("tab", "right", "ctrl+s")
        await ui.sees("· Saved")
        assert summaries(ui.session.services.project)[0].handoff.fact("status") == "finished"


async def test_keys_reach_the_page_that_they_are_meant_for(project, api, clock):
    async with running_app(project, clock) as ui:
        await ui.send("/remember I like tabs")
        await ui.type("/memory")
        await ui.sees("y accept")
        await ui.press("e")
        await ui.sees("Remember")
        await ui.press(*" a lot", "ctrl+s")
        await ui.sees("Remembered")
        assert [memory.text for memory in read_preferences()] == ["I like tabs a lot"]
        await ui.press("escape")
        api.script("See src/old_name.py. " * 200)
        await ui.send("Where?")
        await chat(ui.session, api, 3)
        await ui.press("ctrl+r")
        await ui.sees("Leaves the window")
        await ui.press("space")
        await ui.sees("✓ kept")
        assert ui.prompt.text == ""


async def test_a_list_of_choices_opens_on_the_present_one(project, clock):
    async with running_app(project, clock) as ui:
        await ui.type("/model")
        await ui.sees("› claude-sonnet-5-6 (current)")
        await ui.press("escape")
        await ui.type("/context")
        await ui.sees("by size")


async def test_set_refuses_an_unknown_theme_and_remarks_on_an_unknown_model(session):
    with pytest.raises(UserError, match='no theme "nope"'):
        await dispatch(session, "/set theme nope")
    with pytest.raises(UserError, match="budget: Expected"):
        await dispatch(session, "/set budget 100")
    assert not config_path().exists()
    assert "no such model" in await dispatch(session, "/set model nonsense")
    assert "no such model" not in await dispatch(session, "/set model opus")
