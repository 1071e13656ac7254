"""API failures, sorted by what the app can do about them."""

import re
from typing import Any

from sessiontui.errors import UserError
from sessiontui.text import one_line

HOW_TO_CONNECT = (
    "No API key found. Set ANTHROPIC_API_KEY and start again. For a local server such as llama-server, "
    "set ANTHROPIC_BASE_URL to its address and ANTHROPIC_API_KEY to any text."
)
_TRANSIENT_TYPES = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error")
_ADVICE = {
    401: "Check ANTHROPIC_API_KEY.",
    402: "Check the account's billing.",
    404: "Check the model's name (/model) and ANTHROPIC_BASE_URL.",
}


class ApiError(UserError):
    pass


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


def classify(status: int, body: Any, retry_after: str = "") -> ApiError:
    """The error for a response, or for an `error` event in a stream (status 200)."""
    details = body.get("error", body) if isinstance(body, dict) else body
    error = details if isinstance(details, dict) else {"message": details}
    reason = one_line(str(error.get("message") or "no reason given"), 300).rstrip(".")
    message = f"The API {'broke off its reply' if status == 200 else f'answered {status}'}: {reason}."
    if sizes := re.search(r"too long: (\d+) tokens > (\d+)", reason):
        return TooLongError(message, int(sizes[1]), int(sizes[2]))
    if status == 413 or error.get("type") == "exceed_context_size_error":
        return TooLongError(message, error.get("n_prompt_tokens"), error.get("n_ctx"))
    if status == 400 and "`thinking`" in reason and re.search("signature|cannot be modified", reason):
        return StaleThinkingError(message)
    if status in (408, 409, 429) or status >= 500 or error.get("type") in _TRANSIENT_TYPES:
        return TransientError(message, float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None)
    return ApiError(f"{message} {_ADVICE.get(status, '')}".strip())
