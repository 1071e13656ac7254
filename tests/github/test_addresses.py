import os
import subprocess
from pathlib import Path

import pytest

from sessiontui.errors import UserError
from sessiontui.handoff.github import api, gh
from sessiontui.handoff.github.addresses import Repository, locate, parse_remote, repository_of
from tests.github.fake_github import HOST, NAME


def git(*arguments):
    subprocess.run(["git", *arguments], check=True)


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/team/app.js",
        "https://login:token@www.GitHub.com/team/app.js.git/",
        "git@github.com:team/app.js.git",
        "github.com:/team/app.js",
        "ssh://git@ssh.github.com:443/team/app.js.git",
    ],
)
def test_remotes(url):
    assert parse_remote(url) == Repository("github.com", "team/app.js")


@pytest.mark.parametrize("url", ["/srv/team/app.git", "../app", "file:///team/app", "-x:a/b", "https://host/team/.."])
def test_other_remotes(url):
    assert parse_remote(url) is None


@pytest.mark.parametrize("text", ["--method=DELETE", "-1", "0", "1 2", "١", f"https://{HOST}/team/../issues/1"])
async def test_a_bad_reference_never_reaches_gh(github, project, text):
    with pytest.raises(UserError, match="neither"):
        await locate(text, project)
    assert github.requests == []


async def test_the_default_remote_wins_and_then_upstream(github, project):
    git("remote", "add", "upstream", f"https://{HOST}/parent/app")
    assert (await repository_of(project)).name == "parent/app"
    git("config", "remote.origin.gh-resolved", "base")
    assert (await repository_of(project)).name == NAME


async def test_an_ssh_alias_is_resolved(github, project, tmp_path):
    (tmp_path / "ssh").write_text(f"#!/bin/sh\necho hostname {HOST}\n")
    (tmp_path / "ssh").chmod(0o755)
    os.environ["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    git("remote", "set-url", "origin", f"work:{NAME}")
    assert await repository_of(project) == Repository(HOST, NAME)


async def test_an_enterprise_host_is_contacted_only_after_a_login(github, project):
    os.environ["GH_ENTERPRISE_TOKEN"] = "dummy-token"
    github.add_issue("One")
    git("remote", "set-url", "origin", f"https://corp.localhost/{NAME}")
    for reference in ("1", f"https://corp.localhost/{NAME}/issues/1"):
        with pytest.raises(UserError, match=r"corp\.localhost"):
            await locate(reference, project)
    assert github.requests == []
    Path(os.environ["GH_CONFIG_DIR"], "hosts.yml").write_text("corp.localhost:\n  user: maintainer\n")
    await api.issue_at(await locate("#1", project))
    assert github.requests == [("GET", "corp.localhost", f"/api/v3/repos/{NAME}/issues/1", "")]


async def test_gh_gets_none_of_the_models_credentials(project):
    os.environ["AWS_BEARER_TOKEN_BEDROCK"] = "dummy-bedrock-token"
    _, environment, _ = await gh.run("env")
    assert "GH_PROMPT_DISABLED" in environment and "dummy" not in environment
