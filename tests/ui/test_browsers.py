import asyncio
import shutil
from contextlib import nullcontext

from sessiontui.commands.table import dispatch
from sessiontui.memory.items import read_preferences
from sessiontui.ui.widgets.readout import Readout
from tests.support import call_tool, until
from tests.ui.driver import running_app


def save(project, name, body, **facts):
    (folder := project / ".sessiontui/handoffs").mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("+++\n" + "".join(f'{k} = "{v}"\n' for k, v in facts.items()) + f"+++\n{body}")
    return folder / name


def titles(ui):
    return [summary.title for summary in ui.app.screen.rows.values]


async def test_the_browser_follows_filters_compares_edits_and_deletes(project, clock, monkeypatch):
    monkeypatch.setenv("EDITOR", "sh -c 'echo \"# Edited\" > $0'")
    async with running_app(project, clock) as ui:
        monkeypatch.setattr(ui.app, "suspend", nullcontext)
        await ui.press("ctrl+s")
        await ui.sees("No summaries yet")
        async with asyncio.timeout(20):
            while not titles(ui):  # until the watch has begun
                shutil.rmtree(project / ".sessiontui", ignore_errors=True)
                save(project, "2027-01-01-a.md", "# First\nСтавка по ипотеке", task="t1", branch="main")
                await asyncio.sleep(0.5)
        save(project, "2027-01-02-b.md", "# Other\nCooking", task="t2", branch="topic")
        save(project, "2027-02-01-c.md", "# Second\nNew rate", task="t1", branch="main")
        await until(lambda: titles(ui) == ["Second", "Other", "First"])
        for query, found in (("ипотека", ["First"]), ("branch:topic", ["Other"]), ("after:2027-02", ["Second"])):
            await ui.press(*query)
            assert titles(ui) == found
            await ui.press("ctrl+u")
        await ui.press("ctrl+t")
        await ui.sees("2 of 2 handoffs")
        assert titles(ui) == ["Second", "First"]
        await ui.press("f2", "down", "f2")
        await ui.sees("+New rate")
        await ui.press("escape", "ctrl+r")
        assert len(titles(ui)) == 2
        await ui.press("ctrl+r", "ctrl+g", "end", "ctrl+u")
        await until(lambda: titles(ui) == ["Edited", "Other"])
    assert len(list(project.glob(".sessiontui/handoffs/*"))) == 2


async def test_all_projects_the_source_session_and_the_offer_of_the_latest(start, project, api, clock):
    (other := project.parent / "elsewhere").mkdir()
    for folder in (other, project):
        session = await start(folder)
        source = session.conversation.info.id
        await dispatch(session, f"work in {folder.name}")
        await dispatch(session, "/handoff")
    async with running_app(project, clock) as ui:
        await ui.sees("/from continues “work in project”")
        await ui.press("ctrl+s", "f3")
        await ui.sees("elsewhere  work in elsewhere")
        await ui.press("f3", "ctrl+o")
        await ui.sees(f"Resumed {source}")


async def test_the_memory_screen(project, api, clock):
    async with running_app(project, clock) as ui:
        await call_tool(ui.session, api, "propose", kind="preference", text="Likes [/b] tea")
        await ui.type("/memory")
        await ui.sees("proposed   preference Likes [/b] tea")
        await ui.press("y")
        await ui.sees("live       preference")
        await ui.press("e")
        await ui.sees("Remember")
        await ui.press("home", *"Now: ", "ctrl+s")
        await until(lambda: [memory.text for memory in read_preferences()] == ["Now: Likes [/b] tea"])
        await ui.press("d")
        await ui.sees("d again deletes")
        await ui.press("d")
        await ui.sees("Nothing is remembered yet")


async def test_quitting_with_unsaved_progress_offers_a_summary(project, clock):
    async with running_app(project, clock) as ui:
        await ui.send("work")
        await ui.press("ctrl+q")
        await ui.sees("Quit this session?")
        await ui.press("enter")
        await ui.sees("Hand off")
        await ui.press("enter")
        await until(lambda: ui.app.return_code == 0)
    assert len(list(project.glob(".sessiontui/handoffs/*"))) == 1


async def test_a_picker_finds_words_in_any_order(project, clock):
    async with running_app(project, clock) as ui:
        await ui.send("Fix the login test")
        await ui.send("Rename the login page")
        await ui.press("f4", *"TEST login")
        assert [item.text for item in ui.app.screen.rows.values] == ["Fix the login test"]


async def test_a_toast_shows_markup_and_control_codes_as_text(project, clock):
    async with running_app(project, clock) as ui:
        ui.app.chat.notify("a [/b] \x1bc")
        await ui.sees("a [/b] \ufffdc")


async def test_a_narrow_screen_never_paints_the_wide_layout(project, clock, monkeypatch):
    laid_out = []

    def on_resize(readout):
        laid_out.append(readout.id)

    monkeypatch.setattr(Readout, "on_resize", on_resize, raising=False)
    async with running_app(project, clock) as ui:
        await ui.press("ctrl+o")
        await ui.sees("by size")
    assert "bar" in laid_out
    assert "panel" not in laid_out
