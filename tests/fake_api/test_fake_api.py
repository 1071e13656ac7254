"""The fake, seen through the real SDK."""

import base64
import http.client
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import anthropic
import pytest
from PIL import Image

from tests.fake_api import Failure, FakeApi, RawStream, Reply, redacted_thinking, text, thinking, tool_use

MODEL = "claude-sonnet-5-6"
HAIKU = "claude-haiku-4-5"
LONG = "A sentence that takes up some room in the prompt. " * 80
TOOL = {"name": "read", "input_schema": {"type": "object"}}
MARK = {"type": "ephemeral"}
HOUR = {"type": "ephemeral", "ttl": "1h"}
BUDGET = {"type": "enabled", "budget_tokens": 1024}
BOUND = "bound to a different conversation"


def user(*blocks):
    return {"role": "user", "content": [text(b) if isinstance(b, str) else b for b in blocks]}


def assistant(*blocks):
    return user(*blocks) | {"role": "assistant"}


def call(id="a"):
    return {"type": "tool_use", "id": id, "name": "read", "input": {}}


def result(id="a", content="done"):
    return {"type": "tool_result", "tool_use_id": id, "content": content}


def marked(s, mark=MARK):
    return text(s) | {"cache_control": mark}


def image(width=8, height=8, media_type="image/png", data=None):
    buffer = io.BytesIO()
    Image.new("1", (width, height)).save(buffer, "PNG")
    data = data or base64.b64encode(buffer.getvalue()).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def echo(message):
    return {"role": "assistant", "content": [block.to_dict() for block in message.content]}


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.fixture
def api():
    with FakeApi(clock=Clock()) as fake:
        yield fake


@pytest.fixture
def client(api):
    # Plain HTTP needs no certificates, and loading them would dominate the run time.
    transport = anthropic.DefaultHttpxClient(verify=False, trust_env=False)
    with anthropic.Anthropic(api_key="dummy", base_url=api.url, max_retries=0, http_client=transport) as sdk:
        yield sdk


@pytest.fixture
def send(client):
    def send(*messages, headers=None, **fields):
        body = {"messages": list(messages) or [user("Hi")]} | fields
        return client.messages.create(model=MODEL, max_tokens=2000, messages=[], extra_body=body, extra_headers=headers)

    return send


@pytest.fixture
def stream(client):
    def stream():
        with client.messages.stream(model=MODEL, max_tokens=2000, messages=[user("Hi")]) as events:
            return events.get_final_message()

    return stream


def refused(fragment):
    return pytest.raises(anthropic.APIStatusError, check=lambda error: fragment in error.api_message)


def post(api, data, headers):
    connection = http.client.HTTPConnection(api.url.removeprefix("http://"))
    try:
        connection.request("POST", "/v1/messages", data, headers)
        return connection.getresponse().status
    finally:
        connection.close()


# Scripting and delivery


def test_answers_go_in_order_to_valid_requests_only(api, send):
    api.script("one", lambda body: body["model"])
    with refused("non-empty"):
        send(user(""))
    assert [send().content[0].text for _ in range(3)] == ["one", MODEL, "OK."]
    assert [request.status for request in api.requests] == [400, 200, 200, 200]
    assert api.requests[-1].headers["Authorization"] == "Bearer dummy"
    assert (api.requests[-1].at, api.last["model"]) == (1000, MODEL)


@pytest.mark.filterwarnings("ignore:Pydantic serializer")
@pytest.mark.parametrize("streamed", [True, False])
def test_a_reply_comes_back_at_the_cost_it_was_billed(api, send, stream, streamed):
    novel = {"type": "novel", "payload": [1]}
    blocks = thinking(tokens=700), "Привет", novel, redacted_thinking(), tool_use("read", name="x")
    api.default = Reply(*blocks, chunk=2)
    message = stream() if streamed else send()
    assert (message.stop_reason, message.content[-1].input) == ("tool_use", {"name": "x"})
    assert message.usage.output_tokens_details.thinking_tokens == 740
    answer = user(result(message.content[-1].id))
    again = send(user("Hi"), echo(message), answer)
    assert again.content[-1].id != message.content[-1].id
    growth = again.usage.input_tokens - message.usage.input_tokens
    assert growth == message.usage.output_tokens + api.count({"messages": [answer]})


def test_stream_faults(api, stream):
    api.script(*(Reply("abcdef", chunk=2, **{fault: 3}) for fault in ("cut_after", "drop_after", "error_after")))
    cut = stream()
    assert (cut.content[0].text, cut.stop_reason) == ("ab", None)
    with pytest.raises(anthropic.APIConnectionError):
        stream()
    with pytest.raises(anthropic.APIStatusError) as caught:
        stream()
    assert (caught.value.status_code, caught.value.type) == (200, "overloaded_error")


@pytest.mark.parametrize("streamed", [True, False])
def test_hold_and_release(api, send, stream, streamed):
    api.default = Reply("held", hold_after=2)
    with ThreadPoolExecutor() as pool:
        for _ in range(2):
            future = pool.submit(stream if streamed else send)
            assert api.holding.wait(5)
            assert not future.done()
            api.release()
            assert future.result(5).content[0].text == "held"


def test_shutdown_does_not_wait_for_a_held_reply():
    body = json.dumps({"model": MODEL, "max_tokens": 9, "messages": [user("Hi")]})
    with ThreadPoolExecutor() as pool:
        with FakeApi() as api:
            api.script(Reply("held", hold_after=0))
            future = pool.submit(post, api, body, {"x-api-key": "dummy"})
            assert api.holding.wait(5)
        assert isinstance(future.exception(5), ConnectionError)


def test_an_error_in_a_scripted_callable_fails_the_test():
    body = json.dumps({"model": MODEL, "max_tokens": 9, "messages": [user("Hi")]})
    with pytest.raises(KeyError), FakeApi() as api:
        api.script(lambda body: body["missing"])
        assert post(api, body, {"x-api-key": "dummy"}) == 500


def test_a_scripted_failure_is_not_a_refusal(api, send):
    api.script(Failure(429, "Slow down", retry_after=7))
    with pytest.raises(anthropic.RateLimitError) as caught:
        send()
    assert (caught.value.type, caught.value.response.headers["retry-after"]) == ("rate_limit_error", "7")
    assert (api.refusals, api.requests[0].status, api.requests[0].usage) == ([], 429, None)


def test_a_raw_stream_is_replayed_and_its_thinking_accepted_back(api, send, stream):
    usage = {"input_tokens": 5, "output_tokens": 1}
    block = {"type": "thinking", "thinking": "", "signature": "recorded"}
    events = [
        {"type": "message_start", "message": {"id": "m", "role": "assistant", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
    ]
    api.script(RawStream("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()))
    send(user("Hi"), echo(stream()), user("More"))


# Refusals

UNPAIRED = "`tool_use` ids were found without `tool_result` blocks immediately after"
ASKED = [user("Hi"), assistant(call())]
SYSTEM = {"role": "system", "content": "Be brief"}
BAD_MESSAGES = [
    (UNPAIRED, [*ASKED, user("Well?")]),
    (UNPAIRED, [*ASKED, user("First this", result())]),
    ("unexpected `tool_use_id`", [user(result())]),
    ("single result", [*ASKED, user(result(), result())]),
    ("ids must be unique", [*ASKED, user(result()), assistant(call()), user(result())]),
    ("must be non-empty", [user("")]),
    ("non-whitespace", [{"role": "user", "content": " \n"}]),
    ("must be non-empty", [*ASKED, user(result(content=[text("")]))]),
    ("cannot be empty", [*ASKED, user(result(content="") | {"is_error": True})]),
    ("non-empty content", [user("Hi"), assistant(), user("Hi")]),
    ("at least one message", []),
    ("first message", [assistant("Hi"), user("Hi")]),
    ("prefill", [user("Hi"), assistant("Well")]),
    ("must follow a user turn", [user("Hi"), SYSTEM, user("Hi")]),
    ("text.pinned: Extra inputs", [user(text("Hi") | {"pinned": True})]),
    ("citations: Input should be", [user(text("Hi") | {"citations": None})]),
    ("expected tags", [user(call())]),
    ("Invalid `signature`", [user("Hi"), assistant({"type": "redacted_thinking", "data": "x"}), user("Hi")]),
    ("maximum of 4", [user(*[marked("Hi")] * 5)]),
    ("must not come after", [user(marked("a"), marked("b", HOUR))]),
    ("ttl: Input should be", [user(marked("a", MARK | {"ttl": "2h"}))]),
    ("does not match the provided media type", [user(image(media_type="image/jpeg"))]),
    ("media_type: Input should be", [user(image(media_type="image/bmp"))]),
    ("Could not process image", [*ASKED, user(result(content=[image(data="AAAA")]))]),
    ("8000 pixels", [user(image(8001))]),
    ("2000 pixels", [user(image(2001), *[image()] * 20)]),
    ("too much media", [user(*[image()] * 601)]),
]
BAD_FIELDS = [
    ("`temperature`", {"temperature": 0}),
    ("colour: Extra inputs", {"colour": "red"}),
    ("compaction: Extra inputs", {"compaction": {"type": "summarize"}}),
    ("model: claude-nope", {"model": "claude-nope"}),
    ("should match pattern", {"tools": [TOOL | {"name": "a.b"}]}),
    ("names must be unique", {"tools": [TOOL, TOOL]}),
    ("tool_choice", {"tools": [TOOL], "tool_choice": {"type": "any"}}),
    ("thinking.type.enabled", {"thinking": BUDGET}),
    ("thinking.type.disabled", {"thinking": {"type": "disabled"}}),
    ("thinking.type.adaptive", {"model": HAIKU, "thinking": {"type": "adaptive"}}),
    ("greater than `thinking", {"model": HAIKU, "thinking": BUDGET, "max_tokens": 1024}),
    ("effort parameter", {"model": HAIKU, "output_config": {"effort": "low"}}),
    ("effort level", {"model": "claude-opus-4-6", "output_config": {"effort": "xhigh"}}),
    ("64001 > 64000", {"model": HAIKU, "max_tokens": 64001}),
    ("0 cannot be used with stream", {"max_tokens": 0, "stream": True}),
    ("0 cannot be used with thinking", {"max_tokens": 0, "model": HAIKU, "thinking": BUDGET}),
    ("maximum of 4", {"system": [marked("a")] * 4, "cache_control": MARK}),
]


@pytest.mark.parametrize(("fragment", "fields"), [(f, {"messages": m}) for f, m in BAD_MESSAGES] + BAD_FIELDS)
def test_refusals(api, send, fragment, fields):
    with refused(fragment):
        send(**fields)
    assert len(api.refusals) == 1


def test_what_is_allowed(send):
    send(user("Hi"), assistant(call("a")), assistant(call("b")), user(result("b", "")), user(result(), "Go"))
    send(user(image(2001), *[image()] * 19), SYSTEM)
    send(user("Hi"), assistant("Well"), model=HAIKU)


def test_refusals_below_the_sdk(api, send):
    body = json.dumps({"model": MODEL, "max_tokens": 9, "messages": [user("Hi")]})
    assert post(api, body, {}) == 401
    assert api.refusals == []
    assert post(api, body.replace("Hi", "\\ud83d"), {"x-api-key": "dummy"}) == 400
    assert "surrogate" in api.refusals[0]
    with refused("exceeds 10 MB"):
        send(user(image(data="A" * 11_000_000)))
    api.max_request_bytes = 10
    assert post(api, body, {"x-api-key": "dummy"}) == 413


def test_counting_validates_but_has_no_size_limit(api, client, send):
    api.add_model("small", window=100)
    size = client.messages.count_tokens(model="small", messages=[user(LONG)]).input_tokens
    assert size == api.count(api.counted[0])
    with refused(f"prompt is too long: {size} tokens > 100 maximum"):
        send(user(LONG), model="small")
    with refused(UNPAIRED):
        client.messages.count_tokens(model=MODEL, messages=[*ASKED, user("Hi")])
    api.count_api = False
    with pytest.raises(anthropic.NotFoundError):
        client.messages.count_tokens(model=MODEL, messages=[user("Hi")])
    assert len(api.refusals) == 2


@pytest.mark.parametrize(("model", "tokens"), [(MODEL, 2691), (HAIKU, 1560)])
def test_image_cost(api, model, tokens):
    sizes = [api.count({"model": model, "messages": [user("Hi", *more)]}) for more in ([], [image(1920, 1080)])]
    assert sizes[1] - sizes[0] == tokens


def test_models_api(api, client):
    assert [model.id for model in client.models.list(limit=7)] == list(api.models)
    haiku = anthropic.types.ModelInfo.model_validate(client.models.retrieve(HAIKU).to_dict())
    assert (haiku.max_input_tokens, haiku.capabilities.thinking.types.adaptive.supported) == (200_000, False)
    with pytest.raises(anthropic.NotFoundError):
        client.models.retrieve("claude-nope")
    api.models_api = False
    with pytest.raises(anthropic.NotFoundError):
        client.models.retrieve(MODEL)
    assert api.refusals == []


# Thinking


@pytest.fixture
def history(api, send):
    """Three answered turns, each with 100 tokens of thinking, and a fourth question."""
    api.default = Reply(thinking(tokens=100), "Done")
    messages = [user("Q0")]
    for n in range(1, 4):
        messages += [echo(send(*messages)), user(f"Q{n}")]
    return messages


def without(history, *turns):
    return [assistant("Done") if i % 2 and i // 2 in turns else m for i, m in enumerate(history)]


@pytest.mark.parametrize("turns", [(), (0,), (0, 1), (2,), (0, 2), (0, 1, 2)])
def test_thinking_may_be_omitted_at_either_end(send, history, turns):
    send(*without(history, *turns))


def test_a_gap_in_thinking_is_refused(send, history):
    with refused("messages.5.content.0: Invalid `signature` in `thinking` block. The block is " + BOUND):
        send(*without(history, 1))


def test_omitted_thinking_cannot_return(send, history):
    later = echo(send(*without(history, 0)))
    with refused(BOUND):
        send(*history, later, user("Q4"))


def test_thinking_is_bound_to_what_came_before(api, send, history):
    for change in ({"system": "New"}, {"tools": [TOOL]}, {"messages": [user("Edited"), *history[1:]]}):
        with refused(BOUND):
            send(*history, **change)
    api.rotate_signatures()
    with refused(BOUND):
        send(*history)


def test_binding_ignores_spelling(send, history):
    history[0] = {"content": "Q0", "role": "user"}
    history[2] = user({"cache_control": MARK, "text": "Q1", "type": "text"})
    history[1:2] = [assistant(block) for block in history[1]["content"]]
    send(*history, output_config={"effort": "low"})


def test_thinking_of_another_model_is_dropped_unbilled(send, history):
    assert send(*history).usage.input_tokens - send(*history, model="claude-opus-5-6").usage.input_tokens == 300


def test_mismatched_thinking_is_dropped_on_request(send, history):
    history[4] = user("Edited")
    config = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    with refused("Extra inputs"):
        send(*history, thinking=config)
    message = send(*history, thinking=config, headers={"anthropic-beta": "thinking-binding-controls-2026-08-01"})
    assert [drop["path"] for drop in message.input_transformations] == ["messages.5.content.0"]


def test_an_open_tool_round_keeps_its_thinking(api, send):
    api.script(Reply(thinking("Plan"), tool_use("read")))
    thought, use = echo(send())["content"]
    answer = user(result(use["id"]))
    for blocks in ([use], [thought | {"thinking": "Other"}, use]):
        with refused("cannot be modified"):
            send(user("Hi"), assistant(*blocks), answer)
    send(user("Hi"), assistant(use), answer, assistant("Done"), user("Next"))


# Cache


def test_cache_reads_what_was_written(api, send):
    first = send(user(LONG), cache_control=MARK).usage
    second = send(user(LONG), assistant("OK."), user("More"), cache_control=MARK).usage
    assert second.cache_read_input_tokens == first.cache_creation.ephemeral_5m_input_tokens > 512
    parts = second.input_tokens, second.cache_creation_input_tokens, second.cache_read_input_tokens
    assert sum(parts) == api.count(api.last) == api.requests[-1].prompt_tokens


def test_entries_exist_only_at_marks_past_the_minimum(send):
    assert send(cache_control=MARK).usage.cache_creation_input_tokens == 0
    send(user(LONG, marked("a")))
    assert send(user(LONG, marked("b"))).usage.cache_read_input_tokens == 0
    assert send(user(LONG, "a")).usage.cache_read_input_tokens == 0


@pytest.mark.parametrize(("added", "hit"), [(19, True), (20, False)])
def test_lookback(send, added, hit):
    send(user(marked(LONG)))
    assert bool(send(user(LONG, *["x"] * added), cache_control=MARK).usage.cache_read_input_tokens) == hit


def test_a_run_of_tool_blocks_is_one_position(send):
    send(user(marked(LONG)))
    ids = [f"t{n}" for n in range(30)]
    messages = user(LONG), assistant(*map(call, ids)), user(*map(result, ids))
    assert send(*messages, cache_control=MARK).usage.cache_read_input_tokens


@pytest.mark.parametrize(
    ("mode", "steps", "hits"),
    [
        ("normal", [(0, MARK), (299, MARK), (299, MARK), (301, MARK)], [0, 1, 1, 0]),
        ("normal", [(0, HOUR), (3599, HOUR), (3601, HOUR)], [0, 1, 0]),
        ("normal", [(0, MARK), (10, HOUR), (301, HOUR)], [0, 1, 0]),
        ("5m-only", [(0, HOUR), (10, HOUR), (301, HOUR)], [0, 1, 0]),
        ("off", [(0, MARK), (1, MARK)], [0, 0]),
    ],
)
def test_expiry(api, send, mode, steps, hits):
    api.cache_mode = mode
    for (wait, mark), hit in zip(steps, hits, strict=True):
        api.clock.now += wait
        assert bool(send(user(marked(LONG, mark))).usage.cache_read_input_tokens) == hit


def test_the_ttl_runs_from_the_start_of_the_request(api, send):
    def slow(body):
        api.clock.now += 301
        return "Late"

    api.script(slow)
    send(user(marked(LONG)))
    assert send(user(marked(LONG))).usage.cache_read_input_tokens == 0


def test_a_keep_alive_refreshes_the_cache_and_spares_the_script(api, send):
    send(user(marked(LONG)))
    api.script("Next")
    api.clock.now += 240
    ping = send(user(marked(LONG)), max_tokens=0)
    assert (ping.content, ping.stop_reason, ping.usage.output_tokens) == ([], "max_tokens", 0)
    api.clock.now += 240
    message = send(user(marked(LONG)))
    assert (message.content[0].text, message.usage.cache_creation_input_tokens) == ("Next", 0)


@pytest.mark.parametrize(
    ("change", "reason", "keeps_system"),
    [
        ({"model": "claude-opus-5-6"}, "model_changed", False),
        ({"tools": [TOOL]}, "tools_changed", False),
        ({"system": [marked(LONG + "!", HOUR)]}, "system_changed", False),
        ({"messages": [user("Other")]}, "messages_changed", True),
        ({"output_config": {"effort": "max"}}, "unavailable", True),
        ({"thinking": {"type": "disabled"}}, "unavailable", True),
    ],
)
def test_invalidation_and_its_diagnosis(send, change, reason, keeps_system):
    base = {"model": "claude-haiku-5-5", "system": [marked(LONG, HOUR)], "cache_control": MARK}
    first = send(**base, diagnostics={"previous_message_id": None})
    base["diagnostics"] = {"previous_message_id": first.id}
    assert first.diagnostics is send(**base).diagnostics is None
    second = send(**base | change)
    assert second.diagnostics.cache_miss_reason.type == reason
    system = first.usage.cache_creation.ephemeral_1h_input_tokens
    assert second.usage.cache_read_input_tokens == (system if keeps_system else 0)


def test_diagnosis_of_an_unknown_message(send):
    reason = send(diagnostics={"previous_message_id": "msg_x"}).diagnostics.cache_miss_reason
    assert reason.type == "previous_message_not_found"


def test_a_large_request_is_quick(api, send):
    messages = [(assistant if n % 2 else user)(f"{n} {LONG}") for n in range(501)]
    started = time.process_time()
    send(*messages, cache_control=MARK)
    assert send(*messages, cache_control=MARK).usage.cache_read_input_tokens > 500_000
    assert time.process_time() - started < 5
