"""A strict fake of the Anthropic Messages API, served over loopback HTTP."""

from .api import FakeApi, Request
from .models import Model
from .script import Failure, RawStream, Reply, redacted_thinking, text, thinking, tool_use

__all__ = [
    "Failure",
    "FakeApi",
    "Model",
    "RawStream",
    "Reply",
    "Request",
    "redacted_thinking",
    "text",
    "thinking",
    "tool_use",
]
