import pytest

from sessiontui.config import data_dir
from sessiontui.session.doctor import CHECKS, Check, as_text, examine
from tests.agent.subagents import define
from tests.provider.stub import Answer
from tests.support import configure


async def findings(project, **more):
    return {check.name: f"{check.status}: {check.detail}" for check in await examine(project, more)}


async def test_a_sound_set_up_passes_and_nothing_is_spent(project, api):
    found = await findings(project)
    assert list(found) == list(CHECKS)
    assert not [text for text in found.values() if text.startswith("failed")]
    assert found["Model"] == "ok: claude-sonnet-5-6, 1M window, $2 in and $10 out per million tokens"
    assert not api.requests


async def test_each_fault_is_named_and_stops_no_other_check(project, scratch_keyring, monkeypatch):
    configure("modle = 1")
    (project / ".sessiontui").mkdir()
    (project / ".sessiontui/config.toml").write_text('model = "opus"')
    data_dir().mkdir(parents=True)
    (data_dir() / "journal.sqlite").write_text("not a database " * 100)
    scratch_keyring.failure = OSError("no bus")
    monkeypatch.setenv("PATH", "")

    async def sound(setup):
        return "ok", setup.project.root.name

    found = await findings(project, broken=lambda setup: {}["dummy-key-for-tests"], sound=sound)
    assert found["Config"].startswith("failed") and "modle" in found["Config"]
    assert found["Journal"].startswith("failed") and "not a database" in found["Journal"]
    for name, words in {
        "Project files": "accept",
        "git": "Not installed",
        "gh": "Not installed",
        "Keyring": "no bus",
        "Server": "Not checked",
    }.items():
        assert found[name].startswith("warning") and words in found[name]
    assert (found["broken"], found["sound"]) == ("failed: KeyError: '[secret: ANTHROPIC_API_KEY]'", "ok: project")


async def test_no_key_a_refused_key_and_no_answer_differ(project, stub, dead_url, monkeypatch):
    stub.otherwise = Answer({"error": {"message": "invalid key"}}, 401)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", stub.url)
    assert (await findings(project))["Server"].startswith("failed: The API answered 401")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", dead_url)
    assert (await findings(project))["Server"].startswith("failed: The connection to")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    found = await findings(project)
    assert found["Server"].startswith("failed: No API key") and "(assumed)" in found["Model"]


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ('model = "mistyped"', "failed", "no model mistyped"),
        ('model = "claude-unpriced"', "warning", "price is unknown"),
        ("window = 2000000", "warning", "the server gives it 1M"),
    ],
)
async def test_the_model_is_checked_with_the_server(project, api, settings, status, words):
    api.add_model("claude-unpriced")
    configure(settings)
    finding = (await findings(project))["Model"]
    assert finding.startswith(status) and words in finding


def test_the_text_is_in_columns():
    checks = [Check("git", "ok", "2.50"), Check("Server", "warning", "Slow.")]
    assert as_text(checks) == "ok       git     2.50\nwarning  Server  Slow."


async def test_the_named_model_and_what_specialists_name_are_checked(project):
    define("odd.toml", 'model = "sonet"\ntools = ["mcp__nope"]')
    found = {check.name: check.detail for check in await examine(project, model="nosuch")}
    assert "no model nosuch" in found["Model"] and "no model sonet" in found["Specialists"]
    assert "names mcp__nope" in found["MCP"]
