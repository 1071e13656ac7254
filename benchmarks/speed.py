"""Times each feature through the TUI and the CLI, on a usual input and a large one. `race` has the rest."""

import asyncio
import json
import random
import subprocess
import sysconfig
import time
from pathlib import Path
from statistics import median

from benchmarks.harness import scratch
from benchmarks.terminal import COMMAND, Terminal
from sessiontui.journal.events import Replied, Said, ToolFinished
from sessiontui.session.session import Launch, Session
from tests.fake_api import FakeApi, Reply, tool_use
from tests.support import DATA, User, configure, summarising

# Real text that nothing was tuned on: Python's own library.
LIBRARY = "".join(path.read_text("utf-8") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))


def show(name, *values):
    print(f"| {name} | {' | '.join(values)} |", flush=True)


def excerpt(chance, length):
    start = chance.randrange(len(LIBRARY) - length)
    return LIBRARY[start : start + length]


def fill(project, messages, output_length):
    """A stored session of that many messages, with tool output of that length in every fourth."""

    async def run():
        session, chance = Session(project, User(), Launch()), random.Random(0)
        for number in range(messages // 4):
            call = {"type": "tool_use", "id": f"call{number}", "name": "read", "input": {"path": f"m{number}.py"}}
            session.conversation.record(
                Said(f"What does part {number} do?"),
                Replied([call], "tool_use"),
                ToolFinished(call["id"], excerpt(chance, output_length), "ok"),
                Replied([{"type": "text", "text": f"Part {number} is **fine**."}], "end_turn"),
            )
        await session.close()

    asyncio.run(run())


def cli(project, *arguments, runs=3):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([*COMMAND, *arguments], cwd=project, check=True, capture_output=True, stdin=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return f"{median(times):.2f} s"


def time_to_meter(project):
    with Terminal(project, "-c") as terminal:
        return terminal.wait_for("budget")


def tui_figures(api, project):
    yield "TUI: history and meter shown", f"{median(time_to_meter(project) for _ in range(3)):.2f} s"
    with Terminal(project, "-c") as terminal:
        terminal.wait_for("budget")
        terminal.rest(3)
        for name, key, sign in (
            ("summaries", "\x13", "Body"),
            ("compaction review", "\x12", "Before"),
        ):
            yield f"TUI: open the {name}", f"{terminal.wait_for(sign, key):.2f} s"
            terminal.rest(1)
            if name == "summaries":
                yield "TUI: a key in its search", f"{terminal.wait_for('Nothing matches', 'ж') * 1000:.0f} ms"
            terminal.wait_for("budget", "\x1b")
            terminal.rest(0.5)
        api.script("Warm.", *[Reply(tool_use("read", path="a.py", limit=20))] * 20, "Finished.")
        terminal.wait_for("Warm.", "go\r")
        terminal.rest(1)
        before = terminal.cpu
        terminal.wait_for("Finished.", "go\r", seconds=300)
        yield "TUI: CPU for a tool round", f"{(terminal.cpu - before) / 21 * 1000:.0f} ms"


def transcript_of(project, megabytes):
    """A real transcript repeated end to end, with new ids."""
    lines = (DATA / "claude-code" / "opus47-long-idle-gaps.jsonl").read_text("utf-8").splitlines()
    path, last = project / "transcript.jsonl", None
    with path.open("w", encoding="utf-8") as file:
        for copy in range(round(megabytes / 4)):
            for line in lines:
                record = json.loads(line.replace("msg_", f"msg{copy}_").replace("toolu_", f"toolu{copy}_"))
                if record.get("uuid"):
                    record["parentUuid"] = f"{copy}{record['parentUuid']}" if record.get("parentUuid") else last
                    last = record["uuid"] = f"{copy}{record['uuid']}"
                file.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")
    return str(path)


def figures(messages, summaries, transcript_megabytes):
    with FakeApi() as api, scratch(api.url) as project:
        api.default = summarising()
        configure('auto_compact = "off"')
        (project / "a.py").write_text(LIBRARY[:4000])
        (folder := project / ".sessiontui" / "handoffs").mkdir(parents=True)
        for number in range(summaries):
            body = f"# Task {number}\n\nBody. {excerpt(random.Random(number), 2500)}"
            (folder / f"2027-01-01-{number}.md").write_text(f'+++\nformat = 1\ntask = "{number}"\n+++\n{body}')
        fill(project, messages, output_length=400)
        yield from tui_figures(api, project)
        yield "CLI: --help", cli(project, "--help")
        yield "CLI: summaries QUERY", cli(project, "summaries", "socket")
        yield "CLI: inspect", cli(project, "inspect")
        if DATA.is_dir():
            yield "CLI: inspect TRANSCRIPT", cli(project, "inspect", transcript_of(project, transcript_megabytes))
        yield "CLI: -c -p /pin", cli(project, "-c", "-p", "/pin a rule")
        yield "CLI: -c -p TEXT", cli(project, "-c", "-p", "hello")
        latest = json.loads(subprocess.check_output([*COMMAND, "-c", "-p", "/pins", "--json"], cwd=project))["session"]
        for command in ("/compact", "/handoff"):
            yield f"CLI: -p {command}", cli(project, "--resume", latest, "-p", command, "--yes", runs=1)


if __name__ == "__main__":
    usual, large = dict(figures(200, 20, 4)), dict(figures(10_000, 5000, 52))
    show("", "200 messages, 20 summaries, 4 MB transcript", "10,000 messages, 5,000 summaries, 52 MB")
    print("|---|---|---|")
    for name in usual:
        show(name, usual[name], large[name])
