import pytest

from sessiontui.commands.table import dispatch
from sessiontui.compaction.losses import details_leaving
from sessiontui.errors import UserError
from sessiontui.session.report import Report
from tests.fake_api import Failure, Reply, thinking, tool_use
from tests.support import (
    SUMMARY,
    blocks,
    call_tool,
    chat,
    configure,
    extends,
    is_summary_request,
    last_text,
    prose,
    read_files,
    reads_all_of,
    sent_text,
)


@pytest.fixture
async def small(start):
    configure("budget = 12000")
    return await start(allow=["bash", "write"])


def summary_requests(api):
    return [request for request in api.requests if is_summary_request(request.body)]


async def test_meter_inspector_forecast_and_trigger_agree(small, api):
    conversation, warned = small.conversation, []
    while not conversation.window.compactions:
        total = conversation.window.total
        report = Report.of(conversation).as_json()
        assert total == sum(report["categories"].values()) == sum(item["tokens"] for item in report["items"])
        forecast = conversation.forecast(running=False)
        warned.append(forecast.is_near)
        await chat(small, api, 1)
        assert conversation.window.compactions == (forecast.left == 0) == (total >= 12000)
    assert warned[-3:] == [True] * 3
    assert not any(warned[:5])


async def test_eliding_is_enough_for_tool_output_and_needs_no_model_call(small, api, user):
    await read_files(small, api, 11, words=700)
    window = small.conversation.window
    assert (window.compactions, summary_requests(api)) == (1, [])
    assert window.edits[0].event.stubs
    assert "[elided: ok" in sent_text(api.last)
    assert "file10 line 3" in sent_text(api.last)
    assert "Compacted automatically" in user.notices


async def test_the_summary_reads_the_warm_unedited_window_and_ends_at_half_the_budget(small, api):
    while not small.conversation.window.compactions:
        await chat(small, api, 1)
    earlier, summary, after = api.requests[-3:]
    assert extends(summary.body, earlier.body)
    assert reads_all_of(summary, earlier)
    assert 1000 < after.prompt_tokens - api.requests[0].prompt_tokens < 6000 - api.requests[0].prompt_tokens
    assert not blocks(after.body, "thinking")
    assert "Pause the work" not in sent_text(after.body)


async def test_the_meter_is_counted_again_after_an_edit(session, api):
    await chat(session, api, 5)
    await dispatch(session, "/compact")
    shown = session.conversation.window.total
    await dispatch(session, "x")
    assert len(api.counted) == 1
    assert api.requests[-1].prompt_tokens == pytest.approx(shown, abs=8)


async def test_in_mid_turn_the_round_is_closed_and_no_command_runs_twice(small, api, project):
    (project / "big.txt").write_text(prose(800))
    steps = iter(range(30))

    def agent(body):
        if is_summary_request(body):
            return SUMMARY
        step = next(steps, None)
        call = tool_use("bash", command=f"echo {step} >> ran; cat big.txt")
        return "Finished." if step is None else Reply(thinking("Hm.", tokens=60), prose(200), call)

    api.default = agent
    await dispatch(small, "do the long task")
    assert summary_requests(api)
    assert (project / "ran").read_text().split() == [str(step) for step in range(30)]
    assert "do the long task" in sent_text(api.last)
    assert "cat big.txt`: exit 0" in sent_text(api.last)
    assert "Pause the work" not in sent_text(api.last)


async def test_switched_off_nothing_is_compacted_even_in_a_fork(start, api):
    configure('budget = 6000\nauto_compact = "off"')
    session = await start()
    await chat(session, api, 5)
    await dispatch(session, "/fork")
    await chat(session, api, 5)
    assert session.conversation.window.compactions == 0
    assert str(session.conversation.forecast(running=False)) == "over budget, auto-compaction off"


async def test_set_to_ask_a_no_holds_for_a_while(start, api, user):
    configure('budget = 12000\nauto_compact = "ask"')
    session = await start()
    user.answers = ["no", "yes"]
    while not user.questions:
        await chat(session, api, 1)
    await dispatch(session, "a small one")
    assert (len(user.questions), session.conversation.window.compactions) == (1, 0)
    await chat(session, api, 4)
    assert (len(user.questions), session.conversation.window.compactions) == (2, 1)


async def test_ten_pins_outlive_five_compactions_a_restart_and_a_handoff(start, api):
    pins = [f'Rule {n}: keep  <b>"{n}"</b> & \\n [/x] ёж\n\tsecond line' for n in range(10)]
    session = await start()
    for pin in pins:
        await dispatch(session, f"/pin {pin}")
    for _ in range(5):
        await chat(session, api, 3)
        await dispatch(session, "/compact")
    assert session.conversation.window.compactions == 5
    session = await start(latest=True)
    await dispatch(session, "/handoff")
    await dispatch(session, "go on")
    conversation = [request for request in api.requests if not is_summary_request(request.body)]
    assert all(sent_text(request.body).count(pin) == 1 for request in conversation for pin in pins)


async def test_the_latest_request_is_there_verbatim_and_last(session, api):
    await dispatch(session, "Do task X")
    await chat(session, api, 3)
    api.script(prose(3000))
    await dispatch(session, "Now do task Y,  exactly so")
    await dispatch(session, "/compact")
    await dispatch(session, "go")
    assert "- question talk2\n- Now do task Y,  exactly so\n</user-messages>" in sent_text(api.last)


async def test_a_rule_never_survives_without_its_withdrawal(small, api):
    await dispatch(small, "Never use the requests library.")
    await chat(small, api, 2)
    await dispatch(small, "The requests library is back in favour here.")
    for round_number in range(5):
        for number in range(12):
            await dispatch(small, f"Always keep widget {round_number}-{number} below its limit of {number} grams.")
        await chat(small, api, 2)
        await dispatch(small, "/compact")
        await dispatch(small, "go")
        text = sent_text(api.last)
        assert text.find("Never use the requests") <= text.find("back in favour")


async def test_code_carries_files_commands_errors_and_sources(small, api):
    await call_tool(small, api, "write", path="src/made.py", content="x = 1\n")
    await call_tool(small, api, "read", path="missing.txt")
    await call_tool(small, api, "bash", command="echo 'KeyError: user_id'; exit 3")
    api.script("See https://example.org/paper.")
    await dispatch(small, "source?")
    await chat(small, api, 4)
    await dispatch(small, "/compact")
    carried = small.conversation.window.edits[-1].event.inserted[1].text
    for fact in (
        "## Files changed\n- src/made.py",
        "exit 3`: exit 3",
        ": KeyError: user_id",
        "- https://example.org/paper",
    ):
        assert fact in carried


async def test_each_stretch_is_summarised_once_and_old_chapters_stay_reachable(small, api):
    for number in range(7):
        await chat(small, api, 3, tag=f"topic{number}x")
        api.script(f"Chapter {number}.\n{prose(150, f'detail{number}')}")
        await dispatch(small, "/compact")
    chapters = [edit.event.chapter for edit in small.conversation.window.edits]
    places = [small.conversation.window.by_id[name].position for c in chapters for name in (c.first, c.last)]
    assert places == sorted(set(places))
    result = await call_tool(small, api, "recall", query=f"#chapter {chapters[0].first}")
    before_recall = sent_text(api.requests[-2].body)
    assert "detail6 line 15" in before_recall
    assert "detail0 line 15" not in before_recall
    assert f'recall "#chapter {chapters[0].first}"' in before_recall
    assert "detail0 line 15" in result["content"]


@pytest.mark.parametrize("command", ["/compact", "/handoff"])
async def test_a_session_bigger_than_the_window_is_summarised_in_pieces(session, api, command):
    api.add_model("small", window=10_000)
    await chat(session, api, 14)
    await dispatch(session, "/model small")
    assert session.conversation.window.total > 12_000
    await dispatch(session, command)
    pieces = summary_requests(api)
    assert len(pieces) >= 2
    assert "talk0 line 1 " in sent_text(pieces[0].body)
    await dispatch(session, "go")
    assert api.requests[-1].prompt_tokens < 6000


async def test_when_what_must_stay_is_too_big_it_tries_once_and_explains(session, api, user):
    await dispatch(session, f"/pin {prose(4000)}")
    await chat(session, api, 3)
    await dispatch(session, "/set budget 4000")
    for _ in range(3):
        await dispatch(session, "hi")
    assert len(summary_requests(api)) == 1
    assert "still over its budget. Largest items: 1 pin restated" in user.notices


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([Reply(" ")], "empty"),
        ([Reply("No.", stop_reason="refusal")], "refused"),
        ([Reply("Half a", stop_reason="max_tokens")], "cut off"),
        ([Reply(tool_use("bash", command="ls"))], "called a tool"),
        ([prose(9000)], "longer than"),
        ([Failure(529)] * 4, "529"),
    ],
)
async def test_a_bad_summary_changes_nothing_and_the_facts_alone_are_offered(session, api, user, answers, cause):
    await chat(session, api, 4)
    before = list(session.conversation.window.items)
    api.script(*answers)
    with pytest.raises(UserError, match=f"{cause}.*--facts"):
        await dispatch(session, "/compact")
    assert session.conversation.window.items == before
    api.script(*answers)
    user.answers = ["facts"]
    await dispatch(session, "/compact")
    await dispatch(session, "go")
    assert "question talk0" in sent_text(api.last)
    assert "talk0 line" not in sent_text(api.last)


async def test_a_failed_automatic_summary_does_not_end_the_turn(small, api, user):
    api.default = lambda body: Reply(" ") if is_summary_request(body) else prose(600)
    while not summary_requests(api):
        await dispatch(small, "more")
    await dispatch(small, "more")
    assert (len(summary_requests(api)), small.conversation.window.compactions) == (1, 0)
    assert "it was empty. The history is unchanged" in user.notices


async def test_compacting_twice_does_nothing_the_second_time(session, api):
    await chat(session, api, 6)
    await dispatch(session, "/compact")
    assert await dispatch(session, "/compact") == "Nothing new to compact."
    assert len(summary_requests(api)) == 1


async def test_review_cancel_then_edit_keep_and_accept(session, api, user):
    api.script("The limit is MAX_RETRY_COUNT in lib/net/retry.py, at 4500 ms.")
    await dispatch(session, "what is the limit?")
    await chat(session, api, 4)
    before = await dispatch(session, "/request")
    user.answers = [None]
    await dispatch(session, "/compact the retries")
    assert await dispatch(session, "/request") == before
    assert last_text(api.last).endswith("focus on: the retries")
    plan = user.reviews[0].plan
    leaving = {(d.kind, d.text) for d in details_leaving(plan.window.items, plan.window.edited(plan.edit(SUMMARY)))}
    assert {("env", "MAX_RETRY_COUNT"), ("path", "lib/net/retry.py"), ("number", "4500 ms")} <= leaving
    user.answers = [lambda review: review.plan.edit("My own summary", ("MAX_RETRY_COUNT",))]
    await dispatch(session, "/compact")
    await dispatch(session, "go")
    assert "My own summary\nKept by the user:\n- MAX_RETRY_COUNT" in sent_text(api.last)


async def test_a_range_in_the_middle_and_then_the_rest(session, api):
    await chat(session, api, 6)
    typed = [item for item in session.conversation.window.items if item.origin == "typed"]
    api.script("Middle chapter.")
    await dispatch(session, f"/compact --from {typed[2].id} --to {typed[3].id}")
    await dispatch(session, "go")
    text = sent_text(api.last)
    assert text.index("talk1 line") < text.index("Middle chapter.") < text.index("talk4 line")
    assert "talk2 line" not in text
    await chat(session, api, 3, tag="later")
    await dispatch(session, "/compact")
    await dispatch(session, "go")
    text = sent_text(api.last)
    assert text.count("Middle chapter.") == 1
    assert "- question talk1\n- question talk2\n- question talk3\n- question talk4" in text


async def test_undo_after_more_turns_and_a_restart_gives_old_history_and_new_turns(start, api):
    session = await start()
    await chat(session, api, 5)
    before = api.last
    await dispatch(session, "/compact")
    await chat(session, api, 2, tag="new")
    session = await start(latest=True)
    await dispatch(session, "/undo")
    await dispatch(session, "go")
    assert extends(api.last, before)
    assert "new0 line" in sent_text(api.last)
    assert "new1 line" in sent_text(api.last)


async def test_an_undone_automatic_compaction_does_not_fire_again_at_once(small, api):
    while not small.conversation.window.compactions:
        await chat(small, api, 1)
    await dispatch(small, "/undo")
    await chat(small, api, 1)
    assert small.conversation.window.compactions == 0
    await chat(small, api, 4)
    assert small.conversation.window.compactions == 1


async def test_elide_and_restore_show_the_cache_cost_first(session, api, user):
    await read_files(session, api, 4, words=6000)
    result = next(item for item in session.conversation.window.items if item.call)
    user.answers = ["yes", "yes"]
    await dispatch(session, f"/elide #{result.id}")
    assert "Rewrites" in user.questions[0].detail
    assert "Pays back in" in user.questions[0].detail
    await dispatch(session, "go")
    assert "file0 line 5 " not in sent_text(api.last)
    assert "file0 line 5 " in (await call_tool(session, api, "recall", query=f"#{result.id}"))["content"]
    await dispatch(session, f"/restore {result.id}")
    await dispatch(session, "go")
    assert blocks(api.last, "tool_result")[0]["content"] == result.text


async def test_undoing_an_edit_before_any_request_brings_the_warm_cache_back(session, api):
    await chat(session, api, 5)
    cache, before = session.conversation.cache, api.requests[-1]
    warm = cache.tokens
    await dispatch(session, "/compact --facts")
    assert cache.tokens < warm
    await dispatch(session, "/undo")
    assert (cache.tokens, cache.was_rewritten) == (warm, False)
    await dispatch(session, "go")
    assert reads_all_of(api.requests[-1], before)
