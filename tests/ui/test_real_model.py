"""The main job with a tiny real model: on llama-server, on Ollama and embedded, where each is installed."""

import pytest

from sessiontui.handoff.library import summaries
from sessiontui.ui.screens.question import QuestionDialog
from sessiontui.window.request import build_request
from tests.provider.real_servers import GGUF, PATIENCE, WINDOW, llama_server, needs_gguf, needs_local_extra, ollama
from tests.support import configure, prose, sent_text, until
from tests.ui.driver import running_app

pytestmark = needs_gguf


@pytest.fixture(autouse=True)
def short_replies(monkeypatch):
    """So small a model rambles."""
    monkeypatch.setattr("sessiontui.window.request._MAX_REPLY", 150)


async def test_on_llama_server_named_by_the_environment(project, tmp_path, monkeypatch):
    with llama_server(tmp_path) as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        async with running_app(project, chat=True) as ui:
            await chat_pin_compact_hand_off_browse_and_go_on(ui)


async def test_on_ollama_named_by_the_config_with_no_key(project, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with ollama(tmp_path) as url:
        configure(f'base_url = "{url}"')
        async with running_app(project, chat=True) as ui:
            await chat_pin_compact_hand_off_browse_and_go_on(ui)


@needs_local_extra
async def test_on_the_embedded_model(project, monkeypatch):
    configure(f"window = {WINDOW}")
    async with running_app(project, chat=True) as ui:
        session = ui.session
        await session.services.provider.serve_embedded(GGUF, lambda text, fraction: None)
        session.set_model(await session.find_model(GGUF.stem), None)
        await chat_pin_compact_hand_off_browse_and_go_on(ui)


async def chat_pin_compact_hand_off_browse_and_go_on(ui):
    await ui.sees("of 2.5k (4.1k window)", PATIENCE)
    await ui.send("/pin My name is Zephyr")
    for question in ("What is the capital of France?", f"{prose(300)}\nWhat is this?", "And that of Italy?"):
        await ui.send(question, PATIENCE)
    window = ui.session.conversation.window
    assert window.measurements[-1].predicted == pytest.approx(window.measurements[-1].reported, rel=0.1)
    assert ui.session.conversation.state.cost == 0

    await ui.press("ctrl+r")
    await until(lambda: ui.app.screen is not ui.app.chat, PATIENCE)
    if isinstance(ui.app.screen, QuestionDialog):  # so small a model often overruns a summary's length
        await ui.sees("coded facts alone")
        await ui.press("enter")
    await ui.sees("Leaves the window")
    await ui.press("enter")
    await ui.sees("Compacted:")
    await ui.idle()

    await ui.press("ctrl+n")
    await ui.sees("Save and continue", PATIENCE)
    await ui.press("enter")
    await ui.sees("· Saved")
    await ui.send("/new")
    await ui.press("ctrl+s", *"zephyr")
    await ui.sees(summaries(ui.session.services.project)[0].day)
    await ui.press("enter")
    await ui.sees("· This is a fresh session")
    await ui.send("Go on.", PATIENCE)
    window = ui.session.conversation.window
    assert all(part in sent_text(build_request(window, None)) for part in ("My name is Zephyr", "<handoff"))
    assert window.measurements[-1].reported > 100
