"""The API key in the OS keyring. It is kept under the host that accepted it, and no other host is ever sent it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from sessiontui.config import Config
from sessiontui.errors import UserError
from sessiontui.provider.connection import Connection, anthropic_client, custom_url
from sessiontui.provider.errors import ApiError
from sessiontui.text import one_line

_SERVICE = "sessiontui"
_ANTHROPIC = "https://api.anthropic.com"
_for_this_run: dict[str, str] = {}  # by host


class KeyringError(UserError):
    pass


class NoKeyringError(KeyringError):
    pass


async def check_and_store(key: str) -> None:
    """Raises `ApiError` for a key that does not work. After a `KeyringError` the key still serves this run."""
    key = key.strip("\ufeff \t\r\n\"'")
    if not key or not all("!" <= character <= "~" for character in key):
        raise ApiError("That is not an API key, which is one word of Latin letters, digits and signs.")
    connection = Connection(await asyncio.to_thread(anthropic_client, api_key=key), "the new key")
    connection.advice = {}
    try:
        await connection.check(Config().model)
    except ApiError as error:
        raise ApiError(f"The key was not saved. {str(error).replace(key, '…')}") from None
    finally:
        await connection.client.close()
    _for_this_run[key_host()] = key
    try:
        await asyncio.to_thread(_store, key)
    except KeyringError as error:
        advice = "The key works, but only until you quit. Set ANTHROPIC_API_KEY to keep it."
        raise type(error)(f"{error} {advice}") from None


async def delete_key() -> bool:
    """Whether there was one."""
    was_held = bool(_for_this_run.pop(key_host(), None))
    return await asyncio.to_thread(_delete) or was_held


def saved_key() -> str | None:
    """It blocks while the keyring asks to be unlocked."""
    return _for_this_run.get(key_host()) or stored_key()


def stored_key() -> str | None:
    import keyring

    with _explaining_failure():
        return keyring.get_password(_SERVICE, key_host())


def key_host() -> str:
    """With scheme and port, so that a key checked over TLS never travels without it."""
    url = urlsplit(custom_url() or _ANTHROPIC)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}"


def _store(key: str) -> None:
    import keyring

    with _explaining_failure():
        keyring.set_password(_SERVICE, key_host(), key)
    if stored_key() != key:
        raise NoKeyringError("The keyring is switched off.")


def _delete() -> bool:
    import keyring

    try:
        if not stored_key():
            return False
    except NoKeyringError:
        return False
    with _explaining_failure():
        keyring.delete_password(_SERVICE, key_host())
    return True


@contextmanager
def _explaining_failure() -> Iterator[None]:
    from keyring import errors

    try:
        yield
    except errors.NoKeyringError:
        raise NoKeyringError("This system has no keyring.") from None
    except errors.KeyringLocked:
        raise KeyringError("The keyring is locked.") from None
    except Exception as error:  # each backend raises its own platform's errors
        raise KeyringError(f"The keyring failed: {one_line(str(error), 200).rstrip('.')}.") from None
