"""Whatever the user does, the strict server accepts the next request and the pins are in it."""

import asyncio
import random
from contextlib import suppress

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.window.request import build_request
from sessiontui.window.window import Window
from tests.fake_api import Failure, Reply, redacted_thinking, thinking, tool_use
from tests.support import SUMMARY, configure, is_summary_request, prose, sent_text

MODELS = ("claude-sonnet-5-6", "claude-opus-5-6", "claude-haiku-4-5")


def model_like(chance):
    def answer(body):
        if is_summary_request(body):
            return SUMMARY
        thought = chance.choice([thinking("Hm.", tokens=100), thinking("", tokens=30), redacted_thinking()])
        calls = [tool_use("read", path="big.txt") for _ in range(chance.choice((1, 1, 3)))]
        return chance.choices(
            [Reply(thought, prose(300)), Reply(thought, "Looking.", *calls), Reply(thought), Failure(400, "No.")],
            weights=(5, 5, 1, 1),
        )[0]

    return answer


def next_line(chance, window, step):
    item, other = (chance.choice(window.items).id if window.items else "0" for _ in range(2))
    elided = [item.id for item in window.items if item.original] or ["0"]
    message = chance.randint(max(1, window.turn - 2), max(1, window.turn))
    return chance.choice(
        [
            *[f"message {step}"] * 8,
            *(f"/pin Rule number {step}.", "/unpin 1", "/compact", "/compact --facts", "/undo", "/undo", "/retry"),
            *(f"/elide {item}", f"/restore {chance.choice(elided)}", f"/compact --from {item} --to {other}"),
            *(f"/rewind {message}", f"/fork {message}", f"/model {chance.choice(MODELS)}", "resume"),
        ]
    )


@pytest.mark.parametrize("seed", range(12))
async def test_any_sequence_gives_a_valid_request(start, api, project, user, seed):
    chance = random.Random(seed)
    configure("budget = 7000")
    (project / "big.txt").write_text(prose(400))
    api.default = model_like(chance)
    user.ask = lambda question: asyncio.sleep(0, question.with_yes or question.unattended)
    session = await start()
    for step in range(70):
        line, sent = next_line(chance, session.conversation.window, step), len(api.requests)
        with suppress(UserError):
            session = await start(latest=True) if line == "resume" else session
            await dispatch(session, line)
        assert api.refusals == [], (step, line)
        for request in api.requests[sent:]:
            assert all(pin.text in sent_text(request.body) for pin in session.conversation.pins), (step, line)
    live = session.conversation
    stored = Window(session.services.store.entries(live.info.id))
    assert (build_request(stored, "1h"), stored.total) == (build_request(live.window, "1h"), live.window.total)
