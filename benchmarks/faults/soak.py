"""Thousands of turns in one process, against a server and a user that do everything wrong at random."""

import asyncio
import gc
import json
import random
import resource
import tracemalloc
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.faults.children import start_child
from benchmarks.harness import scratch
from sessiontui.agent.frontend import Activity, Delta
from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.session.session import Launch, Session
from tests.fake_api import Failure, FakeApi, Reply, redacted_thinking, thinking, tool_use
from tests.support import SUMMARY, FakeClock, User, configure, is_summary_request, prose, sent_text

_PIN = "Keep the shop open"
_FAULT_RATE = 0.15
_LEAST_WINDOW = 20_000  # the app believes the limit that a refusal names
_MEASURING = ("faults/soak.py", "tracemalloc.py", "collections/__init__.py")
_FAILURES = {
    "429": Failure(429, retry_after=7),
    "529": Failure(529),
    "stale signature": Failure(400, "messages.1.content.0: Invalid `signature` in `thinking` block."),
    "413": Failure(413),
}
_BREAKS = {"cut stream": "cut_after", "dropped stream": "drop_after", "error in mid-stream": "error_after"}
_BAD_CALLS = (tool_use("teleport"), tool_use("read", file=3), tool_use("edit", path="none", old="a", new="b"))
_GOOD_CALLS = (tool_use("read", path="big.txt"), tool_use("recall", query="filler"), tool_use("bash", command="seq 99"))


@dataclass
class Outcome:
    injected: Counter
    requests: int
    faults: list
    samples: list  # of (turn, bytes allocated by Python, peak resident KB)
    growth: list  # of (line, bytes), over the second half


class Server:
    def __init__(self, api, seed):
        self.api, self.chance = api, random.Random(seed)
        self.injected, self.requests, self.faults = Counter(), 0, []

    def answer(self, body):
        chance = self.chance
        self.api.requests.clear()
        self.api.counted.clear()
        self.requests += 1
        if "system" in body and _PIN not in sent_text(body):
            self.faults.append(f"request {self.requests} lacks the pin")
        fault = chance.choice([*_FAILURES, *_BREAKS, "too long", "bad call"]) if chance.random() < _FAULT_RATE else ""
        self.injected.update(filter(None, [fault]))
        if fault == "too long":
            size = self.api.count(body) + 500
            return Failure(400, f"prompt is too long: {size} tokens > {max(size - 1, _LEAST_WINDOW)} maximum")
        if fault in _FAILURES:
            return _FAILURES[fault]
        thought = chance.choice([thinking("Hm.", tokens=100), thinking("", tokens=30), redacted_thinking()])
        if fault == "bad call":
            blocks = [thought, chance.choice(_BAD_CALLS), _GOOD_CALLS[0]]
        elif is_summary_request(body):
            blocks = [SUMMARY]
        elif chance.random() < 0.25:
            blocks = [thought, "Looking.", *chance.choices(_GOOD_CALLS, k=chance.choice((1, 3)))]
        else:
            blocks = [thought, prose(100, f"topic{self.requests}")]
        return Reply(*blocks, chunk=400, **{_BREAKS[fault]: chance.randint(0, 6)} if fault in _BREAKS else {})


class Impatient(User):
    """Keeps no record, says yes, and presses Esc after `patience` signs of progress."""

    patience, session = -1, None

    def emit(self, update):
        self.patience -= isinstance(update, Delta | Activity)
        if self.patience == 0:
            self.patience = -1
            asyncio.get_running_loop().call_soon(self.session.interrupt)

    async def ask(self, question):
        return question.with_yes or question.unattended

    async def edit(self, draft):
        return next(iter(draft.actions)), draft.text

    async def review(self, review):
        return review.plan.edit(review.summary)


def _command(chance, conversation, number, handoffs):
    unpin = f"/unpin {len(conversation.pins)}" if len(conversation.pins) > 1 else "/pins"
    rewind = f"/rewind {max(1, conversation.window.turn - chance.randint(0, 2))}"
    lines = ["/undo", rewind, f"/pin Rule {number}", unpin, "/compact", "/retry"]
    return "/handoff" if handoffs and chance.random() < 0.08 else chance.choice(lines)


async def _work(turns, seed, handoffs):
    chance, user, done, samples = random.Random(seed), Impatient(), Counter(), []
    user.session = session = Session(Path.cwd(), user, Launch(allow=["bash"]), FakeClock())
    await dispatch(session, f"/pin {_PIN}")
    halfway = Counter()
    for number in range(1, turns + 1):
        command = chance.random() < 0.2 and _command(chance, session.conversation, number, handoffs)
        for line in filter(None, (command, f"What about part {number}?")):
            user.patience = chance.randint(1, 6) if chance.random() < 0.06 else -1
            await asyncio.wait([task := asyncio.create_task(dispatch(session, line))])
            if task.cancelled():
                done["interrupt"] += 1
            elif task.exception() is None:
                done.update([line.split()[0]] * line.startswith("/"))
            elif not isinstance(task.exception(), UserError):
                raise task.exception()
        if tracemalloc.is_tracing() and number % (turns // 8) == 0:
            gc.collect()
            samples.append((number, _allocated().total(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
            halfway = _allocated() if number <= turns // 2 else halfway
    growth = (_allocated() - halfway).most_common(4) if samples else []
    await session.close()
    return done, samples, growth


def _allocated():
    """By line, without the measuring itself."""
    lines = tracemalloc.take_snapshot().statistics("lineno")
    sizes = Counter({"/".join(str(line.traceback).split("/")[-2:]): line.size for line in lines})
    return Counter({line: size for line, size in sizes.items() if not any(own in line for own in _MEASURING)})


def work(traced, *arguments):
    if traced:
        tracemalloc.start()
    Path("../outcome.json").write_text(json.dumps(asyncio.run(_work(*arguments))))


def soak(turns, seed, *, handoffs=True, traced=True):
    with FakeApi() as api, scratch(api.url) as project:
        server = Server(api, seed)
        api.default = server.answer
        configure("budget = 9000")
        (project / "big.txt").write_text(prose(400))
        child = start_child(project, work, traced, turns, seed, handoffs)
        child.join()
        if child.exitcode:
            raise RuntimeError(f"The app crashed in the soak with seed {seed}.")
        done, samples, growth = json.loads((project.parent / "outcome.json").read_text())
    faults = server.faults + [f"refused: {refusal}" for refusal in api.refusals]
    return Outcome(server.injected + Counter(done), server.requests, faults, samples, growth)
