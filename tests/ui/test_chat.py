import re
from contextlib import nullcontext

import pytest
from PIL import Image
from textual import events

from sessiontui.journal.events import Replied, Said
from sessiontui.ui.rendering import GrowingMarkdown, markdown_lines
from tests.fake_api import Reply, thinking, tool_use
from tests.support import blocks, configure, last_text, prose, read_files, sent_text, until
from tests.ui.driver import running_app

WIDE = (160, 48)
HOSTILE = "[/b] [@click=app.quit]x Vec<T> \x1b]52;c;AAAA\x07 \x1bc \x9b \u202e &#x202e; \0 end"


def meter_total(ui):
    figure = re.search(r"([\d.]+)(k?) of 120k", ui.text)
    return float(figure[1]) * (1000 if figure[2] else 1)


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_the_main_job_with_tools_and_an_image(project, api, clock, size):
    Image.new("RGB", (400, 300)).save(project / "shot.png")
    (project / "a.py").write_text("old = 1\n")
    calls = tool_use("bash", command="seq 2000"), tool_use("edit", path="a.py", old="old", new="new")
    api.script(Reply(thinking("Let me look."), *calls), "It is **fixed**.")
    async with running_app(project, clock, size) as ui:
        await ui.type("fix what shot.png shows")
        await ui.sees("Allow bash?")
        await ui.press("enter")
        await ui.sees("+new = 1")
        await ui.press("down", "enter")
        await ui.sees("It is fixed.")
        await ui.sees("Images")
        assert len(blocks(api.last, "image")) == 1

        await ui.press(*"Be brief", "ctrl+t")
        await ui.sees("Scope")
        await ui.press("enter")
        await ui.sees("Pinned: Be brief")
        assert ui.prompt.text == ""

        await ui.press("ctrl+r")
        await ui.sees("Leaves the window")
        await ui.press("enter")
        await ui.sees("Compacted:")
        await ui.idle()

        api.script("# The fix\nIt works.")
        await ui.press("ctrl+n")
        await ui.sees("Save and continue")
        await ui.press("tab", "tab", *"# Mine", "enter", "ctrl+s")
        await ui.sees("· Saved")

        await ui.send("/new")
        await ui.press("ctrl+s", *"works")
        await ui.sees("It works.")
        await ui.press("enter")
        await ui.sees("2027-03-01-mine.md")
        await ui.send("go on")
    assert all(part in sent_text(api.last) for part in ("# Mine", "- a.py", "<pin>\nBe brief"))


async def test_the_meter_moves_with_the_draft_and_the_stream_and_esc_interrupts(project, api, clock):
    async with running_app(project, clock) as ui:
        await ui.send("hi")
        idle = meter_total(ui)
        ui.prompt.insert(prose(900))
        await until(lambda: meter_total(ui) > idle + 1000)
        drafted = meter_total(ui)
        api.script(Reply(prose(3000, "reply"), chunk=4000, hold_after=5))
        await ui.press("enter")
        await until(lambda: meter_total(ui) > drafted + 3000)
        await ui.type("meanwhile")
        await ui.sees("queued")
        await ui.press("escape")
        await ui.sees("Stopped. /retry")
        await ui.send("/retry")
    assert "reply line 3 " in sent_text(api.last)
    assert last_text(api.last) == "meanwhile"


async def test_paste_history_newline_and_completion(project, api, clock):
    (project / "notes 1.md").write_text("the notes")
    async with running_app(project, clock) as ui:
        ui.app.post_message(events.Paste("строка 行\r\n" * 2000))
        await until(lambda: ui.prompt.document.line_count == 2001)
        assert api.requests == []
        await ui.send("end")
        assert last_text(api.last) == "строка 行\n" * 2000 + "end"

        await ui.press("a", "ctrl+j", "@", "n", "o")
        await ui.sees("@notes\\ 1.md")
        await ui.press("tab")
        await ui.send("")
        assert "the notes" in sent_text(api.last)

        await ui.press(*"draft", "up")
        assert ui.prompt.text == "a\n@notes\\ 1.md "
        await ui.press("down")
        assert ui.prompt.text == "draft"
        await ui.press("ctrl+c", *"/cos", "enter")
        await ui.sees("summaries")
        await ui.send("/nonsense here")
        assert ui.prompt.text == "/nonsense here"


async def test_the_external_editor(project, clock, monkeypatch):
    monkeypatch.setenv("EDITOR", "sh -c 'echo \" and more\" >> $0'")
    async with running_app(project, clock) as ui:
        monkeypatch.setattr(ui.app, "suspend", nullcontext)
        await ui.press(*"start", "ctrl+g")
        await until(lambda: ui.prompt.text == "start and more")


async def test_hostile_text_stays_text_on_every_screen(project, api, clock):
    (project / "x").write_text(HOSTILE.replace("\0", ""))
    api.script(Reply(thinking(HOSTILE), tool_use("read", path="x"), tool_use("bash", command=HOSTILE)), HOSTILE)
    async with running_app(project, clock, WIDE) as ui:

        async def check():
            await ui.sees("[/b] [@click=app.quit]x Vec<T>")
            assert not re.search("[\0\x07\x1b\x9b\u202e]", ui.text)

        ui.prompt.insert(HOSTILE)
        await check()
        await ui.press("enter")
        await ui.sees("Allow bash?")
        await check()
        await ui.press("down", "enter")
        await ui.idle()
        await ui.send(f"/pin {HOSTILE}")
        await check()
        for keys, sign in (
            (["ctrl+o"], "¢/req"),
            (["f4"], "Wrong turn"),
            (["ctrl+n"], "Save and"),
            (["ctrl+t"], "a add"),
        ):
            await ui.press(*keys)
            await ui.sees(sign)
            await check()
            await ui.press("escape")
            await ui.idle()


async def test_a_question_takes_no_keys_from_someone_typing(project, api, clock):
    api.script(Reply(tool_use("bash", command="touch ran")))
    async with running_app(project, clock) as ui:
        await ui.type("go")
        await ui.sees("Allow bash?")
        await ui.press(*"3 topx", "backspace", "enter", "enter")
        assert ui.prompt.text == "3 top"
        await ui.press("escape")
        await ui.sees("Stopped.")
    assert not (project / "ran").exists()


async def test_a_review_takes_no_keys_from_someone_typing(project, api, clock):
    async with running_app(project, clock) as ui:
        await ui.send("hi")
        await ui.press("ctrl+n")
        await ui.sees("Save and continue")
        await ui.press(*"next", "enter")
        assert (ui.prompt.text, (project / ".sessiontui").exists()) == ("next", False)
        await ui.press("left", "enter")
        await ui.sees("· Saved")


async def test_marks_made_during_a_turn_are_applied_after_it(project, api, clock):
    async with running_app(project, clock) as ui:
        await read_files(ui.session, api, 1)
        api.script(Reply("Slow.", hold_after=2))
        await ui.type("more")
        await until(api.holding.is_set)
        await ui.press("ctrl+o", "e", "enter")
        await ui.sees("when this turn ends")
        api.release()
        await ui.sees("Edited the window")


async def test_a_long_transcript_is_searched_selected_copied_and_pinned(start, project, clock):
    conversation = (await start()).conversation
    for number in range(2000):
        conversation.record(
            Said(f"question {number}?"), Replied([{"type": "text", "text": f"*answer* {number}."}], "end_turn")
        )
    await start()
    async with running_app(project, clock, resume=conversation.info.id) as ui:
        await ui.sees("answer 1999.")
        assert len(ui.transcript._rendered) < 30
        await ui.press("ctrl+f", *"ion 77?")
        await ui.sees("question 77?")
        await ui.press("escape", "down", "c")
        assert ui.app.clipboard == "*answer* 77."
        await ui.press("p")
        await ui.sees("Scope")
        await ui.press("enter")
        assert [pin.text for pin in ui.session.conversation.pins] == ["*answer* 77."]

        row = next(y for y, line in enumerate(ui.text.splitlines()) if "question 77?" in line)
        await ui.pilot.mouse_down(offset=(3, row))
        await ui.pilot.hover(offset=(6, row + 2))
        await ui.pilot.mouse_up(offset=(6, row + 2))
        await ui.press("ctrl+c")
        assert ui.app.clipboard == "question 77?\n\nanswer"


async def test_both_warnings(project, api, clock):
    configure("budget = 60000")
    async with running_app(project, clock) as ui:
        await read_files(ui.session, api, 8, words=6000)
        await ui.sees("⚠ Compaction in ~")
        clock.time += 3552
        await ui.sees("⚠ Cache expires in 0:48. Next message")
        await ui.sees("F3 lapse")
        await ui.press("x", "f2")
        await ui.sees("Kept the cache warm")
        assert ui.prompt.text == "x"


async def test_the_inspector_prices_a_batch_and_applies_it_as_one_edit(project, api, clock):
    async with running_app(project, clock) as ui:
        await read_files(ui.session, api, 3)
        await ui.press("ctrl+o", "slash", *"file1 line", "enter")
        await ui.sees("1 item by size")
        await ui.press("e", "escape", "r")
        await ui.sees('"model": "claude-sonnet-5-6"')
        await ui.press("escape", "f", "f", "f", "p")
        await ui.sees("Pays back in")
        await ui.press("enter")
        await ui.sees("Edited the window")
        conversation = ui.session.conversation
        assert [item.label for item in conversation.window.items if item.original] == ["read  file1.txt"]
        assert (len(conversation.window.edits), len(conversation.pins)) == (1, 1)
        await ui.idle()

        await ui.press("ctrl+o", "m", "end", "m", "enter")
        await ui.sees("Leaves the window")
        await ui.press("tab", "tab", "space", "ctrl+s")
        await ui.sees("Compacted:")
        assert len(conversation.window.edits[-1].event.chapter.kept) == 1


async def test_the_pin_manager_and_the_offer_of_a_stated_rule(project, api, clock):
    async with running_app(project, clock) as ui:
        await ui.send("Never push without asking me.")
        await ui.sees("Pin this?")
        await ui.press("ctrl+t")
        await ui.sees("ask bash(git push)")
        await ui.press("enter", "ctrl+t")
        await ui.sees("enforced")
        await ui.press("a", *"Two", "tab", "tab", *"soonish", "enter")
        await ui.sees("Cannot read")
        await ui.press("ctrl+u", *"2h", "enter")
        await ui.sees("advisory")
        await ui.press("down", "left_square_bracket", "enter", "s", "enter")
        await ui.sees("Twos")
        assert [pin.text for pin in ui.session.conversation.pins] == ["Twos", "Never push without asking me."]
        await ui.press("d")
        await ui.sees("d again removes")
        await ui.press("d")
        assert len(ui.session.conversation.pins) == 1


async def test_the_session_picker_wrong_turn_recall_and_help(project, api, clock):
    async with running_app(project, clock) as ui:
        await ui.send("first words")
        await ui.send("second words")
    async with running_app(project, clock, first_command="/resume") as ui:
        await ui.sees("second words")
        await ui.press("enter")
        await ui.sees("Resumed")
        await ui.press("f4")
        await ui.sees("Wrong turn")
        await ui.press("enter")
        await ui.sees("Rewound")
        assert (ui.prompt.text, ui.session.conversation.window.turn) == ("second words", 1)
        await ui.press("f5", *"second")
        await ui.sees("user  ")
        await ui.press("escape", "f1")
        await ui.sees("^o  /inspect")


async def test_with_no_key_it_opens_and_says_how_to_connect(project, clock, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    async with running_app(project, clock) as ui:
        await ui.sees("No API key found")
        await ui.send("my question")
        assert ui.prompt.text == "my question"


@pytest.mark.parametrize("step", [1, 7, 90])
def test_streamed_markdown_ends_as_it_would_render_whole(step):
    code = "".join(f"x{n} = {n}\n" + "\n" * (n % 5 == 0) for n in range(40))
    text = f"# Title\n\nSome *text*\nwraps.\n\n1. one\n\n2. two\n\n```python\n{code}```\n\n| a |\n|---|\n| 1 |\n\nEnd."
    growing = GrowingMarkdown(40)
    for end in range(0, len(text), step):
        growing.lines(text[:end])
    assert [s.text.rstrip() for s in growing.lines(text)] == [s.text.rstrip() for s in markdown_lines(text, 40)]


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_the_countdown_runs_while_nothing_else_changes(project, clock, size):
    async with running_app(project, clock, size) as ui:
        await ui.send("hello")
        await ui.sees("warm 60:00")
        await until(lambda: not ui.app.controller.dashboard._is_due)
        clock.time += 3
        await ui.sees("warm 59:57")
        clock.time += 3000
        await ui.sees("warm 9:57")


def test_long_code_lines_wrap_inside_their_block_and_lose_nothing():
    source = "total = " + " + ".join(f"part_{number}" for number in range(30)) + "  # 合計 " + "x" * 70
    lines = markdown_lines(f"```python\n{source}\n\n\tdone\n```\n\n```no-such-language\nplain\n```", 40)
    assert {line.cell_length for line in lines} == {40, 0}
    assert [line.text.rstrip() for line in lines[-4:]] == ["", "     done", "", " plain"]
    assert "".join(line.text for line in lines[:-4]).replace(" ", "") == source.replace(" ", "")


async def test_a_drag_selects_in_a_full_transcript(project, api, clock):
    api.script("\n\n".join(f"Paragraph {number}." for number in range(40)))
    async with running_app(project, clock) as ui:
        await ui.send("hello")
        await ui.sees("Paragraph 39.")
        row = next(y for y, line in enumerate(ui.text.split("\n")) if "Paragraph 38." in line)
        await ui.pilot.mouse_down(offset=(1, row))
        await ui.pilot.hover(offset=(13, row))
        await ui.pilot.mouse_up(offset=(13, row))
        assert ui.app.screen.get_selected_text() == "Paragraph 38."
