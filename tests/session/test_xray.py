import json
import re

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.config import Config
from sessiontui.errors import UserError
from sessiontui.session.xray import Xray
from tests.session.transcripts import dialogue, line
from tests.support import DATA, needs_data, sent_text

TRANSCRIPTS = sorted(DATA.glob("claude-code/*.jsonl"))


def report(tmp_path, content):
    (tmp_path / "t.jsonl").write_bytes(content)
    return Xray(tmp_path / "t.jsonl", Config()).report()


@needs_data
@pytest.mark.parametrize("path", TRANSCRIPTS, ids=lambda path: path.stem)
def test_real_transcripts_match_their_known_figures(path):
    expected = json.loads((path.parent / "expected.json").read_text())["files"][path.name]
    found = Xray(path, Config()).report().as_json()
    assert (found["requests"], found["last_request_tokens"], found["compactions"]) == (
        expected["api_requests"],
        expected["last_context_total"],
        expected["compactions"],
    )
    assert sum(found["categories"].values()) == found["total_tokens"] >= found["last_request_tokens"]
    assert found["cost_usd"] > 0


@needs_data
def test_rewrites_and_compactions_are_marked_and_priced():
    gaps, compacted = (
        str(Xray(DATA / "claude-code" / name, Config()).report())
        for name in ("opus47-long-idle-gaps.jsonl", "opus46-auto-compact.jsonl")
    )
    assert re.search(r"! .* rewrote \S+ after \d+h: \$\d", gaps)
    assert re.search(r"C .* compacted 166.8k → \S+: about \$0", compacted)
    assert "Estimate (a simulation)" in gaps


def test_damage_is_reported_and_the_rest_loads(tmp_path):
    lines = dialogue()
    lines[2] = b"\0" * 40 + lines[2]
    lines[3:3] = [b'{"type": "novelty", "uuid": "x", "message": 5}\n', b'{"type": "novelty"}\n', b"\xff\xfe\n"]
    found = report(tmp_path, b"".join(lines) + b'{"type": "user", "uu')
    assert [item.text for item in found.window.items] == [f"text {n}" for n in range(1, 7)]
    assert found.findings[0].startswith("Damaged: 4 lines")


def test_bom_crlf_and_blank_lines_change_nothing(tmp_path):
    clean = report(tmp_path, b"".join(dialogue())).as_json()
    assert report(tmp_path, b"\xef\xbb\xbf" + b"".join(dialogue()).replace(b"\n", b"\r\n\r\n")).as_json() == clean


def test_an_abandoned_branch_is_paid_for_but_not_in_the_window(tmp_path):
    found = report(tmp_path, b"".join([*dialogue(), line(7, "user", "other", parent=2), line(8, "assistant", "way")]))
    assert [item.text for item in found.window.items] == ["text 1", "text 2", "other", "way"]
    assert len(found.bills) == 4


def test_following_reads_only_whole_new_lines(tmp_path):
    path, lines = tmp_path / "t.jsonl", dialogue()
    path.write_bytes(b"".join(lines)[:-20])
    xray = Xray(path, Config(), is_growing=True)
    assert xray.report().last_request_tokens == 4000
    path.write_bytes(b"".join(lines))
    assert xray.report().last_request_tokens == 6000
    assert "Damaged" not in str(xray.report())


def test_a_request_body(tmp_path):
    call = {"type": "tool_use", "id": "a", "name": "look", "input": {"path": "x"}}
    messages = [
        {"role": "user", "content": "question"},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "word " * 500}]},
    ]
    body = {"model": "claude-sonnet-5-6", "system": "Be brief.", "tools": [{"name": "look"}], "messages": messages}
    sizes = report(tmp_path, json.dumps(body, indent=2).encode()).as_json()["categories"]
    assert {name for name, size in sizes.items() if size} == {"system", "tools", "user", "tool_calls", "tool_output"}
    assert sizes["tool_output"] > 500


@pytest.mark.parametrize("content", [b"", b"plain text", b"[1]", b'{"messages": 3}'])
def test_other_files_are_refused(tmp_path, content):
    with pytest.raises(UserError, match="Messages API request"):
        report(tmp_path, content)


async def test_a_claude_code_session_is_listed_and_continued_through_a_handoff(session, api, project):
    folder = project.parent / "home/.claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project))
    folder.mkdir(parents=True)
    (folder / "abc.jsonl").write_bytes(b"".join(dialogue()))
    assert "Claude Code: text 1" in await dispatch(session, "/resume")
    await dispatch(session, f"/resume {folder / 'abc.jsonl'}")
    assert "text 6" in sent_text(api.last)
    await dispatch(session, "go")
    assert "- text 1\n- text 3\n- text 5" in sent_text(api.last)
