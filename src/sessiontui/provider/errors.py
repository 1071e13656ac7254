"""API failures, sorted by what the app can do about them."""

import re
from collections.abc import Mapping
from typing import Any

from sessiontui.errors import UserError
from sessiontui.text import one_line

HOW_TO_CONNECT = (
    "No API key found. Set ANTHROPIC_API_KEY, or start `sessiontui` in a terminal to save a key or choose a local "
    "server. `sessiontui --local` runs a model on this computer."
)
STAYING_LOCAL = "Go on with --local or its own server, or choose another model with /model."
API_ADVICE = {
    401: "Check ANTHROPIC_API_KEY.",
    402: "Check the account's billing.",
    404: "Check the model's name (/model) and ANTHROPIC_BASE_URL.",
}
_TRANSIENT_TYPES = (
    *("overloaded_error", "api_error", "rate_limit_error", "timeout_error"),
    *("throttlingException", "internalServerException", "serviceUnavailableException"),  # in Bedrock's streams
    *("modelStreamErrorException", "modelTimeoutException"),
)
# As Anthropic, Bedrock and LM Studio's versions put it.
_OVERFLOWS = tuple(
    re.compile(pattern, re.I)
    for pattern in (
        r"too long: (?P<tokens>\d+) tokens > (?P<limit>\d+)",
        r"input is too long",
        r"keep the first (?P<tokens>\d+) tokens.*context length of only (?P<limit>\d+)",
        r"n_keep: (?P<tokens>\d+) ?>= n_ctx: (?P<limit>\d+)",
        r"\((?P<tokens>\d+) tokens\) exceeds the available context size \((?P<limit>\d+)",
        r"greater than the context length|context size has been exceeded",
    )
)


class ApiError(UserError):
    status: int | None = None  # None if no answer came


class NoCredentialsError(ApiError):
    """Neither a key nor a local server is set up."""


def missing_extra(what: str, extra: str) -> ApiError:
    return ApiError(f"{what} needs the `{extra}` extra. Install again from the checkout, as '.[{extra}]'.")


class TransientError(ApiError):
    """The same request may succeed later."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class TooLongError(ApiError):
    def __init__(self, message: str, tokens: int | None, limit: int | None) -> None:
        super().__init__(message)
        self.tokens = tokens
        self.limit = limit


class StaleThinkingError(ApiError):
    pass


def classify(status: int, body: Any, retry_after: str = "", advice: Mapping[int, str] = API_ADVICE) -> ApiError:
    """The error for a response, or for an `error` event in a stream (status 200)."""
    first = body[0] if isinstance(body, list) and body else body  # Google wraps some errors in a list
    error = _classify(status, first, retry_after, advice.get(status, ""))
    error.status = status
    return error


def _classify(status: int, body: Any, retry_after: str, advice: str) -> ApiError:
    details = body.get("error", body) if isinstance(body, dict) else body
    error = details if isinstance(details, dict) else {"message": details}
    reason = one_line(str(error.get("message") or error.get("Message") or "no reason given"), 300).rstrip(".")
    message = f"The API {'broke off its reply' if status == 200 else f'answered {status}'}: {reason}."
    if status == 413 or error.get("type") == "exceed_context_size_error":
        return TooLongError(message, error.get("n_prompt_tokens"), error.get("n_ctx"))
    if overflow := next(filter(None, (pattern.search(reason) for pattern in _OVERFLOWS)), None):
        sizes = {name: int(size) for name, size in overflow.groupdict().items()}
        return TooLongError(message, sizes.get("tokens"), sizes.get("limit"))
    if status == 400 and "`thinking`" in reason and re.search("signature|cannot be modified", reason):
        return StaleThinkingError(message)
    if status in (408, 409, 429) or status >= 500 or error.get("type") in _TRANSIENT_TYPES:
        return TransientError(message, float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None)
    return ApiError(f"{message} {advice}".strip())
