import asyncio

import pytest

from sessiontui.agent.frontend import Alert, ReturnedText
from sessiontui.commands.table import dispatch
from sessiontui.config import config_path
from sessiontui.errors import UserError
from tests.fake_api import Reply, tool_use
from tests.support import chat, configure, extends, last_text, read_files, reads_all_of, sent_text, until


async def pass_time(session, clock, seconds, step=30):
    for _ in range(seconds // step):
        clock.time += step
        await session.keeper.tick()


def pings(api):
    return [request for request in api.requests if request.body["max_tokens"] == 0]


def seconds_left(session):
    return session.conversation.cache.seconds_left(session.conversation.now)


@pytest.fixture
async def costly(session, api):
    await read_files(session, api, 8, words=6000)
    return session


@pytest.mark.parametrize(("mode", "left"), [("normal", 3500), ("5m-only", 200), ("off", 0)])
async def test_the_countdown_runs_from_the_requests_start_and_follows_the_response(start, api, clock, mode, left):
    def slow(body):
        clock.time += 100
        return "Done."

    api.cache_mode = mode
    api.script(slow)
    await dispatch(await start(), "hi")
    assert seconds_left(await start(latest=True)) == left


async def test_the_warning_comes_once_before_expiry_with_the_true_prices(costly, api, clock, user):
    await pass_time(costly, clock, 3270)
    assert not costly.keeper.is_warning
    await pass_time(costly, clock, 300)
    assert costly.keeper.is_warning
    assert user.seen(Alert) == [Alert("The prompt cache expires in 5:00.")]
    assert pings(api) == []
    quoted = costly.keeper.stakes
    for price in (quoted.warm, quoted.cold):
        user.answers = ["send", None]
        await dispatch(costly, "hi")
        assert costly.conversation.state.bills[-1].cost.total == pytest.approx(price, rel=0.05)
        clock.time += 4000


async def test_it_stays_quiet_when_little_is_at_stake(session, api, clock, user):
    await dispatch(session, "hi")
    await pass_time(session, clock, 4000)
    await dispatch(session, "hi")
    assert (user.seen(Alert), user.questions) == ([], [])


async def test_keeping_warm_works_and_stops_before_it_costs_more_than_it_protects(costly, api, clock, user):
    last = api.last
    await dispatch(costly, "/warm")
    await pass_time(costly, clock, 3 * 3600)
    assert [ping.body["messages"] for ping in pings(api)] == [last["messages"]] * 3
    await dispatch(costly, "back")
    assert api.requests[-1].usage["cache_read_input_tokens"] > 60_000
    await dispatch(costly, "/warm")
    protected, spent = costly.keeper.stakes.loss, costly.conversation.state.spent
    await pass_time(costly, clock, 72 * 3600, step=120)
    assert protected * 0.9 < costly.conversation.state.spent - spent <= protected
    assert seconds_left(costly) == 0


async def test_a_ping_that_reads_nothing_is_the_last(costly, api, clock, user):
    await dispatch(costly, "/warm")
    api.cache_mode = "off"
    await pass_time(costly, clock, 3 * 3600)
    assert len(pings(api)) == 1
    assert "did not read the cache" in user.notices


async def test_the_cache_is_kept_warm_while_a_tool_runs(start, api, clock, project):
    api.cache_mode = "5m-only"
    session = await start(allow=["bash"])
    await chat(session, api, 2)
    api.script(Reply(tool_use("bash", command="until [ -e done ]; do sleep 0.02; done")))
    turn = asyncio.create_task(dispatch(session, "build"))
    await until(lambda: session.conversation.state.running_calls)
    await pass_time(session, clock, 900)
    (project / "done").touch()
    await turn
    assert len(pings(api)) == 3
    assert reads_all_of(api.requests[-1], pings(api)[0])


async def test_the_warning_comes_during_a_permission_prompt(costly, api, clock, user):
    async def slow_answer(question):
        await pass_time(costly, clock, 3500)
        return "no"

    user.ask = slow_answer
    api.script(Reply(tool_use("bash", command="make")))
    await dispatch(costly, "build")
    assert len(user.seen(Alert)) == 1


async def test_away_recommends_by_the_length_of_the_absence(costly, api, clock, user):
    assert "outlasts" in await dispatch(costly, "/away 20m")
    user.answers = [lambda question: question.with_yes] * 2
    await dispatch(costly, "/away 2h")
    await pass_time(costly, clock, 2 * 3600)
    assert (len(pings(api)), seconds_left(costly) > 0) == (2, True)
    await dispatch(costly, "/away 3d")
    assert costly.conversation.window.compactions == 1


async def test_a_cold_send_is_priced_and_trims_by_default(costly, api, clock, user):
    configure("# my note\n[permissions]\ndeny = []\n")
    clock.time += 7200
    user.answers = [None]
    with pytest.raises(UserError, match="Not sent"):
        await dispatch(costly, "back again")
    assert user.seen(ReturnedText) == [ReturnedText("back again")]
    assert list(user.questions[0].options) == ["trim", "send"]
    user.answers = ["trim", "keep-warm"]
    await dispatch(costly, "back again")
    assert api.requests[-1].prompt_tokens < 25_000
    assert config_path().read_text() == 'when_idle = "keep-warm"\n# my note\n[permissions]\ndeny = []\n'


async def test_a_cold_send_can_start_fresh_from_the_tasks_handoff(session, api, clock, user):
    await dispatch(session, "the task")
    await dispatch(session, "/handoff")
    await dispatch(session, "Never use tabs.")
    await read_files(session, api, 8, words=6000)
    clock.time += 7200
    user.answers = ["fresh"]
    await dispatch(session, "back again")
    assert (len(api.last["messages"]), last_text(api.last)) == (1, "back again")
    assert all(part in sent_text(api.last) for part in ("<handoff", "Never use tabs."))


@pytest.mark.parametrize(("policy", "ping_count", "compactions"), [("keep-warm", 6, 0), ("compact", 0, 1)])
async def test_a_standing_policy_acts_within_its_cap(costly, api, clock, policy, ping_count, compactions):
    await dispatch(costly, f"/set when_idle {policy}")
    await dispatch(costly, "/set idle_cap_usd 0.05")
    spent = costly.conversation.state.spent
    await pass_time(costly, clock, 12 * 3600, step=60)
    assert (len(pings(api)), costly.conversation.window.compactions) == (ping_count, compactions)
    assert costly.conversation.state.spent - spent <= 0.05


async def test_an_unexpected_miss_is_explained_and_an_expected_one_is_not(session, api, user):
    await chat(session, api, 4)
    await dispatch(session, "/compact")
    await chat(session, api, 1)
    assert "Cache miss" not in user.notices
    api.cache_mode = "off"
    before = api.last
    await dispatch(session, "hi")
    assert extends(api.last, before)
    assert "began exactly as the last one did, and the API names no change" in user.notices


async def test_a_change_of_model_or_effort_is_priced_first(costly, user):
    user.answers = ["no", "no"]
    for line in ("/model opus-5-6", "/effort max"):
        assert await dispatch(costly, line) == "Nothing was changed."
    assert all("instead of $0.01" in question.detail for question in user.questions)
    assert (costly.conversation.window.model.id, costly.conversation.window.effort) == ("claude-sonnet-5-6", None)


async def test_after_an_edit_nothing_is_pinged_and_a_cold_send_is_still_priced(costly, api, clock, user):
    user.answers = ["yes"]
    await dispatch(costly, f"/elide {next(item.id for item in costly.conversation.window.items if item.call)}")
    with pytest.raises(UserError, match="was edited"):
        await dispatch(costly, "/warm")
    await pass_time(costly, clock, 4000)
    await dispatch(costly, "hi")
    assert pings(api) == []
    assert "lapsed" in user.questions[1].title


async def test_a_cold_window_that_trimming_cannot_halve_is_compacted_at_the_quoted_price(session, api, clock, user):
    await chat(session, api, 18, words=3000)
    clock.time += 7200
    spent = session.conversation.state.spent
    await dispatch(session, "back again")
    quoted = float(user.questions[0].options["compact"].rpartition("$")[2])
    assert api.requests[-1].prompt_tokens < 30_000
    assert session.conversation.state.spent - spent == pytest.approx(quoted, abs=0.05)
