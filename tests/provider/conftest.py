import socket

import pytest

from sessiontui.config import Config
from sessiontui.provider.client import Provider
from tests.provider.stub import Stub


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """The clouds' libraries know real hosts, and would go to them if a stand-in were missing."""
    resolve = socket.getaddrinfo

    def checked(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            pytest.fail(f"A test tried to reach {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)


@pytest.fixture
def stubs():
    made = []
    yield lambda: made.append(Stub()) or made[-1]
    for stub in made:
        stub.stop()


@pytest.fixture
def stub(stubs):
    return stubs()


@pytest.fixture
def dead_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
async def provider_for(project):
    made = []
    yield lambda **settings: made.append(Provider(Config(**settings))) or made[-1]
    for provider in made:
        await provider.close()
