"""Scripting the fake API for a main model and its subagents."""

from sessiontui.config import config_dir
from tests.fake_api import Reply, tool_use
from tests.support import blocks


def is_subagent(body):
    return "You are a subagent" in body["system"][0]["text"]


def delegating(api, subagent, *calls):
    """The main model makes the calls once. `subagent` answers the subagents' requests."""
    main = iter([Reply(*(calls or [tool_use("delegate", task="Look into it.")]))])
    api.default = lambda body: subagent if is_subagent(body) else next(main, "Done.")


def calling(*calls, then="Found it."):
    return lambda body: then if blocks(body, "tool_result") else Reply(*calls)


def define(name, text, folder=None):
    folder = (folder or config_dir()) / "specialists"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode())


def reports(api):
    return [block["content"] for block in blocks(api.last, "tool_result")]


def subagent_requests(api):
    return [request for request in api.requests if is_subagent(request.body)]
