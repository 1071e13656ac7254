"""The fake API, playing the model's part in a recorded day and keeping the bill."""

import threading
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from tests.fake_api import FakeApi, Reply, Request, tool_use
from tests.fake_api.binding import Context
from tests.fake_api.prompt import as_blocks, flatten, nested
from tests.fake_api.server import Exchange

from .clients import Client
from .day import Scene
from .filler import prose
from .tally import Tally

SUMMARY_TOKENS = 2500
_START = datetime(2027, 3, 1, 9).timestamp()
_CHUNK = 4000  # characters per streamed delta


class BillingApi(FakeApi):
    def __init__(self, client: Client, scenes: list[Scene], clock_file: Path) -> None:
        super().__init__(clock=lambda: self._now)
        self.tally = Tally()
        self.played = 0  # scenes
        self.in_turn = False
        self.default = self._answer
        self._client, self._scenes, self._clock_file = client, scenes, clock_file
        self._now, self._kind = _START, ""
        self._awaited: list[str] = []  # tool output that the next step should carry
        self._one_at_a_time = threading.Lock()

    def begin_turn(self) -> None:
        self.in_turn = True
        self._advance()

    def _advance(self) -> None:
        """To the time of the next scene, before the client decides what to send in it."""
        self._now = _START + self._scenes[self.played].at
        draft = self._clock_file.with_suffix(".new")
        draft.write_text(str(self._now))
        draft.replace(self._clock_file)

    def _messages(self, http: Exchange) -> None:
        with self._one_at_a_time:
            self._kind = "side"
            super()._messages(http)
            self.requests.clear()  # a day's bodies would fill the memory

    def _validate(self, http: Exchange, body: dict, counting: bool) -> Context:
        if not self._client.is_peer:
            return super()._validate(http, body, counting)
        # Peers use betas that the strict checks do not know.
        model = self._model(body["model"])
        return self._signer.read(flatten(body, model), model, "keep")

    def _message(self, request: Request, reply: Reply, context: Context) -> dict:
        message = super()._message(request, reply, context)
        self.tally.add(self._kind, context.model.id, message["usage"])
        return message

    def _answer(self, body: dict) -> Reply:
        instructions = [block.get("text", "") for block in (*as_blocks(body.get("system")), *_since_last_reply(body))]
        if any(self._client.summary_phrase in text for text in instructions):
            self._kind = "summary"
            summary = prose(SUMMARY_TOKENS, f"summary {self.tally.requests['summary']}")
            return Reply(self._client.summary_form.format(summary), chunk=_CHUNK, output_tokens=SUMMARY_TOKENS)
        if self.in_turn and any(tool.get("name") == self._client.shell_tool for tool in body.get("tools", ())):
            self._kind = "step"
            self._check_delivery(body)
            return self._play()
        return Reply("OK.")

    def _play(self) -> Reply:
        scene = self._scenes[self.played]
        self.played += 1
        self.in_turn = bool(scene.files)
        if self.in_turn:
            self._advance()
        self._awaited = list(scene.files.values())
        self.tally.printed += sum(map(len, self._awaited))
        calls = [tool_use(self._client.shell_tool, command=f"cat {name}") for name in scene.files]
        return Reply(scene.said, *calls, chunk=_CHUNK, output_tokens=scene.output)

    def _check_delivery(self, body: dict) -> None:
        """Counts the lines of tool output that came back unchanged."""
        blocks = [block for message in body["messages"] for block in as_blocks(message["content"])]
        results = [block for block in reversed(blocks) if block["type"] == "tool_result"][: len(self._awaited)]
        sent = "\n".join(inner.get("text", "") for block in results for _, inner in nested("", block))
        lines = [line for text in self._awaited for line in text.splitlines(keepends=True)]
        self.tally.delivered += sum(len(line) for line in lines if line in sent)


def _since_last_reply(body: dict) -> list[dict]:
    messages = takewhile(lambda message: message["role"] != "assistant", reversed(body["messages"]))
    return [block for message in messages for block in as_blocks(message["content"])]
