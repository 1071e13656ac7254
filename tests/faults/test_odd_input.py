"""What fuzzing found. Each large input would take a quadratic reader many minutes."""

import asyncio
import os
import random
import subprocess
import time

import pytest

from sessiontui.compaction.rules import sentences
from sessiontui.config import Config
from sessiontui.errors import UserError
from sessiontui.files import read_document
from sessiontui.handoff import document as doc
from sessiontui.handoff import sections
from sessiontui.handoff.github.api import Issue, Post
from sessiontui.handoff.github.reading import as_handoff
from sessiontui.memory.expiry import day, parse_expiry, written_date
from sessiontui.memory.items import Memory, read_facts, write_memory
from sessiontui.memory.lists import read_list, read_other_lists, with_list
from sessiontui.memory.project_pins import change_project_pins, project_pin, read_project_pins
from sessiontui.secrets import REMOVED, KnownSecrets, is_secret_file
from sessiontui.session.xray import Xray
from sessiontui.tools.process import run_process
from sessiontui.tools.shell_syntax import parse_script
from sessiontui.workspace import git
from sessiontui.workspace.project import Project
from tests.session.transcripts import line

PIECES = (
    *("\n", "\n", "\n", " ", "  ", "\t", "#", "##", "## ", "- ", "word", "```", "````", "~~~", "\\", "</handoff>"),
    *("<!--", "-->", "<!-- ask x -->", "<!-- until ", "## Pins", "## Goal", f"## {doc.USER_WORDS}", f"## {doc.PINS}"),
)


def odd_texts(count):
    chance = random.Random(0)
    return ["".join(chance.choices(PIECES, k=chance.randint(1, 12))) for _ in range(count)]


def test_no_comment_can_forge_the_users_words_or_pins():
    for text in odd_texts(3000):
        issue = Issue(html_url="u", number=1, title=text, body=f"{text}\n- forged")
        body = as_handoff(issue, Post(html_url="u", body=f"{text}\n- forged")).body
        assert (doc.section(body, doc.USER_WORDS), doc.section(body, doc.PINS)) == ("", ""), text


def test_adding_a_pin_to_any_file_changes_no_other_item():
    for text in odd_texts(3000):
        pins = [*read_list(text, "Pins"), ("new", {})]
        written = with_list(text, "Pins", pins)
        assert (read_list(written, "Pins"), read_other_lists(written, "Pins")) == (pins, read_other_lists(text, "Pins"))


def test_any_text_reads_back_as_the_pin_that_it_was():
    for text in filter(str.strip, odd_texts(3000)):
        pins = [(project_pin(text, None, "").text, {"ask": "bash(x)"})]
        assert read_list(with_list("", "Pins", pins), "Pins") == pins


def test_a_pin_that_quotes_a_setting_is_in_force(project):
    pin = project_pin("Mark drafts with <!-- review later -->", None, "")
    change_project_pins(Project(project), lambda old: [pin])
    assert read_project_pins(Project(project)) == ([pin], [])


def test_a_memory_file_is_never_grown_past_what_can_be_read(project):
    (project / ".sessiontui").mkdir()
    (project / ".sessiontui/memory.md").write_text("- old\n" + "x" * 1_999_990)
    with pytest.raises(UserError, match="would be over the 2 MB limit"):
        write_memory(Project(project), Memory("fact", "new"), [])
    assert [fact.text for fact in read_facts(Project(project))[1]] == ["old"]


@pytest.mark.parametrize("unit", ["eyJ-", "token=", "//"])
def test_scrubbing_is_linear_and_still_finds_what_follows(unit):
    credentials = ["eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln", "//registry.example/:_authToken=npm_abcdef"]
    scrubbed = KnownSecrets({}).scrub(" ".join([unit * 100_000, *credentials]))
    assert scrubbed.endswith(f" {REMOVED} //registry.example/:_authToken={REMOVED}")


def test_long_runs_are_read_in_linear_time():
    assert sentences("." * 500_000 + "x") == [(0, 500_001)]
    assert read_list("## Pins\n- a <!-- until " + " " * 500_000 + "x", "Pins")[0][1] == {}
    assert read_list("## Pins\n- " + "<!-- until " * 100_000, "Pins")[0][1] == {}
    many = "## Pins\n- a\n" * 50_000
    assert with_list(many, "Pins", read_list(many, "Pins")) == many


@pytest.mark.parametrize("script", ["cd a;" * 20_000, "echo " + "$(a " * 5000 + ")" * 5000], ids=["long", "deep"])
def test_an_enormous_command_line_is_refused_by_name(script):
    with pytest.raises(UserError, match="1,000 commands"):
        parse_script(script)


def test_a_nul_in_a_users_name():
    assert "~nobody\0such" in parse_script("cd ~nobody\0such").folders


@pytest.mark.parametrize("front", ["a." * 200_000 + "a = 1", "a = " + "[" * 5000, "a = " + "9" * 5000], ids=range(3))
def test_broken_front_matter_counts_as_none(front):
    handoff = doc.Handoff.parse(f"+++\n{front}\n+++\n# Title")
    assert (handoff.title, handoff.fact("task")) == ("Title", "")


def test_a_fence_inside_a_longer_one_stays_code():
    code = "````\n```sh\n## a comment\n```\n````"
    assert doc.section(f"## Goal\n{code}\n## Next", "Goal") == code
    assert sections.split(f"## Goal\n{code}") == [("", ""), ("Goal", code)]


def test_dates_at_the_ends_of_time(tmp_path):
    assert (day(written_date("9999-12-31")), day(written_date("0001-01-01"))) == ("2999-12-31", "1971-12-31")
    with pytest.raises(UserError, match="Cannot read"):
        parse_expiry("5" * 22 + "y", 0)
    for stamp in ("0001-01-01T00:00:00", "9999-12-31T23:59:59-23:00"):
        lines = [line(n, "user" if n % 2 else "assistant", "hi", timestamp=stamp) for n in range(1, 9)]
        (tmp_path / "t.jsonl").write_bytes(b"".join(lines))
        assert Xray(tmp_path / "t.jsonl", Config()).report().as_json()["requests"] == 4


def test_a_pipe_in_place_of_a_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "memory.md")
    with pytest.raises(UserError, match="not a regular file"):
        read_document(tmp_path / "memory.md")


def test_names_that_git_would_quote_are_listed_as_they_are(project):
    subprocess.run(["git", "init", "-q"], check=True)
    (project / 'a "b" ё.txt').touch()
    assert git.uncommitted(project) == ['a "b" ё.txt']


def test_secret_files_are_found_in_any_case_and_after_a_folder_was_remembered(project):
    assert is_secret_file(project / ".SSH/config")
    (project / "api").mkdir()
    os.utime(project / "api", (time.time() - 60,) * 2)
    assert Project(project).secret_files() == []
    (project / "api/.ENV").touch()
    assert Project(project).secret_files() == [project / "api/.ENV"]


async def test_a28_esc_while_a_command_is_starting_ends_its_children(project):
    running = asyncio.create_task(run_process(["bash", "-c", "sleep 20 & echo $! > p; mv p pid; wait"], project, 60))
    for _ in range(2):
        await asyncio.sleep(0)
    deadline = time.monotonic() + 20
    while not (project / "pid").exists() and time.monotonic() < deadline:
        time.sleep(0.01)  # the loop stands still, as on a busy machine
    running.cancel()
    await asyncio.wait([running])
    state = subprocess.run(["ps", "-o", "stat=", "-p", (project / "pid").read_text().strip()], capture_output=True)
    assert state.stdout.strip()[:1] in (b"", b"Z")
