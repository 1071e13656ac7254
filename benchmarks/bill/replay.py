"""One client through one day: a headless invocation for each user turn."""

import subprocess
import tempfile
import time
from pathlib import Path

from tests.support import scratch_environment

from .clients import Client, Stage
from .day import Scene
from .server import BillingApi
from .tally import Tally

_TURN_TIMEOUT = 900  # real seconds


class ReplayError(Exception):
    """The client did not do the recorded day's work, so its bill would mean nothing."""


def replay(client: Client, scenes: list[Scene], programs: Path) -> Tally:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        with BillingApi(client, scenes, root / "clock") as api:
            environment = scratch_environment(root / "home", api.url) | {"TMPDIR": str(root / "tmp")}
            key = environment["ANTHROPIC_API_KEY"]
            stage = Stage(root / "home", root / "shop", root / "clock", api.url, key, programs)
            _furnish(stage, scenes, root / "tmp")
            environment |= client.prepare(stage) | (client.one_hour_setting if client.one_hour else {})
            while api.played < len(scenes):
                command = client.command(stage) + (["--continue"] if api.played else [])
                _run_turn(api, command, scenes[api.played].typed, stage.project, environment)
    if client.one_hour and api.tally.written["1h"] <= api.tally.written["5m"]:
        raise ReplayError("the 1-hour setting did not take effect")
    api.tally.seconds = time.monotonic() - began
    return api.tally


def _furnish(stage: Stage, scenes: list[Scene], temporary: Path) -> None:
    for folder in (stage.home, stage.project / "out", temporary):
        folder.mkdir(parents=True)
    for scene in scenes:
        for name, text in scene.files.items():
            (stage.project / name).write_text(f"{text}\n")


def _run_turn(api: BillingApi, command: list[str], typed: str, project: Path, environment: dict[str, str]) -> None:
    api.begin_turn()
    done = subprocess.run(
        command, input=typed, cwd=project, env=environment, capture_output=True, text=True, timeout=_TURN_TIMEOUT
    )
    if done.returncode or api.in_turn or api.refusals:
        details = "\n".join([*api.refusals, done.stdout[-300:], done.stderr[-2000:]])
        raise ReplayError(f"stopped after step {api.played}, with exit code {done.returncode}:\n{details}")
