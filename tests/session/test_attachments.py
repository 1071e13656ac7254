import base64
import io
import re

import pytest
from PIL import Image

from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from tests.fake_api import Failure
from tests.session.pdfs import write_pdf
from tests.support import blocks, call_tool, last_text, prose, sent_text


async def test_huge_mislabelled_and_many_images_never_kill_the_session(start, api, project, user):
    session = await start(model="claude-haiku-4-5")
    Image.new("RGB", (9000, 3000), "red").save(project / "huge.png")
    Image.new("P", (40, 40)).save(project / "really png.jpg", "PNG")
    await dispatch(session, "/attach huge.png")
    await dispatch(session, "look at 'really png.jpg'")
    huge, mislabelled = (block["source"] for block in blocks(api.last, "image"))
    assert Image.open(io.BytesIO(base64.b64decode(huge["data"]))).width in range(1990, 2001)
    assert mislabelled["media_type"] == "image/png"
    user.answers = ["yes"]
    await dispatch(session, f"/elide {next(i.id for i in session.conversation.window.items if i.origin == 'file')}")
    for number in range(110):
        await dispatch(session, "/attach really png.jpg")
        if number % 10 == 0:
            await dispatch(session, "and these?")
    assert all(block["source"] != huge for block in blocks(api.last, "image"))


async def test_a_photo_is_turned_upright(session, api, project):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (60, 30)).save(project / "photo.JPG", "JPEG", exif=exif)
    await dispatch(session, "see photo.JPG.")
    assert Image.open(io.BytesIO(base64.b64decode(blocks(api.last, "image")[0]["source"]["data"]))).size == (30, 60)


async def test_mentions_attach_project_files_but_ask_about_secrets_and_the_outside(session, api, project, user):
    (project / "notes.md").write_text("project notes")
    (project / ".env").write_text("HOST=inner-host")
    (project.parent / "outside.txt").write_text("outer words")
    await dispatch(session, "see @notes.md, @.env and @../outside.txt; mail a@b.c @nothing")
    text = sent_text(api.last)
    assert ("project notes" in text, "inner-host" in text, "outer words" in text) == (True, False, False)
    assert len(user.questions) == 2


@pytest.mark.parametrize(("name", "cause"), [("a.png", "not a readable"), ("a.bin", "binary"), ("none", "no file")])
async def test_bad_attachments_are_refused_by_cause(session, project, name, cause):
    for existing in ("a.png", "a.bin"):
        (project / existing).write_bytes(b"\0\1\2")
    with pytest.raises(UserError, match=cause):
        await dispatch(session, f"/attach {name}")


async def test_a_large_paste_is_stored_whole_and_offered_as_a_stub(session, api, user):
    user.answers = ["stub"]
    await dispatch(session, prose(30_000))
    assert api.requests[-1].prompt_tokens < 10_000
    name = re.search(r'path="(output:\w+)"', last_text(api.last))[1]
    result = await call_tool(session, api, "read", path=name, offset=1501, limit=1)
    assert result["content"] == "The filler line 1500 has little to say here."


async def test_a_16_bit_image_keeps_its_greys(session, api, project):
    Image.new("I;16", (30, 30), 0x8000).save(project / "scan.png")
    await dispatch(session, "see scan.png")
    sent = Image.open(io.BytesIO(base64.b64decode(blocks(api.last, "image")[0]["source"]["data"])))
    assert sent.convert("L").getpixel((0, 0)) == 128


@pytest.mark.parametrize(
    ("name", "pasted"),
    [
        ("Shot at 9.41\u202fAM.png", "{}/Shot\\ at\\ 9.41\u202fAM.png"),
        ("Q&A, (1).png", r"{}/Q\&A\,\ \(1\).png"),
        ("Bob's shot.png", r"'{}/Bob'\''s shot.png'"),
        ("c d.png", "file://{}/c%20d.png"),
        ("c d e.PNG", "{}/c d e.PNG"),
    ],
)
async def test_a_dropped_path_is_read_as_terminals_paste_it(session, api, project, name, pasted):
    Image.new("RGB", (30, 30)).save(project / name)
    await dispatch(session, f"/attach {pasted.format(project)}")
    await dispatch(session, f"It's in {pasted.format(project)} isn't it?")
    assert len(blocks(api.last, "image")) == 2


async def test_pdfs_that_are_too_many_bytes_give_way(session, api, project):
    write_pdf(project / "big.pdf", ["zanzibar"])
    api.script(Failure(413))
    await dispatch(session, "Read @big.pdf")
    assert not blocks(api.last, "document") and "[elided: big.pdf" in sent_text(api.last)


async def test_the_last_word_of_a_dropped_path_names_no_other_file(session, api, project):
    for name in ("logo.png", "new logo.png"):
        Image.new("RGB", (30, 30)).save(project / name)
    await dispatch(session, f"What is {project}/new logo.png?")
    assert [item.label for item in session.conversation.window.items if item.origin == "file"] == ["new logo.png"]
