"""A loopback server that answers from a table of routes and records what it is sent."""

import json
import socket
from dataclasses import dataclass
from email.message import Message

from sessiontui.provider.reply import Reply
from tests.fake_api.server import Server

GREETING = {"model": "claude-sonnet-5-6", "max_tokens": 50, "messages": [{"role": "user", "content": "Hi"}]}


@dataclass
class Call:
    path: str
    headers: Message
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class Answer:
    body: object
    status: int = 200
    kind: str = "application/json"


class Stub:
    """A route's value is JSON, an `Answer`, or a function from the `Call` to either."""

    def __init__(self):
        self.routes, self.calls = {}, []
        self.otherwise = Answer(b"404 page not found", 404, "text/plain")
        self._server = Server(self._route)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"

    def stop(self):
        self._server.stop()
        assert not self._server.crashes

    def sent_to(self, path):
        return [call for call in self.calls if call.path.endswith(path)]

    def _route(self, http):
        self.calls.append(call := Call(http.path, http.headers, http.raw))
        answer = self.routes.get(http.path, self.routes.get(http.path.partition("?")[0], self.otherwise))
        answer = answer(call) if callable(answer) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        http.send_response(answer.status)
        http.send_header("content-type", answer.kind)
        http.send_header("content-length", str(len(data)))
        http.end_headers()
        http.wfile.write(data)


def reply_events(text="Hello.", input_tokens=1000):
    usage = {"input_tokens": input_tokens, "output_tokens": 100 * bool(text)}
    content = [
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
    ]
    return [
        {"type": "message_start", "message": {"id": "msg_1", "content": [], "usage": usage}},
        *(content if text else []),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def sse(events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Answer(text.encode(), kind="text/event-stream")


async def ask(provider, **fields):
    reply = Reply()
    async for event in provider.events(GREETING | fields):
        reply.feed(event)
    return reply


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
