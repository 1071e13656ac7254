"""Install a wheel and a git URL outside the checkout, and run the main job with each. Arguments: Python programs."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import scratch
from benchmarks.terminal import Terminal
from tests.fake_api import FakeApi
from tests.support import configure, prose, sent_text, summarising

ROOT = Path(__file__).parents[1]


def installed(python, source, folder):
    subprocess.run([python, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin" / "pip", "install", "-q", source], check=True, cwd=folder.parent)
    return str(folder / "bin" / "sessiontui")


def main_job(program):
    with FakeApi() as api, scratch(api.url) as project:
        api.default = summarising(prose(600))

        def run(*arguments):
            return subprocess.check_output([program, *arguments], cwd=project, stdin=subprocess.DEVNULL, text=True)

        for text in ("one", "/pin Ask first", "two", "three", "/compact"):
            run("-c", "-p", text, "--yes")
        assert json.loads(run("inspect", "--json"))["compactions"] == 1
        run("-c", "-p", "/handoff", "--yes")
        (summary,) = json.loads(run("summaries", "--json"))
        configure('theme = "light"')
        with Terminal(project, "-c", command=[program]) as terminal:
            terminal.wait_for("48;2;25")  # a near-white background
            terminal.wait_for("budget")
            terminal.wait_for("filler line", "four\r")
            terminal.wait_for(Path(summary["path"]).name, "\x13")
        assert "Ask first" in sent_text(api.last)
        with Terminal(project, "--demo", command=[program]) as terminal:
            terminal.wait_for("run9.log")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT], check=True)
        sources = {"wheel": str(next(folder.glob("*.whl"))), "git URL": f"git+{ROOT.as_uri()}"}
        for number, python in enumerate(sys.argv[1:] or [sys.executable]):
            version = subprocess.check_output([python, "--version"], text=True).strip()
            for kind, source in sources.items():
                main_job(installed(python, source, folder / f"{number}{kind[0]}"))
                print(f"{version}, from the {kind}: the main job ran.", flush=True)
