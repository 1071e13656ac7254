"""What the real llama-server and Ollama do at the edges."""

from functools import partial

import pytest

from sessiontui.agent.notes import update_notes
from sessiontui.commands.table import dispatch
from sessiontui.journal.events import Replied, Said, ToolFinished
from sessiontui.provider.errors import TooLongError
from sessiontui.provider.local import LocalServer, find_servers
from tests.provider.real_servers import GGUF, WINDOW, llama_server, ollama
from tests.provider.stub import ask
from tests.support import configure

# SmolLM2's own template drops tools.
OLLAMA_WITH_TOOLS = '''PARAMETER temperature 0
PARAMETER num_predict 60
PARAMETER stop <|im_end|>
TEMPLATE """{{ if .Tools }}<|im_start|>system
You can call these tools:
{{ range .Tools }}{{ .Function.Name }}
{{ end }}<|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
'''


@pytest.mark.parametrize(
    ("serve", "name", "model_id", "uses_tools"),
    [(llama_server, "llama-server", "local", True), (ollama, "Ollama", "tiny:latest", False)],
)
async def test_it_is_found_and_described_and_an_overflow_is_an_error(
    serve, name, model_id, uses_tools, provider_for, tmp_path, monkeypatch
):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    with serve(tmp_path) as url:
        assert await find_servers([url]) == [LocalServer(name, url, [model_id])]
        provider = provider_for(base_url=url)
        model = await provider.describe("claude-sonnet-5-6")
        assert (model.id, model.window, model.uses_tools, model.sees_images) == (model_id, WINDOW, uses_tools, False)
        await (await provider.connect()).check(model.id)

        def saying(text):
            return ask(provider, model=model.id, max_tokens=1, messages=[{"role": "user", "content": text}])

        with pytest.raises(TooLongError) as caught:
            await saying("1234567890" * 450)  # a token a digit, though the meter makes it 1,800
        assert caught.value.tokens > caught.value.limit == WINDOW
        assert (await saying(" information" * 350)).usage.prompt > 350  # more bytes than the window has tokens


async def test_llama_servers_router_loads_the_model_that_is_chosen(provider_for, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    (folder := tmp_path / "models").mkdir()
    for name in ("one", "two"):
        (folder / f"{name}.gguf").symlink_to(GGUF)
    with llama_server(tmp_path, "--models-dir", folder) as url:
        provider = provider_for(base_url=url)
        assert await provider.describe("claude-sonnet-5-6") is None
        assert (await provider.describe("two")).window == WINDOW
        assert await provider.model_ids() == ["two", "one"]
        assert (await ask(provider, model="two", max_tokens=2)).usage.output


@pytest.mark.parametrize(
    "serve",
    [partial(llama_server, more=("--temp", 0)), partial(ollama, more_recipe=OLLAMA_WITH_TOOLS)],
    ids=["llama-server", "Ollama"],
)
async def test_a_real_models_tool_call_runs_and_its_result_goes_back(serve, start, project, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    (project / "plum.txt").write_text("purple")
    with serve(tmp_path) as url:
        configure(f'base_url = "{url}"')
        session = await start()
        await session.connect()
        update_notes(session.conversation)
        for name, colour in (("apple", "red"), ("lime", "green"), ("lemon", "yellow")):  # so small a model imitates
            call = {"type": "tool_use", "id": name, "name": "read", "input": {"path": f"{name}.txt"}}
            session.conversation.record(
                Said(f"Read {name}.txt"),
                Replied([call], "tool_use"),
                ToolFinished(name, colour, "ok"),
                Replied([{"type": "text", "text": f"It says {colour}."}], "end_turn"),
            )
        await dispatch(session, "Read plum.txt")
    call, result, answer = session.conversation.window.items[-3:]
    assert (call.label, result.text, answer.text) == ("read  plum.txt", "purple", "It says purple.")
