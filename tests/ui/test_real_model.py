"""The main job against llama-server and a tiny real model, where they are installed."""

import os
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from sessiontui.handoff.library import summaries
from sessiontui.ui.screens.question import QuestionDialog
from sessiontui.window.request import build_request
from tests.support import SHARED, prose, sent_text, until
from tests.ui.driver import running_app

SCRIPT = SHARED / "local-model.sh"
INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sessiontui-dev"
pytestmark = pytest.mark.skipif(
    not (SCRIPT.exists() and any(INSTALLED.glob("*.gguf"))), reason="the local model is not installed"
)
PATIENCE = 240


@pytest.fixture(scope="module")
def server():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"PORT": str(port), "CTX": "4096"}
    command = ["bash", SCRIPT, "--seed", "1", "--n-predict", "150"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(PATIENCE * 5):
                assert process.poll() is None
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


async def test_chat_pin_compact_hand_off_browse_and_go_on(server, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server)
    async with running_app(project, chat=True) as ui:
        await ui.sees("of 2.5k (4.1k window)")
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
