"""PDFs, the clipboard, `!command`, and files restored by a rewind."""

import re
import sys

import pytest
from PIL import Image

from sessiontui.commands.table import dispatch
from sessiontui.config import data_dir
from sessiontui.errors import UserError
from sessiontui.headless import run_headless
from sessiontui.journal.purge import carry_out, plan_sessions
from sessiontui.session.attachments import draft_sizes
from sessiontui.session.session import Launch
from tests.session.pdfs import write_pdf
from tests.support import blocks, call_tool, last_text, prose, sent_text


async def test_a_pdf_is_priced_before_it_goes_whole(session, api, project):
    write_pdf(project / "paper.PDF", ["Alpha", "Beta"])
    said = await dispatch(session, "/attach paper.PDF")
    assert "(~3.2k tokens, $0.01)" in said and api.requests == []
    assert session.conversation.window.categories()["documents"] > 3200
    await dispatch(session, "Sum it up.")
    assert blocks(api.last, "document")[0]["source"]["media_type"] == "application/pdf"
    assert (await call_tool(session, api, "read", path="paper.PDF"))["content"] == "[page 1]\nAlpha\n[page 2]\nBeta"


@pytest.mark.parametrize("pages", [[f"Page {n}" for n in range(60)], ["dummy-key-for-tests Page 59"]])
async def test_a_long_pdf_or_one_with_a_secret_goes_as_text(session, api, project, pages):
    write_pdf(project / "my paper.pdf", pages)
    await dispatch(session, f"See {(project / 'my paper.pdf').as_uri()}")
    assert blocks(api.last, "document") == [] and "Page 59" in sent_text(api.last)
    assert "dummy-key" not in sent_text(api.last)


async def test_a_pdf_that_is_only_named_stays_out(session, api, project):
    write_pdf(project / "old.pdf", ["Alpha"])
    await dispatch(session, "Delete old.pdf")
    assert blocks(api.last, "document") == []


async def test_a_bad_pdf_is_refused_by_cause(session, project):
    write_pdf(project / "locked.pdf", ["Alpha"], "hunter2")
    (project / "fake.pdf").write_text("not one")
    sizes = await draft_sizes(session.conversation, [project / "locked.pdf", project / "fake.pdf"])
    assert "needs a password" in sizes["locked.pdf"] and "not a readable PDF" in sizes["fake.pdf"]


@pytest.mark.skipif(sys.platform != "linux", reason="Pillow reads other clipboards without xclip")
async def test_an_image_comes_from_the_clipboard(session, api, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="xclip"):
        await dispatch(session, "/paste")
    Image.new("RGB", (280, 280)).save(tmp_path / "held.png")
    (tmp_path / "xclip").write_text(f"#!/bin/sh\n/bin/cat {tmp_path}/held.png")
    (tmp_path / "xclip").chmod(0o755)
    assert "Clipboard image (~103 tokens" in await dispatch(session, "/paste")
    await dispatch(session, "What is it?")
    assert len(blocks(api.last, "image")) == 1


async def test_a_commands_output_enters_only_on_a_yes(session, api, user, project):
    (project / ".env").write_text("DB_PASSWORD=s3cr3t-value")
    user.answers = ["no", "yes"]
    assert await dispatch(session, "!echo $((6*7))") == "$ echo $((6*7))\n42"
    await dispatch(session, "! cat .env; exit 3")
    for command in ('"echo" yes', " [ -d . ] && echo yes"):
        assert (await dispatch(session, f"!{command}")).endswith("\nyes")
    await dispatch(session, "![a picture](x) is a message")
    text = sent_text(api.last)
    assert "42" not in text and "[secret: DB_PASSWORD]\n[exit 3]" in text and last_text(api.last).startswith("![a")


async def test_under_p_a_command_needs_a_grant(project, capsys):
    for allow, status in (([], 1), (["bash(touch)"], 0)):
        assert await run_headless(Launch(allow=allow), "!touch made", yes=True, as_json=False) == status
        assert (project / "made").exists() == (status == 0)
    assert "needs --allow bash" in capsys.readouterr().err


async def test_a_rewind_restores_files_unless_they_changed_since(start, api, user, project):
    original = "\ufeffone\r\nдва\r\nthree".encode() + b"\r\n\xff"
    for name in ("kept.txt", "moved.txt", "between.txt"):
        (project / name).write_bytes(original)
    session = await start(allow=["write", "edit"])
    await call_tool(session, api, "write", path="early.txt", content="x")
    for name in ("kept.txt", "moved.txt", "between.txt"):
        await call_tool(session, api, "edit", path=name, old="два", new="2\n2")
    (project / "between.txt").write_bytes((project / "between.txt").read_bytes() + b"mine")
    for name in ("kept.txt", "between.txt"):
        await call_tool(session, api, "edit", path=name, old="one", new="")
    await call_tool(session, api, "write", path="new/file.txt", content="x")
    (project / "moved.txt").write_text("mine")
    session = await start(latest=True)
    user.answers = ["yes"]
    said = await dispatch(session, "/rewind 2")
    assert (project / "kept.txt").read_bytes() == original and not (project / "new/file.txt").exists()
    assert all((project / name).read_bytes().endswith(b"mine") for name in ("moved.txt", "between.txt"))
    assert said.count("it has changed since") == 2 and (project / "early.txt").exists()
    await dispatch(session, "Again.")
    assert "- moved.txt" in sent_text(api.last) and "kept.txt" not in sent_text(api.last)


async def test_files_stay_by_default_and_secrets_are_not_stored_for_undo(start, api, project):
    (project / ".env").write_text("DB_PASSWORD=s3cr3t-value\n")
    session = await start(allow=["write"])
    await call_tool(session, api, "write", path="a.txt", content="x")
    await call_tool(session, api, "write", path=".env", content="EMPTY=1\n")
    assert "held a secret" in await dispatch(session, "/rewind 2 --files")
    await dispatch(session, "/rewind 1")
    assert (project / "a.txt").exists() and (project / ".env").read_text() == "EMPTY=1\n"
    assert not any(b"s3cr3t" in path.read_bytes() for path in data_dir().glob("journal*"))


async def test_files_of_an_abandoned_branch_are_restored_too(start, api, project):
    (project / "a").write_text("0")
    session = await start(allow=["write"])
    for n in "12":
        await call_tool(session, api, "write", path="a", content=n)
    await dispatch(session, "/rewind 2")
    said = await dispatch(session, "/rewind 1 --files")
    assert (project / "a").read_text() == "0", said


async def test_forgetting_a_session_leaves_anothers_copy_of_a_text(start, api, project):
    write_pdf(project / "p.pdf", [prose(900, f"p{n}").replace("\n", " ") for n in range(40)])
    session = await start()
    await dispatch(session, "see @p.pdf")
    first = session.conversation.info.id
    session = await start()
    await dispatch(session, "see @p.pdf")
    name = re.search(r"output:\w+", sent_text(api.last))[0]
    carry_out(session.services.store, plan_sessions(session.services.store, {first}, with_derived=True), 0)
    assert "no stored" not in (await call_tool(session, api, "read", path=name))["content"]


async def test_a_pdf_is_left_out_of_exports_and_a_blind_model_is_named(session, api, user, project):
    api.add_model("blind", image_input=False)
    write_pdf(project / "paper.pdf", ["Alpha"])
    for line in ("See @paper.pdf", "/export all.jsonl", "/model blind", "And?"):
        await dispatch(session, line)
    assert "base64" not in (project / "all.jsonl").read_text()
    assert "blind cannot read the PDFs" in user.notices and blocks(api.last, "document") == []
