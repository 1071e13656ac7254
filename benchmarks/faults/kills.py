"""SIGKILL for the command line's process at seeded moments, each followed by a resume and an audit."""

import itertools
import json
import random
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

import msgspec

from benchmarks.faults.children import start_child
from benchmarks.harness import scratch
from sessiontui import cli
from sessiontui.config import data_dir
from sessiontui.journal.store import Store
from tests.fake_api import FakeApi, Reply, thinking, tool_use
from tests.support import SUMMARY, is_summary_request, last_text, prose, sent_text

# What is typed. After the phase's first sign, a kill waits for up to so many events, or else for up to so many seconds.
PHASES = {
    "start-up": ("work", 1, 0.08),
    "streaming": ("work", 2, 0.04),
    "tools": ("work", 5, 0.03),
    "compaction": ("/compact", 2, 0.03),
    "handoff": ("/handoff", 4, 0.06),
}
_AFTER_AN_EVENT = 0.004
_KILLS_A_HOME = 10
_PIN = "Keep the ledger in order"


@dataclass
class Tally:
    kills: Counter = field(default_factory=Counter)  # by phase
    last_events: Counter = field(default_factory=Counter)  # the kind journalled last before each kill
    events: int = 0
    calls: int = 0
    faults: list = field(default_factory=list)


def witnessed_cli(*arguments):
    """The real command line, noting each event outside the journal once the journal has taken it."""
    append = Store.append

    def append_and_note(store, session, entries, **options):
        append(store, session, entries, **options)
        with open("../witness", "ab", buffering=0) as file:
            file.write(b"".join(msgspec.json.encode((session.id, e.seq, e.event)) + b"\n" for e in entries))

    Store.append = append_and_note
    with open("../output", "w", encoding="utf-8") as sys.stdout:
        sys.stderr = sys.stdout
        status = cli.main(["-c", "--allow", "bash", "--yes", "-p", *arguments])
    sys.exit(status)


class Home:
    """One user's journal and project, from their first start on."""

    def __init__(self, api, project, tally):
        self.api, self.project, self.tally = api, project, tally
        self.ledger, self.witness = project / "ledger", project.parent / "witness"
        self.numbers, self.is_pinned = itertools.count(), False
        self.ledger.touch()
        self.witness.touch()
        api.default = self.answer

    def answer(self, body):
        if is_summary_request(body):
            return Reply(f"# Task\n{SUMMARY}", chunk=4, delay=0.001)
        if last_text(body) != "work":
            return Reply(thinking("Hm.", tokens=40), prose(200), chunk=2000)
        calls = [tool_use("bash", command=f"echo {next(self.numbers)} >> ledger; sleep 0.005") for _ in range(3)]
        return Reply(thinking("Let me see.", tokens=40), prose(100), *calls, chunk=60, delay=0.001)

    def kill(self, phase, chance):
        """False if the process had ended first."""
        text, most_events, longest = PHASES[phase]
        ran, requests = self.ledger.stat().st_size, len(self.api.requests)
        child = start_child(self.project, witnessed_cli, text)

        def wait_for(condition):
            while child.is_alive() and not condition():
                time.sleep(0.001)

        if phase == "tools":
            wait_for(lambda: self.ledger.stat().st_size > ran)
        elif phase != "start-up":
            wait_for(lambda: len(self.api.requests) > requests)
        events = chance.randint(1, most_events) if chance.random() < 0.5 else 0
        wanted = self.witness.read_bytes().count(b"\n") + events
        wait_for(lambda: self.witness.read_bytes().count(b"\n") >= wanted)
        time.sleep(chance.uniform(0, _AFTER_AN_EVENT if events else longest))
        child.kill()
        child.join()
        return child.exitcode < 0

    def run(self, text):
        child = start_child(self.project, witnessed_cli, text)
        child.join()
        if child.exitcode:
            self.tally.faults.append(f"{text} failed: {(self.project.parent / 'output').read_text('utf-8')}")

    def resume(self):
        text = f"resume {next(self.numbers)}"
        self.run(text)
        sent = [request for request in self.api.requests if last_text(request.body) == text]
        if [request.status for request in sent] != [200]:
            self.tally.faults.append(f"{text} was not accepted at once")
        elif self.is_pinned and _PIN not in sent_text(sent[0].body):
            self.tally.faults.append(f"{text} lacks the pin")
        if not self.is_pinned:
            self.run(f"/pin {_PIN}")
            self.is_pinned = True

    def noted(self):
        lines = self.witness.read_bytes().split(b"\n")[:-1]
        return [json.loads(line) for line in lines]

    def audit(self):
        with closing(sqlite3.connect(data_dir() / "journal.sqlite")) as db:
            (health,) = db.execute("PRAGMA integrity_check").fetchone()
            rows = db.execute("SELECT session, seq, data FROM events")
            stored = {(session, seq): json.loads(data) for session, seq, data in rows}
        noted, runs = self.noted(), Counter(self.ledger.read_text().split())
        started = {event["call_id"] for event in stored.values() if event["event"] == "ToolStarted"}
        blocks = (block for event in stored.values() for block in event.get("blocks", ()))
        recorded = {block["input"]["command"].split()[1] for block in blocks if block.get("id") in started}
        saved = self.project.glob(".sessiontui/handoffs/*.md")
        self.tally.events += len(noted)
        self.tally.calls += len(runs)
        self.tally.faults += [
            *[f"the journal is damaged: {health}"] * (health != "ok"),
            *(f"lost {session}/{seq}" for session, seq, event in noted if stored.get((session, seq)) != event),
            *(f"call {number} ran {times} times" for number, times in runs.items() if times > 1),
            *(f"call {number} ran unrecorded" for number in runs.keys() - recorded),
            *(f"{path.name} is half written" for path in saved if "Prompt to continue" not in path.read_text("utf-8")),
            *(f"refused: {refusal}" for refusal in self.api.refusals),
        ]


def kill_repeatedly(kills, seed):
    chance, tally = random.Random(seed), Tally()
    for first in range(0, kills, _KILLS_A_HOME):
        with FakeApi() as api, scratch(api.url) as project:
            home = Home(api, project, tally)
            for phase in itertools.islice(itertools.cycle(PHASES), min(_KILLS_A_HOME, kills - first)):
                before = len(home.noted())
                while not home.kill(phase, chance):
                    home.resume()
                    before = len(home.noted())
                tally.kills[phase] += 1
                tally.last_events.update([event["event"] for *_, event in home.noted()[before:][-1:]] or ["nothing"])
                home.resume()
            home.audit()
    return tally
