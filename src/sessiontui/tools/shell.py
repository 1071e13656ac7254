"""The bash tool."""

from pathlib import Path

from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.permissions import Verdict
from sessiontui.tools.process import run_process

MAX_SECONDS = 3600


class Bash(Tool):
    """Run a command in a fresh shell at the project root. Background jobs end with it. timeout is in seconds."""

    name = "bash"
    command: str
    timeout: int = 120

    def verdict(self, bench: Bench) -> Verdict:
        return bench.permissions.for_command(self.command)

    async def run(self, bench: Bench) -> Result:
        return await run_command(self.command, bench.project.root, max(1, min(self.timeout, MAX_SECONDS)))


async def run_command(command: str, folder: Path, seconds: float, printed: bytearray | None = None) -> Result:
    done = await run_process(["bash", "-c", command], folder, seconds, printed)
    output = done.output.rstrip("\n")
    if done.exit_code == 0:
        return Result(output, exit_code=0)
    if done.stopped_because:
        ending = f"[stopped: {done.stopped_because}. Check its effect before repeating it.]"
        return Result(f"{output}\n{ending}".lstrip("\n"), "interrupted")
    return Result(f"{output}\n[exit {done.exit_code}]".lstrip("\n"), "error", done.exit_code)
