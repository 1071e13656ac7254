"""The object that tests hold: it routes requests, keeps the script and records what was sent."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from email.message import Message
from typing import Self
from urllib.parse import parse_qsl, unquote, urlsplit

from .binding import Context, Signer
from .cache import PromptCache, find_marks
from .delivery import Gate, send_streamed, send_whole
from .errors import Refusal, error_body
from .messages import compose, new_id
from .models import ALIASES, Model, catalogue
from .prompt import flatten, prompt_tokens
from .schema import BINDING_BETA, check_shape, parse
from .script import Answer, Failure, RawStream, Reply
from .server import Exchange, Server
from .validation import check_request

DEFAULT_MODEL = "claude-sonnet-5-6"


@dataclass
class Request:
    """One call of /v1/messages."""

    body: dict
    headers: Message  # Case-insensitive.
    at: float
    status: int = 0
    usage: dict | None = None  # Only a Reply has usage.
    prompt_tokens: int = 0  # Stays 0 if it was refused for anything but its length.


class FakeApi:
    """Serves inside a `with` block. Leaving it re-raises what a scripted callable raised, if anything."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.default: Answer = "OK."
        self.models = catalogue()
        self.models_api = True
        self.count_api = True
        self.cache_mode = "normal"  # "5m-only" silently shortens 1h marks; "off" ignores all marks.
        self.max_request_bytes = 128 * 1024 * 1024
        self.requests: list[Request] = []
        self.refusals: list[str] = []
        self.counted: list[dict] = []
        self._queue: deque[Answer] = deque()
        self._signer = Signer()
        self._cache = PromptCache()
        self._gate = Gate()
        self._lock = threading.Lock()
        self.holding = self._gate.holding

    def __enter__(self) -> Self:
        self._server = Server(self._route)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._server.stop()
        self._gate.release(for_good=True)
        if self._server.crashes:
            raise self._server.crashes[0]

    @property
    def last(self) -> dict:
        return self.requests[-1].body

    def script(self, *answers: Answer) -> None:
        """Queue answers for valid requests. A keep-alive (max_tokens=0) takes one only if it is a Failure."""
        self._queue.extend(answers)

    def release(self) -> None:
        """Let the replies that are being held go on, and clear `holding`."""
        self._gate.release()

    def rotate_signatures(self) -> None:
        self._signer.rotate()

    def add_model(self, id: str, window: int | None = None, like: str = DEFAULT_MODEL, **fields) -> Model:
        base = self.models[like]
        self.models[id] = replace(base, id=id, window=window or base.window, **fields)
        return self.models[id]

    def count(self, body: dict) -> int:
        """The prompt size of a request body, which need not be valid."""
        model = self._model(body.get("model", DEFAULT_MODEL))
        return prompt_tokens(self._signer.read(flatten(body, model), model, "keep").items)

    def _model(self, name: str) -> Model:
        model = self.models.get(name) or self.models.get(ALIASES.get(name, name))
        if model is None:
            raise Refusal(f"model: {name}", 404)
        return model

    def _route(self, http: Exchange) -> None:
        url = urlsplit(http.path)
        try:
            match http.command, url.path.split("/")[1:]:
                case "POST", ["v1", "messages"]:
                    self._messages(http)
                case "POST", ["v1", "messages", "count_tokens"]:
                    self._count_tokens(http)
                case "GET", ["v1", "models"] if self.models_api:
                    _authenticate(http)
                    http.send_json(self._model_page(dict(parse_qsl(url.query))))
                case "GET", ["v1", "models", name] if self.models_api:
                    _authenticate(http)
                    http.send_json(self._model(unquote(name)).info())
                case _:
                    http.fail(404, "Not found")
        except Refusal as refusal:
            if http.command == "POST" and refusal.status != 401:
                self.refusals.append(refusal.message)
            http.fail(refusal.status, refusal.message)

    def _model_page(self, query: dict[str, str]) -> dict:
        ids = list(self.models)
        rest = ids[ids.index(query["after_id"]) + 1 :] if query.get("after_id") in ids else ids
        page = rest[: int(query.get("limit", 20))]
        return {
            "data": [self.models[name].info() for name in page],
            "has_more": len(page) < len(rest),
            "first_id": page[0] if page else None,
            "last_id": page[-1] if page else None,
        }

    def _parse(self, http: Exchange) -> dict:
        if len(http.raw) > self.max_request_bytes:
            raise Refusal("Request exceeds the maximum allowed number of bytes.", 413)
        return parse(http.raw)

    def _validate(self, http: Exchange, body: dict, counting: bool) -> Context:
        _authenticate(http)
        check_shape(body, _betas(http), counting)
        model = self._model(body["model"])
        items = flatten(body, model)
        check_request(body, items, model, counting)
        find_marks(body, items)
        binding = body.get("thinking", {}).get("block_binding") or {}
        drops = binding.get("prefix_mismatch_behavior") == "drop_block"
        return self._signer.read(items, model, "drop_block" if drops else "error")

    def _count_tokens(self, http: Exchange) -> None:
        body = self._parse(http)
        self.counted.append(body)
        if self.count_api:
            http.send_json({"input_tokens": prompt_tokens(self._validate(http, body, counting=True).items)})
        else:
            http.fail(404, "Not found")

    def _messages(self, http: Exchange) -> None:
        request = Request({}, http.headers, self.clock())
        try:
            request.body = self._parse(http)
            context = self._validate(http, request.body, counting=False)
            size = request.prompt_tokens = prompt_tokens(context.items)
            if size > context.model.window:
                raise Refusal(f"prompt is too long: {size} tokens > {context.model.window} maximum")
        except Refusal as refusal:
            request.status = refusal.status
            raise
        finally:
            self.requests.append(request)
        answer = self._next_answer(request.body)
        request.status = answer.status if isinstance(answer, Failure) else 200
        if isinstance(answer, Failure):
            headers = {} if answer.retry_after is None else {"retry-after": str(answer.retry_after)}
            http.send_json(error_body(answer.status, answer.message, answer.type), answer.status, headers)
        elif isinstance(answer, RawStream):
            self._signer.adopt(answer.body)
            http.start_stream()
            http.send_chunk(answer.body)
            http.end_stream()
        else:
            message = self._message(request, answer, context)
            if BINDING_BETA in _betas(http):
                message["input_transformations"] = context.dropped
            send = send_streamed if request.body.get("stream") else send_whole
            send(http, message, answer, self._gate)

    def _next_answer(self, body: dict) -> Reply | Failure | RawStream:
        with self._lock:
            answer = self._queue[0] if self._queue else self.default
            if body["max_tokens"] == 0 and not isinstance(answer, Failure):
                return Reply(stop_reason="max_tokens")
            if self._queue:
                self._queue.popleft()
        while callable(answer):
            answer = answer(body)
        return Reply(answer) if isinstance(answer, str) else answer

    def _message(self, request: Request, reply: Reply, context: Context) -> dict:
        message_id = new_id("msg")
        with self._lock:
            usage, diagnostics = self._cache.serve(
                message_id, request.body, context.items, context.model, request.at, self.cache_mode
            )
            content, output = compose(reply, context, self._signer)
        request.usage = usage | output | {"service_tier": "standard"}
        return {
            "id": message_id,
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": content,
            "stop_reason": reply.stop_reason,
            "stop_sequence": None,
            "stop_details": None,
            "usage": request.usage,
            "diagnostics": diagnostics,
        }


def _authenticate(http: Exchange) -> None:
    scheme, _, token = http.headers.get("authorization", "").partition(" ")
    if not (scheme == "Bearer" and token.strip()) and not http.headers.get("x-api-key"):
        raise Refusal("An API key is required", 401)


def _betas(http: Exchange) -> set[str]:
    return {beta.strip() for beta in ",".join(http.headers.get_all("anthropic-beta", [])).split(",")}
