"""Installs the peers outside the checkout, and cuts them off from the network."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import platformdirs

PACKAGES = {"@anthropic-ai/claude-code": "2.1.358", "@earendil-works/pi-coding-agent": "1.11.0", "node": "22.24.0"}
DEFAULT_CACHE = platformdirs.user_cache_path("sessiontui-benchmarks", appauthor=False)


def programs(cache: Path) -> Path:
    return cache.resolve() / "node_modules" / ".bin"


def install(cache: Path) -> None:
    wanted = [f"{name}@{version}" for name, version in PACKAGES.items()]
    stamp = cache / "installed.txt"
    if stamp.exists() and stamp.read_text().split() == wanted:
        return
    _require("npm")
    cache.mkdir(parents=True, exist_ok=True)
    options = ["--prefix", str(cache), "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run(["npm", "install", *options, *wanted], stdout=sys.stderr, check=True)
    stamp.write_text("\n".join(wanted))


def isolate() -> None:
    """Starts this program again in a network namespace that has only loopback, unless it is in one."""
    if os.environ.get("BILL_ISOLATED"):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            sys.exit("The new network namespace has more than loopback.")
        return
    _require("unshare", "ip")
    inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.orig_argv[1:]]
    os.execvpe("unshare", ["unshare", "--map-root-user", "--net", *inside], os.environ | {"BILL_ISOLATED": "1"})


def _require(*names: str) -> None:
    if missing := [name for name in names if not shutil.which(name)]:
        sys.exit(f"The peers need {' and '.join(missing)}. --only sessiontui runs without them.")
