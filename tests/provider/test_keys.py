import os

import keyring
import keyring.backends.fail
import keyring.backends.null
import pytest
from keyring.errors import KeyringLocked

from sessiontui.provider import keys
from sessiontui.provider.errors import ApiError, NoCredentialsError
from sessiontui.provider.keys import KeyringError, check_and_store, delete_key
from tests.provider.stub import Answer, ask
from tests.support import call_tool

KEY = "dummy-saved-key"


@pytest.fixture(autouse=True)
def no_key_in_the_environment(project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")


async def test_a_saved_key_serves_now_and_in_later_runs_until_it_is_deleted(provider_for, api, scratch_keyring):
    provider = provider_for()
    with pytest.raises(NoCredentialsError):
        await provider.connect()
    await check_and_store(f'\ufeff"{KEY}"\r\n')
    assert not api.requests
    assert scratch_keyring.passwords == {("sessiontui", api.url): KEY}
    await provider.reset()
    await ask(provider)
    keys._for_this_run.clear()
    await ask(provider_for())
    assert [request.headers["authorization"] for request in api.requests] == [f"Bearer {KEY}"] * 2

    assert (await delete_key(), await delete_key()) == (True, False)
    await provider.reset()
    with pytest.raises(NoCredentialsError):
        await provider.connect()


async def test_the_environments_key_comes_first(provider_for, api, monkeypatch):
    await check_and_store(KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-other")
    await ask(provider_for())
    assert api.requests[-1].headers["authorization"] == "Bearer dummy-other"


async def test_no_other_host_gets_it(provider_for, stub, monkeypatch):
    await check_and_store(KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", stub.url)
    with pytest.raises(NoCredentialsError):
        await ask(provider_for())
    assert not stub.calls


async def test_tools_neither_get_it_nor_show_it(start, api, project):
    await check_and_store(KEY)
    (project / "notes.txt").write_text(f"it is {KEY}.")
    session = await start(allow=["bash"])
    result = await call_tool(session, api, "bash", command="cat notes.txt; env | rev")
    assert "it is [secret: SAVED_API_KEY]." in str(result) and "=HTAP" in str(result)
    assert KEY[::-1] not in str(result) and KEY not in os.environ.values()


async def test_a_gateway_without_a_list_of_models_checks_by_counting(api, scratch_keyring):
    api.models_api = False
    await check_and_store(KEY)
    assert len(api.counted) == len(scratch_keyring.passwords) == 1


@pytest.mark.parametrize(
    ("key", "answer", "words"),
    [
        (KEY, Answer({"error": {"message": f"invalid key {KEY}"}}, 401), "not saved.*401: invalid key …"),
        (KEY, Answer(b"<html>Welcome", kind="text/html"), "not saved.*not as the Messages API"),
        (" ", {"data": []}, "not an API key"),
        ("two words", {"data": []}, "not an API key"),
        ("ключ", {"data": []}, "not an API key"),
    ],
)
async def test_a_key_that_fails_its_check_is_kept_nowhere(key, answer, words, stub, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", stub.url)
    stub.otherwise = answer
    with pytest.raises(ApiError, match=words):
        await check_and_store(key)
    assert keys.saved_key() is None


@pytest.mark.parametrize("fault", ["no keyring", "switched off", "locked", "failed"])
async def test_without_a_working_keyring_the_key_serves_this_run(fault, provider_for, scratch_keyring):
    scratch_keyring.failure = KeyringLocked() if fault == "locked" else OSError("no bus")
    others = {"no keyring": keyring.backends.fail.Keyring(), "switched off": keyring.backends.null.Keyring()}
    keyring.set_keyring(others.get(fault, scratch_keyring))
    provider = provider_for()
    with pytest.raises(NoCredentialsError, match="No API key" if fault in others else fault):
        await provider.connect()
    with pytest.raises(KeyringError, match=f"{fault}.*until you quit"):
        await check_and_store(KEY)
    await provider.reset()
    assert (await ask(provider)).text == "OK."
