import json
import subprocess
import sys
import time

import pytest
from PIL import Image

from sessiontui.cli import main
from sessiontui.config import config_path
from sessiontui.journal.events import Category
from tests.fake_api import Failure, Reply, thinking, tool_use
from tests.support import blocks, configure, extends, prose, sent_text

COMMAND = [sys.executable, "-m", "sessiontui"]


@pytest.fixture
def run(project, capsys):
    def run(*arguments, status=0):
        assert main(list(arguments)) == status
        run.out, run.err = capsys.readouterr()
        return json.loads(run.out) if "--json" in arguments else run.out

    return run


def test_the_main_job(run, api, project):
    Image.new("RGB", (300, 200)).save(project / "shot.png")
    api.script(Reply("Looking.", tool_use("bash", command="seq 3000")), "All \x1b]52;c;AA\x07good.")
    assert run("--allow", "bash", "-p", "see shot.png") == "All \ufffd]52;c;AA\ufffdgood.\n"
    run("-c", "-p", "/pin Keep it short")
    before = run("inspect", "--json")
    assert list(before["categories"]) == list(Category)
    assert sum(before["categories"].values()) == before["total_tokens"]
    assert all(before["categories"][name] for name in ("images", "tool_output", "pins", "tools"))
    assert (before["requests"], before["last_request_tokens"]) == (2, api.requests[-1].prompt_tokens)

    assert "see shot.png" in run("-c", "-p", "/compact", status=1)
    assert "--yes" in run.err
    run("-c", "-p", "/compact", "--yes")
    after = run("inspect", "--json")
    assert after["compactions"] == 1
    assert after["total_tokens"] < before["total_tokens"] / 2

    api.script("# Counting lines\nDone.")
    run("-c", "-p", "/handoff", "--yes")
    (summary,) = run("summaries", "counting", "--json")
    assert summary["title"] == "Counting lines"
    assert run("summaries", "absent", "--json") == []
    for arguments in (["-c", "-p", "go on"], ["-p", "/from counting"], ["-c", "-p", "go on"]):
        run(*arguments)
        assert len(api.last["messages"]) == 1
        assert all(part in sent_text(api.last) for part in ("Counting lines", "Keep it short"))


def test_piped_input_is_attached(project, api):
    subprocess.run([*COMMAND, "-p", "explain"], input=b"the log", check=True)
    assert '<file path="stdin">\nthe log\n</file>' in sent_text(api.last)


def test_settings_are_saved_and_unset(run):
    for line in ("/set budget 80k", "/set day_cap_usd $5", "/set day_cap_usd unset"):
        run("-p", line)
    assert config_path().read_text() == "budget = 80000\n"


def test_yes_grants_no_tool(run, api, project):
    api.script(Reply(tool_use("write", path="a", content="x")))
    result = run("-p", "write it", "--yes", "--json")
    assert not (project / "a").exists()
    assert "--allow" in result["notices"][0]


def test_a_failure_exits_non_zero_and_resume_goes_on(run, api):
    api.script(Failure(401))
    result = run("-p", "hi", "--json", status=1)
    assert "401" in result["error"]
    assert run("--resume", result["session"], "-p", "/retry") == "OK.\n"
    assert extends(api.last, api.requests[0].body)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", " "], "empty"),
        (["-p", "/compcat"], "Did you mean /compact"),
        (["-p", "/find x"], "full-screen"),
        (["--resume", "zzz", "-p", "hi"], "No session"),
        (["--allow", "rm", "-p", "hi"], "not a rule"),
        (["inspect"], "no sessions yet"),
        (["inspect", "missing.jsonl"], "No such file"),
        ([], "-p TEXT"),
    ],
)
def test_bad_input_is_named(run, arguments, cause):
    run(*arguments, status=1)
    assert cause in run.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [("budgte = 5000", "budgte"), ("budget = 5", "budget"), ("a b", "line 1"), ('[permissions]\ndeny = ["x("]', "x(")],
)
def test_a_bad_config_is_named(run, text, cause):
    configure(text)
    run("-p", "hi", status=1)
    assert cause in run.err


def test_a_config_saved_on_windows(run, api):
    configure('\ufeffmodel = "claude-opus-5-6"\r\n\r\neffort = "High"\r\nbudget = "80000"')
    run("-p", "/usr/bin/env is a path, not a command \udcff")
    assert (api.last["model"], api.last["output_config"]) == ("claude-opus-5-6", {"effort": "high"})


@pytest.mark.parametrize("moment", ["stream", "tool"])
def test_kill_9_leaves_a_session_that_goes_on_and_repeats_nothing(run, api, project, moment):
    calls = [tool_use("bash", command=command) for command in ("echo x >> ran; sleep 2", "touch second")]
    api.script(Reply(thinking("Hm."), prose(50), *calls, hold_after=8 if moment == "stream" else None))
    with subprocess.Popen([*COMMAND, "--allow", "bash", "-p", "the task"], stdin=subprocess.DEVNULL) as process:
        while not (api.holding.is_set() or (project / "ran").exists()):
            assert process.poll() is None
            time.sleep(0.02)
        assert run("inspect", "--json")["categories"]["user"]
        process.kill()
    run("-c", "--allow", "bash", "-p", "go on")
    assert "the task" in sent_text(api.last)
    results = [block["content"].partition(":")[0] for block in blocks(api.last, "tool_result")]
    assert results == ([] if moment == "stream" else ["Outcome unknown", "Not run"])
    assert not (project / "second").exists()


@pytest.mark.parametrize("module", ["sessiontui.cli", "sessiontui.ui.app"])
def test_start_up_loads_no_heavy_library(module):
    heavy = {"anthropic", "tiktoken", "genai_prices", "PIL", "sqlite3", "sessiontui.session.session"}
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert heavy & set(loaded.split()) == set()
