import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.github.fake_github import HOST, NAME, FakeGitHub


@pytest.fixture
def github(project):
    """The project's remote. gh reaches only the fake's socket, and its host is under `.localhost` besides."""
    if not shutil.which("gh"):
        pytest.skip("gh is not installed")
    subprocess.run(["git", "init", "-qb", "topic"], check=True)
    subprocess.run(["git", "remote", "add", "origin", f"git@{HOST}:{NAME}.git"], check=True)
    with tempfile.TemporaryDirectory() as name, FakeGitHub(Path(name, "socket")) as github:  # a short path
        Path(name, "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {name}/socket\n')
        os.environ.update(  # `project` restores the environment
            GH_CONFIG_DIR=name, GH_HOST=HOST, GH_TOKEN="dummy-token", GH_TELEMETRY="false", DO_NOT_TRACK="1"
        )
        yield github
    assert {method for method, *_ in github.writes} <= {"POST"}
