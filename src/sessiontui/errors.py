"""The one exception that front ends show as a message, not as a traceback."""


class UserError(Exception):
    """Something the user can act on. The message names the cause."""
