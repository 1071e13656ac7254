"""A keyring in memory."""

from keyring.backend import KeyringBackend


class ScratchKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.passwords = {}
        self.failure = None  # raised on every use

    def get_password(self, service, username):
        return self._opened().get((service, username))

    def set_password(self, service, username, password):
        self._opened()[service, username] = password

    def delete_password(self, service, username):
        del self._opened()[service, username]

    def _opened(self):
        if self.failure:
            raise self.failure
        return self.passwords
