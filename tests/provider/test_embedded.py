"""`--local`, with a loopback stand-in for Hugging Face."""

import asyncio
import threading
from pathlib import Path

import pytest

from sessiontui.provider import embedded
from sessiontui.provider.errors import ApiError
from sessiontui.provider.local import Local
from tests.fake_api.server import Exchange, Server
from tests.provider.real_servers import GGUF, PATIENCE, needs_gguf, needs_local_extra
from tests.provider.stub import ask
from tests.support import until

pytestmark = needs_local_extra


class Hub:
    """Serves `content` as the default model. While `stalls`, a download never ends."""

    def __init__(self):
        self.content, self.stalls, self.requests = b"", False, 0
        self.over = threading.Event()

    def route(self, http):
        self.requests += 1
        if http.path != f"/{embedded.DEFAULT_REPOSITORY}/resolve/main/{embedded.DEFAULT_FILE}" or not self.content:
            return http.fail(404, "Not found")
        http.send_response(200)
        for name, value in {"x-repo-commit": "a" * 40, "etag": "b" * 64, "content-length": len(self.content)}.items():
            http.send_header(name, str(value))
        http.end_headers()
        if http.command == "GET":
            http.wfile.write(self.content[:-1] if self.stalls else self.content)
        return http.command == "GET" and self.stalls and self.over.wait(PATIENCE)


@pytest.fixture
def hub(project, monkeypatch):
    server = Server((hub := Hub()).route)
    server.RequestHandlerClass = type("Handler", (Exchange,), {"do_HEAD": Exchange.do_POST})
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_address[1]}")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    yield hub
    hub.over.set()
    server.stop()


def ignore(text, fraction):
    pass


@needs_gguf
async def test_the_default_model_is_downloaded_once_and_served_in_silence(hub, provider_for, project, capfd):
    hub.content = GGUF.read_bytes()
    (project / "xllamacpp.py").write_text("raise SystemExit('imported from the project')")
    provider, steps = provider_for(window=2048), []
    await provider.serve_embedded(None, lambda *step: steps.append(step))
    fractions = [fraction for text, fraction in steps if text.startswith("Downloading") and fraction is not None]
    assert fractions == sorted(fractions) and (fractions[0], fractions[-1]) == (0, 1)
    assert steps[-1] == (f"Loading {embedded.DEFAULT_FILE}", None)
    model = await provider.describe("claude-sonnet-5-6")
    assert (model.id, model.window, model.local) == (Path(embedded.DEFAULT_FILE).stem, 2048, True)
    assert (await ask(provider, max_tokens=3)).text

    stranger = Local((await provider.connect()).host)
    with pytest.raises(ApiError, match="401"):
        await ask(stranger)
    await stranger.client.close()

    requests = hub.requests
    await provider.serve_embedded(None, ignore)
    assert hub.requests == requests
    provider.stop_embedded()
    assert (await ask(provider)).text == "OK."
    assert capfd.readouterr() == ("", "")


async def test_a_cancelled_download_leaves_nothing_behind(hub, provider_for):
    hub.content, hub.stalls = b"GGUF" * 1000, True
    provider, steps = provider_for(), []
    serving = asyncio.create_task(provider.serve_embedded(None, lambda _, fraction: steps.append(fraction)))
    await until(lambda: 0 in steps, PATIENCE)
    assert list(Path.home().rglob("*.incomplete"))
    serving.cancel()
    await asyncio.wait([serving])
    assert serving.cancelled() and not list(Path.home().rglob("*.incomplete"))
    assert (await ask(provider)).text == "OK."


async def test_a_failed_download_is_explained(hub, provider_for):
    with pytest.raises(ApiError, match=r"Cannot download google/.*404.*--local FILE"):
        await provider_for().serve_embedded(None, ignore)


@needs_gguf
async def test_the_server_ends_when_the_app_is_gone(project):
    served = await embedded.start(GGUF, 1024, ignore)
    served.process.stdin.close()  # as the system does when the app is killed
    assert await asyncio.wait_for(served.process.wait(), 20)


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "There is no file"), (b"<html>", "not a GGUF model"), (b"GGUF\3\0\0\0", "Cannot load the model: .*failed")],
)
async def test_a_bad_file_is_named(content, words, provider_for, tmp_path, capfd):
    if content:
        (tmp_path / "model.gguf").write_bytes(content)
    with pytest.raises(ApiError, match=words):
        await provider_for().serve_embedded(tmp_path / "model.gguf", ignore)
    assert capfd.readouterr() == ("", "")


async def test_a_missing_extra_is_named(provider_for, monkeypatch):
    monkeypatch.setattr(embedded, "find_spec", lambda name: None)
    with pytest.raises(ApiError, match=r"\.\[local\]"):
        await provider_for().serve_embedded(GGUF, ignore)
