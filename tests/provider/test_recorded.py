"""Real recorded responses, replayed through the real SDK."""

import json

import anthropic
import pytest

from sessiontui.commands.table import dispatch
from sessiontui.journal.events import Replied
from sessiontui.provider.errors import ApiError, TooLongError, TransientError, classify
from sessiontui.window.request import build_request
from tests.fake_api import RawStream
from tests.support import DATA, needs_data

pytestmark = needs_data


@pytest.mark.parametrize("path", sorted(DATA.glob("streams/*.sse")), ids=lambda path: path.stem)
async def test_a_stream_is_read_as_the_sdk_reads_it_and_can_be_sent_back(session, api, path):
    api.script(*[RawStream(path.read_bytes())] * 2)
    request = {"model": "claude-sonnet-5-6", "max_tokens": 100, "messages": [{"role": "user", "content": "hi"}]}
    async with anthropic.AsyncAnthropic() as client, client.beta.messages.stream(**request) as stream:
        expected = await stream.get_final_message()
    await dispatch(session, "hi")
    entries = session.services.store.entries(session.conversation.info.id)
    reply = next(entry.event for entry in entries if isinstance(entry.event, Replied))
    fields = ("type", "text", "thinking", "signature", "data", "input", "id")
    wanted = [block.to_dict() for block in expected.content if block.type != "text" or block.text.strip()]
    assert [[block.get(f) for f in fields] for block in reply.blocks] == [[b.get(f) for f in fields] for b in wanted]
    assert reply.stop_reason == expected.stop_reason
    assert session.conversation.state.bills[0].usage.output >= expected.usage.output_tokens
    assert reply.prompt_tokens > 0
    if path.stem != "server-compaction":  # its block needs a beta that the app never asks for
        await dispatch(session, "again")
        sent_back = build_request(session.conversation.window, None)["messages"][1]["content"]
        assert sent_back[: len(reply.blocks)] == reply.blocks


def test_recorded_errors_are_sorted_by_remedy():
    records = [json.loads(line) for line in (DATA / "api-errors.jsonl").read_text().splitlines()]
    errors = [classify(record["status"], record["body"]) for record in records]
    assert list(map(type, errors)) == [ApiError, ApiError, ApiError, TooLongError, TransientError, ApiError]
    assert (errors[3].tokens, errors[3].limit) == (3333404, 200000)
