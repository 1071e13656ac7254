"""The search tool, on `git grep`, which needs no repository and no further program."""

import sys
from functools import cache
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.journal.events import Block
from sessiontui.secrets import is_secret_file
from sessiontui.text import plural
from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.permissions import Verdict
from sessiontui.tools.process import run_process

_LONGEST_LINE = 300
_MOST_LINES = 5000
_UTF8_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"


class Search(Tool):
    """Find lines by Perl regex in files that git does not ignore. An empty pattern lists the files.
    glob is like *.py."""

    name = "search"
    pattern: str
    path: str = "."
    glob: str = ""

    def verdict(self, bench: Bench) -> Verdict:
        return bench.permissions.for_path(self.name, bench.project.resolve(self.path))

    def about(self, call: Block) -> str:
        return f"{super().about(call)}\nin {self.path}"

    async def run(self, bench: Bench) -> Result:
        target = bench.project.resolve(self.path)
        if not target.exists():
            raise UserError(f"{self.path} does not exist.")
        bench.secrets.learn_if_secret(target)
        folder = target if target.is_dir() else target.parent
        if target.is_dir():
            glob = self.glob if "/" in self.glob else f"**/{self.glob or '*'}"
            scope = ["--exclude-standard", "--", f":(glob){glob}"]
        else:
            scope = ["--no-exclude-standard", "--", f":(literal){target.name}"]
        mode = ["-nP"] if self.pattern else ["-m1", "-n"]
        command = ["git", "grep", "--no-index", "--no-color", "--no-column", "--no-full-name", "-Iz", *mode]
        done = await run_process([*command, "-e", self.pattern, *scope], folder, 60, LC_ALL=_UTF8_LOCALE)
        if done.exit_code not in (0, 1, None):
            raise UserError(done.output.strip())
        lines = self._visible_lines(bench, folder, target, bench.secrets.mask(done.output))
        if done.stopped_because:
            lines.append(f"[stopped: {done.stopped_because}]")
        return Result("\n".join(lines) or "No matches.")

    def _visible_lines(self, bench: Bench, folder: Path, target: Path, output: str) -> list[str]:
        """Leaves out the files that reading would ask about, beyond what the searched folder itself did."""
        withheld: set[str] = set()

        @cache
        def shown_name(name: str) -> str:
            path = bench.project.resolve(str(folder / name))
            verdict = bench.permissions.for_path(self.name, path)
            is_guarded = verdict.is_firm or is_secret_file(path) or not path.is_relative_to(target)
            if path != target and verdict.answer != "allow" and is_guarded:
                withheld.add(name)
                return ""
            return bench.project.show(path)

        matches = [parts for line in output.split("\n") if len(parts := line.split("\0", 2)) == 3]
        lines = [
            f"{shown}:{number}:{text.rstrip()[:_LONGEST_LINE]}" if self.pattern else shown
            for name, number, text in matches[:_MOST_LINES]
            if (shown := shown_name(name))
        ]
        if len(matches) > _MOST_LINES:
            lines.append(f"[only the first {_MOST_LINES} are listed; narrow the search]")
        if withheld and not self.pattern:  # with a pattern, even the count would tell what they hold
            lines.append(f"[{plural(len(withheld), 'file')} left out: reading them needs approval]")
        return lines
