"""Odd input that must end in a clear error, and quickly."""

import json

import pytest

from sessiontui.commands.table import dispatch
from sessiontui.config import Config, parse_settings
from sessiontui.errors import UserError
from sessiontui.handoff.library import summaries
from sessiontui.session.xray import Xray
from sessiontui.tools.guards import suggest_guard
from tests.support import call_tool, last_text
from tests.tools.mcp_kit import offered, serve


@pytest.mark.parametrize(
    "text",
    ["a = " + "[" * 5000, "budget = " + "9" * 5000, "retention_days = " + "9" * 400, "a." * 8000 + "a = 1"],
    ids=["nested", "digits", "days", "dotted"],
)
def test_an_absurd_config_is_refused(text):
    with pytest.raises(UserError, match=r"deeply|digits|retention_days"):
        parse_settings(text, Config, "config.toml")


@pytest.mark.parametrize("source", ["x", True, {"data": 5}])
def test_a_damaged_image_in_a_foreign_file_gets_the_usual_size(tmp_path, source):
    body = {"messages": [{"role": "user", "content": [{"type": "image", "source": source}]}]}
    (tmp_path / "r.json").write_text(json.dumps(body))
    assert Xray(tmp_path / "r.json", Config()).report().as_json()["categories"]["images"] > 1000


def test_a_long_pin_does_not_stall_the_guard():
    assert suggest_guard("never " + "-" * 500_000) == ""


async def test_a_repeated_mention_is_looked_up_once(session, api):
    await dispatch(session, "@a " * 1_000_000 + "end")
    assert last_text(api.last).endswith("end")


async def test_a_server_with_too_many_tools_on_one_page_is_refused(start, api, user):
    serve(fillers=1000)
    await dispatch(await start(), "hi")
    assert (offered(api.last), "over 1,000 tools" in user.notices) == ([], True)


async def test_b06_a_timed_out_command_is_to_be_checked_before_it_runs_again(start, api):
    session = await start(allow=["bash"])
    result = await call_tool(session, api, "bash", command="touch sent; sleep 60", timeout=1)
    assert "Check its effect" in result["content"]
    await dispatch(session, "/handoff")
    assert "Check its effect before running it again" in summaries(session.services.project)[0].handoff.body
