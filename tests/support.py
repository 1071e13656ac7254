"""A clock, a user and helpers that the tests and benchmarks share."""

import asyncio
import json
import os
from datetime import datetime
from pathlib import Path

import pytest

from sessiontui.agent.frontend import Notice
from sessiontui.agent.services import Clock
from sessiontui.commands.table import dispatch
from sessiontui.config import config_path
from tests.fake_api import Reply, thinking, tool_use

SHARED = Path(__file__).parents[2] / "shared"
DATA = SHARED / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the recorded data is not beside this checkout")
SUMMARY = "## Goal\nGo on."


class FakeClock(Clock):
    def __init__(self):
        self.time = datetime(2027, 3, 1, 9).timestamp()  # a Monday
        self.slept = []

    def now(self):
        return self.time

    async def sleep(self, seconds):
        self.slept.append(seconds)
        self.time += seconds
        await asyncio.sleep(0)


class User:
    """A front end that gives the queued `answers`, and otherwise accepts drafts and answers as if absent."""

    def __init__(self):
        self.updates, self.questions, self.drafts, self.reviews, self.answers = [], [], [], [], []
        self.on_update = lambda update: None

    def emit(self, update):
        self.updates.append(update)
        self.on_update(update)

    async def ask(self, question):
        self.questions.append(question)
        return self._next(question, question.unattended)

    async def edit(self, draft):
        self.drafts.append(draft)
        return self._next(draft, (next(iter(draft.actions)), draft.text))

    async def review(self, review):
        self.reviews.append(review)
        return self._next(review, review.plan.edit(review.summary))

    def _next(self, asked, default):
        answer = self.answers.pop(0) if self.answers else default
        return answer(asked) if callable(answer) else answer

    def seen(self, kind):
        return [update for update in self.updates if isinstance(update, kind)]

    @property
    def notices(self):
        return "\n".join(notice.text for notice in self.seen(Notice))


def scratch_environment(home, url):
    """Nothing of the real user's: no key, no config, no proxy."""
    kept = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
    return kept | {
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "ANTHROPIC_API_KEY": "dummy-key-for-tests",
        "ANTHROPIC_BASE_URL": url,
    }


def configure(text):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(text)


def blocks(body, kind=None):
    found = [block for message in body["messages"] for block in message["content"] if isinstance(block, dict)]
    return [block for block in found if kind in (None, block["type"])]


def sent_text(body):
    """All text of a request, unescaped."""
    return "\n".join(_strings(body["messages"]))


def last_text(body):
    return list(_strings(body["messages"][-1]["content"]))[-1]


def unmarked(value):
    """A request without its cache marks, which move."""
    return json.loads(json.dumps(value), object_hook=lambda d: {k: v for k, v in d.items() if k != "cache_control"})


def extends(later, earlier):
    """Whether a request begins with all of an earlier one."""
    same_prefix = all(unmarked(later.get(name)) == unmarked(earlier.get(name)) for name in ("system", "tools"))
    return same_prefix and unmarked(blocks(later)[: len(blocks(earlier))]) == unmarked(blocks(earlier))


def reads_all_of(later, earlier):
    """Whether a request read all that an earlier one left in the cache."""
    cached = earlier.prompt_tokens - earlier.usage["input_tokens"]
    return later.usage["cache_read_input_tokens"] == cached > 0


def is_summary_request(body):
    return "Pause the work" in last_text(body)


def summarising(otherwise="OK."):
    """A default answer that also serves summaries."""
    return lambda body: SUMMARY if is_summary_request(body) else otherwise


def prose(words, tag="filler"):
    return "\n".join(f"The {tag} line {number} has little to say here." for number in range(words // 9))


async def call_tool(session, api, name, **arguments):
    """One turn in which the model calls a tool. Returns the result block that it is sent."""
    api.script(Reply(thinking("Hm.", tokens=50), tool_use(name, **arguments)), "Done.")
    await dispatch(session, "go")
    return blocks(api.last, "tool_result")[-1]


async def read_files(session, api, count, words=2000, tag="file"):
    """Fill the window with tool output, a turn a file."""
    for number in range(count):
        (session.services.project.root / f"{tag}{number}.txt").write_text(prose(words, f"{tag}{number}"))
        calls = iter([Reply(thinking("Hm.", tokens=80), tool_use("read", path=f"{tag}{number}.txt"))])
        before, api.default = (
            api.default,
            lambda body, c=calls: SUMMARY if is_summary_request(body) else next(c, "Read."),
        )
        await dispatch(session, f"read {tag}{number}")
        api.default = before


async def chat(session, api, count, words=600, tag="talk"):
    """Fill the window with dialogue, which eliding cannot shrink."""
    before = api.default
    for number in range(count):
        api.default = summarising(Reply(thinking("Hm.", tokens=40), prose(words, f"{tag}{number}")))
        await dispatch(session, f"question {tag}{number}")
    api.default = before


async def until(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.005)


def _strings(value):
    if isinstance(value, dict):
        value = [part for name, part in value.items() if name in ("text", "content", "input", "command", "path")]
    if isinstance(value, list):
        for part in value:
            yield from _strings(part)
    elif isinstance(value, str):
        yield value
