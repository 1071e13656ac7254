"""Race the installed sessiontui against Claude Code and pi in a pty, and print the figures and their ratios."""

import argparse
import os
import sys
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

from benchmarks.bill import peers
from benchmarks.bill.clients import MODEL, ClaudeCode, Client, Pi, Sessiontui, Stage
from benchmarks.harness import scratch
from benchmarks.speed import LIBRARY, fill
from benchmarks.terminal import Terminal
from tests.fake_api import FakeApi, Reply
from tests.fake_api.prompt import flatten
from tests.support import configure

PARAGRAPH = "The **cache** keeps a `prefix`, so that each request pays only for what is new since the last one. " * 3
PART = f"## Part\n\n{PARAGRAPH}\n\n- one item\n- another item\n\n```python\n{{}}\n```\n\n"
REPLY = "".join(PART.format(LIBRARY[at : at + 600]) for at in range(50_000, 65_000, 600))[:24_000]
ROWS = {
    "start": ("First key echoed", "{:.2f} s"),
    "cpu": ("CPU for a 24 KB reply in 2,000 chunks", "{:.2f} s"),
    "paints": ("Paints a second meanwhile", "{:.0f}"),
    "memory": ("Memory after it", "{:.0f} MB"),
    "echo": ("Key echo while streaming, median", "{:.1f} ms"),
    "slow echo": ("Key echo while streaming, p95", "{:.1f} ms"),
    "idle": ("Idle CPU", "{:.2f}%"),
    "inspector": ("Open the inspector", "{:.2f} s"),
}
_STARTS = 3
_KEYS = 80
_PAINT_GAP = 0.008  # seconds; output closer together than this is one paint


class Floor(Client):
    name = "floor"
    is_peer = False

    def interactive(self, stage):
        return [sys.executable, "-P", str(Path(__file__).with_name("floor.py")), MODEL]


@dataclass(frozen=True)
class Runner:
    client: Client
    messages: int = 0  # in the session that it continues

    @property
    def label(self):
        return self.client.name + f", {self.messages:,} messages" * bool(self.messages)


RUNNERS = (Runner(Sessiontui()), Runner(Sessiontui(), 10_000), Runner(ClaudeCode()), Runner(Pi()), Runner(Floor()))


class RaceApi(FakeApi):
    """Streams the reply. Side requests, as for a session's title, get a word."""

    def __init__(self, client):
        super().__init__()
        self.default, self.last_word, self._client = self._answer, "", client

    def _validate(self, http, body, counting):
        model = self._model(body["model"])  # peers use betas that the strict checks do not know
        return self._signer.read(flatten(body, model), model, "keep")

    def _answer(self, body):
        if self._client.is_peer and not body.get("tools"):
            return "OK."
        return Reply(f"ЮЮ\n\n{REPLY}\n```\n\n{self.last_word}", chunk=12, delay=0.005)


@contextmanager
def set_up(runner, programs):
    """Yields the server, and a function that starts the program in a scratch home."""
    with RaceApi(runner.client) as api, scratch(api.url) as project:
        stage = Stage(Path.home(), project, project / "clock", api.url, os.environ["ANTHROPIC_API_KEY"], programs)
        environment, command = runner.client.prepare(stage), runner.client.interactive(stage)
        if runner.messages:
            configure('auto_compact = "off"')
            fill(project, runner.messages, output_length=400)
            command.append("-c")
        yield api, lambda: Terminal(project, command=command, environment=environment)


def run(runner, programs):
    with set_up(runner, programs) as (api, start):
        starts = []
        for _ in range(1 + _STARTS):  # the first one fills the program's caches
            with start() as terminal:
                starts.append(terminal.first_echo("ж"))
                terminal.rest(0 if starts[1:] else 3)
        yield "start", median(starts[1:])
        with start() as terminal:
            terminal.first_echo("ж")
            terminal.rest(5)
            yield from stream(api, terminal)
            yield from type_while_streaming(api, terminal)
            terminal.rest(5)
            before = terminal.cpu
            terminal.rest(10)
            yield "idle", (terminal.cpu - before) * 10
            if isinstance(runner.client, Sessiontui):
                yield "inspector", terminal.wait_for("by size", "\x0f")


def send(api, terminal, last_word):
    """Returns once the reply has begun to show."""
    api.last_word = last_word
    terminal.press("go")
    terminal.rest(0.3)
    terminal.wait_for("ЮЮ", "\r")


def stream(api, terminal):
    before = terminal.cpu
    send(api, terminal, "ЭЭ")
    terminal.output_times.clear()
    seconds = terminal.wait_for("ЭЭ")
    paints = sum(later - earlier > _PAINT_GAP for earlier, later in pairwise(terminal.output_times))
    terminal.rest(0.5)  # for storing and redrawing the finished reply
    yield "cpu", terminal.cpu - before
    yield "paints", paints / seconds
    yield "memory", terminal.megabytes


def type_while_streaming(api, terminal):
    send(api, terminal, "ЯЯ")
    echoes = []
    for number in range(_KEYS):
        terminal.rest(0.04 + 0.06 * (number * 0.618 % 1))  # never in step with the frames
        echoes.append(terminal.wait_for(key := chr(0x100 + number), key) * 1000)
    terminal.wait_for("ЯЯ")
    yield "echo", median(echoes)
    yield "slow echo", quantiles(echoes, n=20)[-1]


def report(figures):
    """A table of the medians, and one of our figures over each peer's."""
    medians = {runner: {row: median(runs) for row, runs in rows.items()} for runner, rows in figures.items()}
    ours = [runner for runner in medians if isinstance(runner.client, Sessiontui)]
    values = {runner.label: {row: ROWS[row][1].format(x) for row, x in its.items()} for runner, its in medians.items()}
    ratios = {
        f"{own.label} / {peer.label}": {row: f"{medians[own][row] / x:.2f}" for row, x in theirs.items() if x >= 0.01}
        for own in ours
        for peer, theirs in medians.items()
        if peer.client.is_peer
    }
    return "\n\n".join(map(_table, filter(None, (values, ratios))))


def _table(columns):
    rows = [[title, *(cells.get(row, "") for cells in columns.values())] for row, (title, _) in ROWS.items()]
    lines = [["", *columns], ["---"] * (1 + len(columns)), *(row for row in rows if any(row[1:]))]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.race", description=__doc__)
    add = parser.add_argument
    add("--rounds", type=int, default=3, choices=range(1, 100), metavar="N", help="of a minute a runner (default: 3)")
    add("--only", nargs="+", choices=sorted({runner.client.name for runner in RUNNERS}), help="run only these")
    add("--cache", type=Path, default=peers.DEFAULT_CACHE, metavar="DIR", help="where npm installs the peers")
    arguments = parser.parse_args()
    runners = [runner for runner in RUNNERS if not arguments.only or runner.client.name in arguments.only]
    if any(runner.client.is_peer for runner in runners):
        peers.install(arguments.cache)
        peers.isolate()
    figures = {runner: defaultdict(list) for runner in runners}
    for number in range(1, arguments.rounds + 1):
        for runner in runners:  # in turns, so that a change in the machine's load falls on all
            measured = dict(run(runner, peers.programs(arguments.cache)))
            for row, value in measured.items():
                figures[runner][row].append(value)
            shown = ", ".join(f"{row} {ROWS[row][1].format(value)}" for row, value in measured.items())
            print(f"Round {number}, {runner.label}: {shown}", file=sys.stderr)
    print(report(figures))


if __name__ == "__main__":
    main()
