import os
import re
import subprocess

import pytest
from PIL import Image

from sessiontui.commands.table import dispatch
from sessiontui.config import data_dir
from tests.fake_api import Reply, tool_use
from tests.support import blocks, call_tool, chat, configure, prose, sent_text, until


@pytest.fixture
async def run(start, api):
    session = await start(allow=["bash", "write", "edit"])

    async def run(name, **arguments):
        return (await call_tool(session, api, name, **arguments))["content"]

    run.session = session
    return run


@pytest.mark.parametrize("text", [prose(30_000), "0123456789" * 9000], ids=["lines", "one line"])
async def test_read_pages_through_all_of_a_file(run, project, text):
    (project / "big.txt").write_text(text)
    pages, place = [], {}
    while more := re.search(
        r"\n\[\d+ lines in all; read on with (.*)\]$", page := await run("read", path="big.txt", **place)
    ):
        place = dict(pair.split("=") for pair in more[1].split())
        pages.append(page[: more.start()] + "\n" * ("column" not in place))
    assert len(pages) > 1
    assert "".join(pages) + page == text


async def test_read_returns_images(run, project):
    Image.new("RGB", (50, 50)).save(project / "a.png")
    assert [part["type"] for part in await run("read", path="a.png")] == ["text", "image"]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("read", {"path": "none"}, "does not exist"),
        ("read", {"path": "pipe"}, "not a regular file"),
        ("read", {"path": "a\0b"}, "NUL"),
        ("read", {"path": "x" * 5000}, "too long"),
        ("read", {"file": "a"}, "Bad arguments"),
        ("read", {"path": "output:00"}, "no stored"),
        ("edit", {"path": "a.txt", "old": "x", "new": "y"}, "occurs 2 times"),
        ("edit", {"path": "a.txt", "old": "", "new": "y"}, "occurs 0 times"),
        ("write", {"path": "a.txt/b", "content": ""}, "Cannot write"),
        ("search", {"pattern": "("}, "parenthesis"),
        ("bash", {"command": "a\0b"}, "NUL|null"),
        ("teleport", {}, "no tool named"),
    ],
)
async def test_a_bad_call_is_an_error_for_the_model(run, project, name, arguments, cause):
    (project / "a.txt").write_text("x x")
    os.mkfifo(project / "pipe")
    assert re.search(cause, await run(name, **arguments))
    assert (project / "a.txt").read_text() == "x x"


async def test_edit_keeps_bom_line_ends_odd_bytes_and_mode(run, project):
    path = project / "a.txt"
    path.write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n")
    path.chmod(0o755)
    await run("edit", path="a.txt", old="one\ntwo", new="one\n2\n3")
    assert path.read_bytes() == b"\xef\xbb\xbfone\r\n2\r\n3\r\ncaf\xe9\r\n"
    assert path.stat().st_mode & 0o777 == 0o755


async def test_the_user_sees_the_diff_before_approving(session, api, user, project):
    (project / "a.txt").write_text("".join(f"line {n}\n" for n in range(1, 100)))
    user.answers = ["no"]
    await call_tool(session, api, "edit", path="a.txt", old="line 50\n", new="fifty\n")
    assert user.questions[0].diff == "@@ line 48\n line 48\n line 49\n-line 50\n+fifty\n line 51\n line 52"
    assert "fifty" not in (project / "a.txt").read_text()


@pytest.mark.parametrize("is_repository", [True, False])
async def test_search_skips_ignored_secret_and_linked_files(run, project, is_repository):
    (project / ".git").rmdir()
    if is_repository:
        subprocess.run(["git", "init", "-q"], check=True)
    (project / "src").mkdir()
    for name in ("src/a.py", "b.txt", ".env", "ignored.log", "../outside.txt"):
        (project / name).write_text("first\n-Нужное 42\n")
    (project / ".gitignore").write_text("*.log")
    (project / "link").symlink_to(project.parent / "outside.txt")
    assert await run("search", pattern=r"(?i)-нужное \d+") == "b.txt:2:-Нужное 42\nsrc/a.py:2:-Нужное 42"
    assert await run("search", pattern="", glob="*.py") == "src/a.py"
    assert await run("search", pattern="first", path="ignored.log") == "ignored.log:1:first"
    assert await run("search", pattern=".", glob=".env") == "No matches."
    assert "Refused" in await run("search", pattern=".", path=".env")


async def test_secret_values_are_masked_before_they_are_stored_or_sent(start, api, project, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "tok-from-environment")
    (project / ".env").write_text('DEBUG=true\nexport DB_PASSWORD="pw-from-file"\nURL=db://u:pw-in-a-url@h/x\n')
    session = await start(allow=["bash", "write"])
    result = await call_tool(session, api, "bash", command='cat .env; seq 30000; env; echo "[$ANTHROPIC_API_KEY]"')
    assert 'DEBUG=true\nexport DB_PASSWORD="[secret: DB_PASSWORD]"' in result["content"]
    assert result["content"].endswith("[]")
    stored = b"".join(path.read_bytes() for path in data_dir().glob("journal*"))
    for value in ("tok-from-environment", "pw-from-file", "pw-in-a-url", "dummy-key"):
        assert value not in sent_text(api.last)
        assert value.encode() not in stored
    result = await call_tool(session, api, "write", path=".env", content="DB_PASSWORD=[secret: DB_PASSWORD]")
    assert result["is_error"]
    assert "pw-from-file" in (project / ".env").read_text()


async def test_big_output_is_cut_to_head_and_tail_and_kept_whole(run):
    output = await run("bash", command="seq 100000")
    cut = re.search(r'(\d+)\n\[lines (\d+)-(\d+) cut; the whole is at read path="(.*)"\]\n(\d+)', output)
    assert (output[:4], output[-7:]) == ("1\n2\n", "\n100000")
    assert (int(cut[1]) + 1, int(cut[5]) - 1) == (int(cut[2]), int(cut[3]))
    assert await run("read", path=cut[4], offset=50_000, limit=2) == "50000\n50001"


async def test_one_rounds_output_is_a_share_of_the_budget(start, api):
    configure("budget = 30000")
    api.script(Reply(*[tool_use("bash", command="seq 9000")] * 8))
    await dispatch(await start(allow=["bash"]), "go")
    assert len(blocks(api.last, "tool_result")) == 8
    assert api.requests[1].prompt_tokens - api.requests[0].prompt_tokens < 30_000 / 6 + 500


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("yes", "printed over 16 MB. Check its effect before repeating it.]"),
        ("echo begun; sleep 60", "begun\n[stopped: it ran for over 1 s. Check its effect before repeating it.]"),
        ("cat", "(no output)"),
    ],
)
async def test_runaway_commands_are_bounded(run, command, ending):
    assert (await run("bash", command=command, timeout=1 if "sleep" in command else 60)).endswith(ending)


async def test_a_child_left_running_ends_with_its_command(run):
    child = await run("bash", command="sleep 60 & echo $!")

    def is_gone():
        state = subprocess.run(["ps", "-o", "stat=", "-p", child], capture_output=True, text=True).stdout
        return state.strip()[:1] in ("", "Z")

    await until(is_gone)
    assert child.isdigit()


async def test_hostile_output_is_sent_as_text(run):
    command = r"printf '[/b] \0 \xff \xed\xa0\x80 <|endoftext|>'; printf '%1000000sx'"
    output = await run("bash", command=command)
    assert output.startswith("[/b] \0 \ufffd \ufffd\ufffd\ufffd <|endoftext|>")
    assert output.endswith(" x")


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("Ставка по ипотеке выросла", "ипотека"),
        ("Годовой отчёт готов", "отчет"),
        ("В отчете нет цифр", "ОТЧЁТЫ"),
        ("We were running the migrations", "migration runs"),
        ("Die Verträge sind da", "vertrag"),
        ("我们讨论了房贷利率的问题", "房贷"),
        ("call parse_config now", 'parse_config" OR (NEAR* -'),
    ],
)
async def test_recall_finds_earlier_sessions_across_inflections_and_scripts(start, api, said, query):
    session = await start()
    await dispatch(session, said)
    await dispatch(session, "something unrelated")
    session = await start()
    found = (await call_tool(session, api, "recall", query=query))["content"]
    assert said in found
    assert "unrelated" not in found
    assert said in await dispatch(session, f"/recall {query}")
    assert said in (await call_tool(session, api, "recall", query=re.search(r"#\S+", found)[0]))["content"]


async def test_recall_covers_only_what_left_the_window_and_stays_small(session, api):
    await chat(session, api, 20)
    assert "Nothing" in await dispatch(session, "/recall talk3")
    await dispatch(session, "/compact")
    found = (await call_tool(session, api, "recall", query="talk3 little"))["content"]
    assert "talk3 line" in found.split("\n\n")[1]
    assert api.requests[-1].prompt_tokens - api.requests[-2].prompt_tokens < 1700


async def test_write_does_not_replace_an_edit_that_the_model_has_not_seen(run, project):
    await run("write", path="a.py", content="one")
    (project / "a.py").write_text("the user's edit")
    assert "has changed since" in await run("write", path="a.py", content="two")
    await run("read", path="a.py")
    assert await run("write", path="a.py", content="two") == "Saved a.py."
