import os
from unittest import mock

import keyring
import pytest

from sessiontui.provider import keys
from sessiontui.session.session import Launch, Session
from tests.fake_api import FakeApi
from tests.provider.scratch_keyring import ScratchKeyring
from tests.support import FakeClock, User, scratch_environment, summarising


@pytest.fixture(autouse=True)
def scratch_keyring(monkeypatch):
    """No test reaches the machine's keyring."""
    monkeypatch.setattr(keys, "_for_this_run", {})
    keyring.set_keyring(backend := ScratchKeyring())
    return backend


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def api(clock):
    """Fails any test that sent a request which the API would refuse, unless the test clears `refusals`."""
    with FakeApi(clock=clock.now) as api:
        api.default = summarising()
        yield api
        assert api.refusals == []


@pytest.fixture
def project(tmp_path, api, monkeypatch):
    folder, home = tmp_path.resolve() / "project", tmp_path.resolve() / "home"
    (folder / ".git").mkdir(parents=True)
    home.mkdir()
    monkeypatch.chdir(folder)
    with mock.patch.dict(os.environ, scratch_environment(home, api.url), clear=True):
        yield folder


@pytest.fixture
def user():
    return User()


@pytest.fixture
async def start(project, user, clock):
    """Opens a session, closing the one before it as quitting the app would."""
    opened = []

    async def start(folder=project, **launch):
        if opened:
            await opened.pop().close()
        opened.append(Session(folder, user, Launch(**launch), clock))
        return opened[-1]

    yield start
    for session in opened:
        await session.close()


@pytest.fixture
async def session(start):
    return await start()
