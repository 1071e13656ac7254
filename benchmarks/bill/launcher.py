"""`sessiontui -p -` on the server's clock. Usage: launcher.py CLOCK_FILE MODEL [--continue]"""

import asyncio
import sys
from pathlib import Path
from unittest import mock

from sessiontui.agent.services import Clock
from sessiontui.headless import run_headless
from sessiontui.session.keeper import CacheKeeper
from sessiontui.session.session import Launch


class FileClock(Clock):
    def __init__(self, path: Path) -> None:
        self._path = path

    def now(self) -> float:
        return float(self._path.read_text())


if __name__ == "__main__":
    launch = Launch(latest="--continue" in sys.argv, model=sys.argv[2], allow=["bash"])
    clock = FileClock(Path(sys.argv[1]))
    with mock.patch.object(CacheKeeper, "tick"):  # no pings: the peers' timers cannot fire either
        sys.exit(asyncio.run(run_headless(launch, sys.stdin.read(), yes=False, as_json=False, clock=clock)))
