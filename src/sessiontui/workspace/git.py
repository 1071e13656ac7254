"""Facts read from the user's git."""

import subprocess
from pathlib import Path


def git(folder: Path, *arguments: str) -> str:
    """The command's output, or nothing where it fails (as it does outside a repository)."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.quotepath=off", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=10,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.rstrip("\n") if done.returncode == 0 else ""


def branch(folder: Path) -> str:
    return git(folder, "branch", "--show-current")


def commit(folder: Path) -> str:
    return git(folder, "rev-parse", "--short", "HEAD")


def uncommitted(folder: Path) -> list[str]:
    """Paths that differ from the last commit, apart from the app's own."""
    status = git(folder, "status", "--porcelain", "-z", "--no-renames", "--", ".", ":!.sessiontui")
    return [line[3:] for line in status.split("\0")[:-1]]


def unpushed(folder: Path) -> int:
    """Commits that no remote has. Without a remote there is nowhere to push."""
    return int(git(folder, "rev-list", "--count", "HEAD", "--not", "--remotes") or 0) if git(folder, "remote") else 0
