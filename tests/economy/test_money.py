import pytest

from sessiontui.commands.table import dispatch
from sessiontui.economy.prices import Prices
from sessiontui.errors import UserError
from sessiontui.journal.events import Usage
from tests.fake_api import Reply, tool_use
from tests.support import chat, configure, read_files


def test_each_kind_of_token_has_its_price():
    cost = Prices({}).cost(
        "claude-sonnet-5-6", Usage(input=10**6, read=10**6, write_5m=10**6, write_1h=10**6, output=10**6)
    )
    assert (cost.input, cost.reads, cost.writes, cost.output) == pytest.approx((2, 0.1, 6.5, 10))


def test_a_tier_counts_cached_tokens_and_applies_to_all():
    below, above = (Prices({}).total("claude-haiku-5-5", Usage(read=size, output=1000)) for size in (100_000, 100_001))
    assert above == pytest.approx(5 * below, rel=0.001)


async def test_an_unknown_price_is_unknown_until_the_config_sets_it(start, api):
    api.add_model("house-model", window=200_000)
    session = await start(model="house-model")
    await dispatch(session, "hi")
    assert session.conversation.state.cost is None
    assert (await dispatch(session, "/cost")).count("unknown") == 5
    configure("[prices.house-model]\ninput = 1000\noutput = 0")
    session = await start(model="house-model")
    api.cache_mode = "off"
    await dispatch(session, "hi")
    assert session.conversation.state.cost == pytest.approx(api.requests[-1].prompt_tokens / 1000)


async def test_cost_by_period_and_purpose(start, api, clock):
    for _ in range(2):
        clock.time += 86400
        session = await start()
        api.script(*[Reply("Long.", output_tokens=10_000)] * 2, Reply("Summary.", output_tokens=3000))
        await chat(session, api, 2)
        await dispatch(session, "/compact")
    rows = {line.split()[0]: line.split()[1:] for line in (await dispatch(session, "/cost")).splitlines()}
    assert rows["output"] == ["$0.10", "$0.20", "$0.20", "$0.40"]
    assert rows["summaries"] == ["$0.03", "$0.03", "$0.03", "$0.07"]


@pytest.mark.parametrize(("cap", "other_session_runs"), [("session_cap_usd", True), ("day_cap_usd", False)])
async def test_a_cap_stops_the_turn_cleanly(start, api, cap, other_session_runs):
    configure(f"{cap} = 0.02")
    session = await start()
    api.script(*[Reply(tool_use("search", pattern="x"), output_tokens=1000)] * 2)
    with pytest.raises(UserError, match=cap):
        await dispatch(session, "loop")
    assert (len(api.requests), session.conversation.window.open_calls) == (2, {})
    other = await start()
    try:
        await dispatch(other, "hi")
    except UserError:
        assert not other_session_runs
    assert len(api.requests) == 2 + other_session_runs
    await dispatch(other, f"/set {cap} 5")
    await dispatch(await start(resume=session.conversation.info.id), "/retry")
    assert api.requests[-1].status == 200


async def test_a_budget_past_a_price_tier_warns_before_crossing_it(start, api, user):
    configure("budget = 200000")
    session = await start(model="claude-haiku-5-5")
    while "5 times as much" not in user.notices:
        assert session.conversation.window.total < 100_000
        await read_files(session, api, 1, words=6000)
    assert api.requests[-1].prompt_tokens < 100_000
