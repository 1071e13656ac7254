import pytest

from sessiontui.commands.table import dispatch
from sessiontui.tools.guards import suggest_guard
from sessiontui.tools.permissions import Permissions
from sessiontui.tools.rules import Rule
from sessiontui.workspace.project import Project
from tests.support import call_tool, configure


@pytest.fixture
def rules(project):
    (project / ".env").write_text("A=1")
    (project / "db").mkdir()
    (project / "db" / "a.sql").touch()
    (project.parent / "outside.txt").touch()
    (project / "link").symlink_to(project.parent / "outside.txt")

    def rules(allow=(), ask=(), deny=(), root=project):
        return Permissions(Project(root), *([Rule.parse(text) for text in group] for group in (allow, ask, deny)))

    return rules


@pytest.mark.parametrize("command", ["git status", "git  'status' -s 2>&1", "git status | cat >/dev/null", "cat db/*"])
def test_a_grant_covers_its_prefix(rules, command):
    assert rules(["bash(git status)", "bash(cat)"]).for_command(command).answer == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *("git status; rm -rf x", "git status && rm x", "git status\nrm x", "git status | sh", "git status & rm x"),
        *("git status $(rm x)", "git status `rm x`", 'git status "$(rm x)"', "git status <(rm x)", "git statusx"),
        *("git status > file", "PAGER=evil git status", "git status '", "./git status", "git push", "", "(rm x)"),
        *(
            "cat .env",
            "cat .e*",
            "cat < .env",
            "cat ../outside.txt",
            "cat link",
            "cat ~",
            "cat $HOME/x",
            "cat .{env,x}",
        ),
        "cat <<E\n$(rm x)\nE",
    ],
)
def test_a_grant_covers_nothing_else(rules, command):
    assert rules(["bash(git status)", "bash(cat)"]).for_command(command).answer == "ask"


@pytest.mark.parametrize(
    "command",
    [
        *("git push", "cd a && git push", "/usr/bin/git -C . push", "sudo git push", "bash -c 'git push'"),
        *("echo $(git push)", "A=1 git 'push'", "git >log push", "for i in 1; do git push; done", "g\\it push"),
    ],
)
def test_ask_and_deny_beat_every_grant(rules, command):
    grants = ["bash", "bash(git push)"]
    assert rules(grants, deny=["bash(git push)"]).for_command(command).answer == "deny"
    verdict = rules(grants, ask=["bash(git push:*)"]).for_command(command)
    assert (verdict.answer, verdict.grant) == ("ask", None)


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("git $VERB", "ask"),
        ('git commit -m "before git push"', "allow"),
        ("echo $HOME", "allow"),
        ("echo x > db/a.sql", "deny"),
        ("rm db/a.sql", "ask"),
        ("cd db && rm a.sql", "ask"),
        ("cd .git && echo x > config", "ask"),
        ("cat db/a.sql AGENTS.md", "allow"),
        ("echo x >> AGENTS.md", "ask"),
        ("cp x .git/hooks/pre-commit", "ask"),
    ],
)
def test_rules_under_a_blanket_grant(rules, command, answer):
    assert rules(["bash"], deny=["bash(git push)", "write(db/)"]).for_command(command).answer == answer


@pytest.mark.parametrize(
    ("command", "grant"),
    [
        ("pytest -x tests", "pytest"),
        ("git log -5", "git log"),
        ("git -C a log", "git -C a log"),
        ("npm run build -- -w", "npm run build"),
        ("python -m pytest -x", "python -m pytest"),
        ("python -c 'print(1)'", "python -c 'print(1)'"),
        ("rm -rf build", "rm -rf build"),
    ],
)
def test_the_offered_grant_is_one_prefix(rules, command, grant):
    assert str(rules().for_command(command).grant) == f"bash({grant})"


@pytest.mark.parametrize(
    ("tool", "path", "allow", "answer"),
    [
        ("read", "db/a.sql", [], "allow"),
        ("read", ".env.example", [], "allow"),
        *(("read", path, ["read(./)"], "ask") for path in (".env", "a/.ENV.local", "k.pem", "../outside.txt", "link")),
        ("write", "a.py", [], "ask"),
        ("edit", "a.py", ["write(./)"], "allow"),
        ("write", "../a.py", ["write(./)", "write(*.py)"], "ask"),
        *(("write", path, ["write"], "ask") for path in (".git/config", "sub/agents.md", ".sessiontui/x", ".mcp.json")),
        ("edit", "src/Migrations/1.py", ["edit"], "deny"),
    ],
)
def test_paths(rules, project, tool, path, allow, answer):
    permissions = rules(allow, deny=["write(migrations/**)"])
    assert permissions.for_path(tool, Project(project).resolve(path)).answer == answer


def test_reading_is_not_free_in_the_home_folder_or_the_root(rules, project):
    for root in (project.parent / "home", project.parents[-1]):
        assert rules(root=root).for_path("read", root / "notes.txt").answer == "ask"


@pytest.mark.parametrize(("answer", "asked"), [("once", [2, 3, 4]), ("session", [1, 1, 2]), ("always", [1, 1, 1])])
async def test_how_long_a_yes_lasts(start, api, user, answer, asked):
    user.answers, counts = [answer] * 4, []
    session = await start()
    await call_tool(session, api, "bash", command="echo one")
    for launch in (None, {"latest": True}, {}):
        session = session if launch is None else await start(**launch)
        assert (await call_tool(session, api, "bash", command="echo two"))["content"] == "two"
        counts.append(len(user.questions))
    assert counts == asked


async def test_a_revoked_grant_asks_again(session, api, user):
    user.answers = ["always"]
    await call_tool(session, api, "bash", command="echo one")
    await dispatch(session, "/permissions revoke bash(echo)")
    assert "Refused" in (await call_tool(session, api, "bash", command="echo two"))["content"]


async def test_a_configured_rule_beats_allow(start, api, project):
    configure('[permissions]\nask = ["bash(touch)"]')
    result = await call_tool(await start(allow=["bash"]), api, "bash", command="touch x")
    assert result["is_error"]
    assert not (project / "x").exists()


@pytest.mark.parametrize(
    ("text", "guard"),
    [
        ("Ask before touching migrations/", "ask write(migrations/)"),
        ("Don't edit poetry.lock.", "deny write(poetry.lock)"),
        ("Never run `terraform apply`", "deny bash(terraform apply)"),
        ("Не пушь без спроса", "ask bash(git push)"),
        ("Never read customers.csv", "deny read(customers.csv)"),
        ("The entry point is src/main.py", ""),
        ("Never use emoji", ""),
    ],
)
def test_suggested_guards(text, guard):
    assert suggest_guard(text) == guard
