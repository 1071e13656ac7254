"""Local servers, as stand-ins. tests/ui/test_real_model.py has the real llama-server and Ollama."""

from unittest.mock import Mock

import pytest

from sessiontui.agent.turn import run_turn
from sessiontui.commands.table import dispatch
from sessiontui.errors import UserError
from sessiontui.journal.events import Model
from sessiontui.provider import keys
from sessiontui.provider.connection import Connection
from sessiontui.provider.errors import ApiError, TooLongError
from sessiontui.provider.local import LocalServer, find_servers, server_url
from tests.provider.stub import GREETING, Answer, ask, reply_events, sse
from tests.support import sent_text

CLAUDE = "claude-sonnet-5-6"


def as_llama_server(stub):
    stub.routes["/props"] = {
        "model_alias": "tiny",
        "default_generation_settings": {"n_ctx": 8192},
        "modalities": {"vision": True},
        "chat_template_caps": {"supports_tools": False},
    }
    stub.routes["/v1/messages"] = sse(reply_events())
    return stub


def as_ollama(stub, *loaded):
    abilities = {"a:latest": ["completion"], "b:4b": ["completion", "tools", "vision"], "embed:latest": ["embedding"]}
    running = [{"name": name, "context_length": 999_999} for name in loaded]  # as another client loaded them

    def load(call):
        running[:] = [{"name": call.body["model"], "context_length": 32768}]
        return {"done": True}

    stub.routes |= {
        "/api/tags": {"models": [{"name": name} for name in abilities]},
        "/api/show": lambda call: {"capabilities": abilities[call.body["model"]]},
        "/api/ps": {"models": running},
        "/api/generate": load,
    }
    return stub


def as_lm_studio(stub):
    loaded = [{"id": "org/big:2", "config": {"context_length": 16000}}]
    models = [
        {"type": "embedding", "key": "embed", "loaded_instances": []},
        {"type": "llm", "key": "org/small", "loaded_instances": [], "max_context_length": 131072},
        {"type": "llm", "key": "org/big", "loaded_instances": loaded, "capabilities": {"trained_for_tool_use": True}},
    ]
    stub.routes["/api/v1/models"] = {"models": models}
    stub.routes["/api/v1/models/load"] = {"status": "loaded", "load_config": {"context_length": 8000}}
    stub.otherwise = {"error": "Unexpected endpoint or method. Returning 200 anyway"}
    return stub


@pytest.fixture
def local(provider_for, stub, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    return provider_for(base_url=stub.url)


async def test_no_credential_reaches_base_url(local, stub, scratch_keyring, dead_url, monkeypatch):
    as_llama_server(stub)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Api-Key: dummy-header\nauthorization: Bearer dummy-other")
    monkeypatch.setenv("HTTP_PROXY", dead_url)
    scratch_keyring.set_password("sessiontui", keys.key_host(), "dummy-saved")
    assert await local.describe(CLAUDE) == Model("tiny", 8192, 8192, local=True, uses_tools=False)
    assert (await ask(local)).text == "Hello."
    assert await local.count_tokens(GREETING) is None
    assert not [call.path for call in stub.calls if "dummy" in str(call.headers)]


async def test_the_environments_server_comes_first_if_it_has_a_key(provider_for, stub, api, monkeypatch):
    provider = provider_for(base_url=as_llama_server(stub).url)
    assert (await ask(provider)).text == "OK."
    assert api.requests[-1].headers["authorization"] == "Bearer dummy-key-for-tests"
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    await provider.reset()
    assert (await ask(provider)).text == "Hello."


async def test_a_changed_base_url_takes_effect_at_once(start, stubs, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    session = await start()
    for server in (as_llama_server(stubs()), as_llama_server(stubs())):
        session.services.change_setting("base_url", server.url)
        await dispatch(session, "Hi")
        assert len(server.sent_to("/v1/messages")) == 1
    assert session.conversation.state.cost == 0


async def test_ollama_loads_a_model_to_learn_its_window(local, stub):
    as_ollama(stub, "embed:latest", "b:4b")
    assert await local.model_ids() == ["b:4b", "a:latest"]
    assert await local.describe(CLAUDE) == Model("b:4b", 32768, 32768, local=True)
    assert await local.describe("A") == Model("a:latest", 32768, 32768, sees_images=False, local=True, uses_tools=False)


async def test_among_several_unloaded_models_the_user_chooses(local, stub):
    as_ollama(stub)
    with pytest.raises(ApiError, match="chooses from: a:latest, b:4b"):
        await local.find(CLAUDE)
    assert not stub.sent_to("/api/generate")
    stub.routes["/api/tags"] = {"models": [{"name": "b:4b"}]}
    assert (await local.find(CLAUDE)).id == "b:4b"
    assert await local.describe("mistyped") is None
    stub.routes["/api/tags"] = {"models": []}
    with pytest.raises(ApiError, match=r"Ollama at .* has no chat model"):
        await local.find(CLAUDE)


async def test_ollama_is_asked_to_count_only_a_request_that_could_overflow(local, stub):
    as_ollama(stub, "b:4b")
    model = await local.describe(CLAUDE)
    history = []
    for letter, size, reported, is_counted in [
        ("a", 20_000, 5000, 0),
        ("b", 20_000, 10_000, 0),
        ("c", 30_000, 18_000, 1),
    ]:
        history.append({"role": "user", "content": letter * size})
        stub.routes["/v1/messages"] = sse(reply_events(input_tokens=reported))
        await ask(local, model=model.id, messages=history)
        assert len(stub.sent_to("/api/generate")) == 1 + is_counted
    stub.routes["/api/generate"] = {"prompt_eval_count": 32_700}
    with pytest.raises(TooLongError, match="cut the request short"):
        await ask(local, model=model.id, messages=[*history, history[-1]])
    assert len(stub.sent_to("/v1/messages")) == 3


async def test_lm_studio_is_known_by_its_bodies(local, stub):
    as_lm_studio(stub)
    assert await local.model_ids() == ["org/big:2", "org/small"]
    assert await local.describe(CLAUDE) == Model("org/big:2", 16000, 16000, sees_images=False, local=True)
    assert not stub.sent_to("/load")
    assert (await local.describe("org/small")).window == 8000
    assert await local.count_tokens(GREETING) is None


@pytest.mark.parametrize(
    ("answer", "sizes"),
    [
        ({"error": "Too many tokens to keep (n_keep: 15857>= n_ctx: 4096). Load a larger context."}, (15857, 4096)),
        (sse([{"type": "error", "error": {"type": "api_error", "message": "Context size has been exceeded."}}]), ()),
        (Answer(b'data: {"error": "Context size has been exceeded."}\n\n', kind="text/event-stream"), ()),
        (sse(reply_events("", input_tokens=0)), ()),
    ],
)
async def test_lm_studios_overflow_with_status_200_is_an_overflow(local, stub, answer, sizes):
    as_lm_studio(stub).routes["/v1/messages"] = sse(reply_events("", input_tokens=10))
    await local.describe(CLAUDE)
    assert (await ask(local)).stop_reason == "end_turn"
    stub.routes["/v1/messages"] = answer
    with pytest.raises(TooLongError) as caught:
        await ask(local)
    assert (caught.value.tokens, caught.value.limit) == (sizes or (None, None))


async def test_another_kind_of_server_is_local_only_as_base_url(local, provider_for, stub, monkeypatch):
    stub.routes["/v1/models"] = {"data": [{"id": "only", "object": "model", "max_model_len": 20000}]}
    assert await local.describe(CLAUDE) == Model("only", 20000, 20000, sees_images=False, local=True)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", stub.url)
    assert await provider_for().find(CLAUDE) is None


async def test_a_server_that_is_down_is_not_taken_for_claude(provider_for, dead_url, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    with pytest.raises(ApiError, match=r"No server answers at 127\.0\.0\.1"):
        await provider_for(base_url=dead_url).describe(CLAUDE)


async def test_servers_are_found_without_loading_anything(project, stubs, dead_url):
    llama, ollama, studio, website = as_llama_server(stubs()), as_ollama(stubs()), as_lm_studio(stubs()), stubs()
    website.otherwise = Answer(b"<html>", kind="text/html")
    assert await find_servers([llama.url, dead_url, ollama.url, website.url, studio.url]) == [
        LocalServer("llama-server", llama.url, ["tiny"]),
        LocalServer("Ollama", ollama.url, ["a:latest", "b:4b"]),
        LocalServer("LM Studio", studio.url, ["org/big:2", "org/small"]),
    ]
    assert not ollama.sent_to("/api/generate")
    assert not [call for call in website.calls if "dummy" in str(call.headers)]


def test_an_address_is_read_as_people_write_it():
    assert {server_url(text) for text in ("localhost:1234", " http://localhost:1234/v1/")} == {"http://localhost:1234"}
    for text in ("ftp://host", "http://", "localhost:port", "my server"):
        with pytest.raises(ApiError, match="not a server's address"):
            server_url(text)


async def test_a_local_model_has_room_to_think_before_its_summary(start, stub, project, monkeypatch):
    def after_long_thought(call):
        events = reply_events("# Greetings")
        if call.body["max_tokens"] < 1500:
            events[-2]["delta"]["stop_reason"] = "max_tokens"
        return sse(events)

    monkeypatch.setenv("ANTHROPIC_BASE_URL", as_llama_server(stub).url)
    stub.routes["/v1/messages"] = after_long_thought
    session = await start()
    await dispatch(session, "Hi")
    assert "greetings.md" in await dispatch(session, "/handoff")


async def test_a_local_sessions_history_goes_to_a_cloud_only_by_choice(start, stub, api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", as_llama_server(stub).url)
    session = await start()
    for message in ("private", "more"):
        await dispatch(session, message)
    cloud = Mock(side_effect=Connection.count_tokens)
    monkeypatch.setattr(Connection, "count_tokens", lambda *arguments: cloud(*arguments))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    session = await start(latest=True)
    await dispatch(session, "/rewind 2")
    with pytest.raises(UserError, match="ran on the local model tiny"):
        await dispatch(session, "more")
    assert not cloud.called and not api.requests
    await dispatch(session, f"/model {CLAUDE}")
    await dispatch(session, "more")
    assert "private" in sent_text(api.last)


async def test_nor_does_it_when_the_server_changes_in_mid_turn_but_a_clean_session_may(start, stub, api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", as_llama_server(stub).url)
    await dispatch(session := await start(), "private")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    await session.services.provider.reset()
    with pytest.raises(UserError, match="ran on a local model"):
        await run_turn(session.conversation)
    assert not api.requests
    await dispatch(session, "/new")
    await dispatch(session, "public")
    assert api.last["model"] == CLAUDE and "private" not in sent_text(api.last)
