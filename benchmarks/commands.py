"""CPU time of every command at its usual size and at ten times that, of recall, and of a tool round.

python -m benchmarks.commands [table | recall | round] runs one part.
Commands that need the screen, the keyring, the clipboard or another server are left out.
"""

import asyncio
import os
import random
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median

from benchmarks.capped import run_capped
from benchmarks.corpus import text_of, texts
from benchmarks.faults.children import start_child
from benchmarks.harness import scratch
from sessiontui.agent.notes import update_notes
from sessiontui.commands.table import COMMANDS, dispatch
from sessiontui.journal.events import Billed, Cost, Replied, Said, ToolFinished, Usage
from sessiontui.memory.items import preferences_path
from sessiontui.session.session import Launch, Session
from tests.fake_api import FakeApi, Reply, tool_use
from tests.support import User, configure, summarising

USUAL = {"tool rounds": 100, "earlier sessions": 30, "summaries": 50, "memory items": 50, "files": 10_000}
# In an order in which each has something to work on.
LINES = (
    *("/help", "/inspect", "/request", "/cost", "/trace", "/permissions", "/set", "/trust", "/model", "/effort"),
    *("/warm", "/lapse", "/away 2h", "/pin Be brief", "/pins", "/unpin 1", "/memory", "/remember Llamas need hay"),
    *("/summaries socket", "/recall socket timeout", "/resume", "/attach a.py", "/retry", "/export out.md"),
    *("/export out.jsonl", "/run true", "/agents", "/mcp", "/settings"),
    *("/elide {result}", "/restore {result}", "/compact", "/undo", "/rewind {turn}", "/fork"),
    *("/handoff", "/resume {session}", "/rollover", "/resume {session}", "/restart", "/from", "/new"),
)
CLI_LINES = (
    *("--help", "summaries socket", "summaries --all", "inspect {session}", "--resume {session} -p hello"),
    *("rollover", "forget --text llamas --yes", "forget {session} --yes", "completion bash"),
)
QUERIES = (
    *("socket timeout error", "unicode decode", "self", "the return value is not", "zzzyx", "DEFAULT_BUFFER_SIZE"),
    *("how do we parse the config file", "import", "test", "certificate verification failed", "ошибка", "data types"),
)
_ROUNDS = 15
source = cache(lambda: text_of(6_000_000))


class Agreeable(User):
    def emit(self, update):
        pass

    async def ask(self, question):
        return question.with_yes or question.unattended


def cpu():
    """This thread's, which leaves out the fake server, and that of the programs it ran."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.thread_time() + children.ru_utime + children.ru_stime


def excerpt(chance, length):
    return source()[(start := chance.randrange(len(source()) - length)) : start + length]


def add_rounds(conversation, rounds, chance, length=1500):
    model = conversation.window.model.id
    for number in range(rounds):
        call = {"type": "tool_use", "id": f"call{number}", "name": "read", "input": {"path": f"m{number}.py"}}
        conversation.record(
            Said(f"What does part {number} do? Keep its tests passing."),
            Billed("turn", model, conversation.now, Usage(10, 5000), Cost(0.001), f"{chance.random()}"),
            Replied([call], "tool_use"),
            ToolFinished(call["id"], excerpt(chance, length), "ok"),
            Replied([{"type": "text", "text": f"Part {number} is **fine**."}], "end_turn"),
        )


def add_files(project, sizes, chance):
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    for number in range(sizes["files"] // 20):
        (folder := project / f"area{number % 10}/part{number // 10 % 25}/unit{number}").mkdir(parents=True)
        for name in range(20):
            (folder / f"file{name}.py").touch()
    subprocess.run(["git", "add", "."], cwd=project, check=True)
    author = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *author, "commit", "-qm", "Begin"], cwd=project, check=True)
    (project / "a.py").write_text(excerpt(chance, 4000))
    (project / "AGENTS.md").write_text(excerpt(chance, 8000))
    (folder := project / ".sessiontui/handoffs").mkdir(parents=True)
    for number in range(sizes["summaries"]):
        body = f"# Task {number}\n\n{excerpt(chance, 2500)}"
        (folder / f"2027-01-01-{number}.md").write_text(f'+++\nformat = 1\ntask = "{number}"\n+++\n{body}')
    for folder, _, _ in os.walk(project):  # as in a project that was not made this second
        os.utime(folder, (time.time() - 60,) * 2)


@contextmanager
def world():
    with FakeApi() as api, scratch(api.url) as project:
        api.default = summarising()
        configure('auto_compact = "off"\nbudget = 600000\nturn_limit_usd = 1000')
        yield api, project


async def timed(work):
    start = cpu()
    await work
    return cpu() - start


async def in_session(project, sizes, chance):
    items = (f"- Shelf {number} holds {excerpt(chance, 60).split()[0]}\n" for number in range(sizes["memory items"]))
    preferences_path().write_text("".join(items))
    session = Session(project, Agreeable(), Launch())
    for _ in range(sizes["earlier sessions"]):
        add_rounds(session.conversation, 10, chance)
        session.start_fresh()
    add_rounds(session.conversation, sizes["tool rounds"], chance)
    await dispatch(session, "warm up")
    window, times = session.conversation.window, {}
    names = {"session": session.conversation.info.id, "turn": window.turn}
    names["result"] = next(item.id for item in window.items if item.call)
    for name, work in (
        ("Before each request: notes", lambda: update_notes(session.conversation)),
        ("After each command: new secrets", session.services.learn_secrets),
    ):
        start = cpu()
        work()
        times[name] = cpu() - start
    times["A message"] = await timed(dispatch(session, "hello"))
    for line in LINES:
        times[f"`{line.replace('{', '').replace('}', '')}`"] = await timed(dispatch(session, line.format(**names)))
    await session.close()
    return times, names


def times_at(factor):
    sizes, chance = {name: size * factor for name, size in USUAL.items()}, random.Random(0)
    with world() as (_, project):
        add_files(project, sizes, chance)
        times, names = asyncio.run(in_session(project, sizes, chance))
        for line in CLI_LINES:
            run = run_capped(project, *line.format(**names).split())
            assert run.status == 0, run.remarks
            times[f"`sessiontui {line.replace('{session}', 'ID')}`"] = run.seconds
    return times


def table():
    usual, large = times_at(1), times_at(10)
    print(f"Usual: {', '.join(f'{size:,} {name}' for name, size in USUAL.items())}.\n")
    print("| CPU, ms | Usual | Ten times |\n|---|---|---|")
    for name in usual:
        print(f"| {name} | {usual[name] * 1000:,.0f} | {large[name] * 1000:,.0f} |")
    timed_names = {line.split()[0][1:] for line in LINES}
    print(f"\nNot timed: {', '.join(f'/{name}' for name in COMMANDS if name not in timed_names)}.\n")


async def recall():
    with world() as (_, project):
        session, size = Session(project, Agreeable(), Launch()), 0
        for text in texts():
            session.conversation.keep_output(text)
            if (size := size + len(text.encode())) >= 100_000_000:
                break
        await dispatch(session, "/recall warming up")
        times = {query: await timed(dispatch(session, f"/recall {query}")) * 1000 for query in QUERIES}
        await session.close()
    worst = max(times, key=times.get)
    name = f"Recall over {size / 1e6:.0f} MB, {len(times)} queries"
    print(f"| {name} | median {median(times.values()):.0f}, worst {times[worst]:.0f} ({worst}) | 50 |")


def tool_rounds():
    """In a process apart from the fake server's, whose records would slow the garbage collector."""
    calls = (tool_use("read", path="a.py", limit=20), tool_use("bash", command="true"))
    with world() as (api, project):
        add_files(project, USUAL, random.Random(0))
        for rounds, length in ((850, 1500), (2500, 400)):
            api.script("Warm.", *(answer for call in calls for answer in (*[Reply(call)] * _ROUNDS, "Done.")))
            start_child(project, time_rounds, rounds, length, [call["name"] for call in calls]).join()


def time_rounds(rounds, length, tools):
    async def run():
        session = Session(Path.cwd(), Agreeable(), Launch(allow=["bash"]))
        add_rounds(session.conversation, rounds, random.Random(0), length)
        await dispatch(session, "warm up")
        for tool in tools:
            start = time.process_time()
            await dispatch(session, "go")
            spent, size = (time.process_time() - start) / (_ROUNDS + 1), session.conversation.window.total
            name = f"A {tool} round, with {size // 1000}k tokens in {rounds * 4:,} messages"
            print(f"| {name} | {spent * 1000:.0f} | 30 |", flush=True)
        await session.close()

    asyncio.run(run())


def main(part=""):
    if part in ("", "table"):
        table()
    print("| | CPU, ms | Target |\n|---|---|---|", flush=True)
    if part in ("", "recall"):
        asyncio.run(recall())
    if part in ("", "round"):
        tool_rounds()


if __name__ == "__main__":
    main(*sys.argv[1:])
