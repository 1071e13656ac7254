import pytest

from benchmarks.accuracy import transcripts
from benchmarks.retention import Score, conversation, load, run_ours
from sessiontui.commands.table import dispatch
from sessiontui.compaction.dead_weight import dead_weight
from sessiontui.compaction.plan import plan_compaction
from sessiontui.compaction.words import carry_words
from sessiontui.config import Config
from sessiontui.journal.events import Entry
from sessiontui.session.xray import Xray
from sessiontui.window.budget import Budget
from sessiontui.window.tokens import Estimator
from tests.support import call_tool, is_summary_request, needs_data, prose

ESTIMATOR = Estimator("claude-sonnet-5-6")


async def test_unpinned_rules_outlive_five_compactions_by_a_summariser_that_keeps_nothing(api, project):
    data = load("held_out")
    api.default = lambda body: "Nothing." if is_summary_request(body) else "Noted."
    messages = conversation(data["rules"], data["chatter"], seed=7, pastes=20)
    text, share, compactions = await run_ours(project, messages, dispatch)
    score = Score.of(text, data["rules"])
    assert (compactions, score.pins, score.orphaned) == (5, 10, 0)
    assert score.kept >= 0.99 * score.standing
    assert share < 0.15


@needs_data
@pytest.mark.parametrize("path", transcripts(), ids=lambda path: path.stem)
def test_every_changed_path_of_a_real_transcript_survives(path):
    window = Xray(path, Config()).report().window
    results = [item for item in window.history if item.call and not item.block.get("is_error")]
    calls = [item.call.block for item in results if item.call.block["name"] in ("Write", "Edit", "MultiEdit")]
    plan = plan_compaction(window, Budget(120_000), [], "manual", (window.items[0], window.items[-1]))
    window.apply(Entry(10**6, 0, plan.edit("")))
    shown = "\n".join(item.text for item in window.items)
    assert all(item.origin == "app" for item in window.items)
    assert [call["input"]["file_path"] for call in calls if call["input"]["file_path"] not in shown] == []


def test_messages_that_fit_are_carried_byte_for_byte():
    messages = ["Fix  this.\n\n    x = [1,\n\t2]\nOk?  Да.", "e.g. this… 好。的"]
    assert carry_words(messages, 1000, ESTIMATOR) == messages


def test_a_long_paste_becomes_a_stub_that_keeps_its_rule():
    (kept,) = carry_words([f"Here is the log.\n{prose(1500)}\nNever restart it.\n{prose(1500)}\nWhy?"], 2000, ESTIMATOR)
    assert kept.startswith("Here is the log.")
    assert "[…] Never restart it. […]" in kept
    assert len(kept) < 300


@pytest.mark.parametrize("share", range(10, 130, 10))
def test_at_any_share_a_withdrawal_outlasts_its_rule(share):
    messages = [
        "Never deploy on Fridays.",
        "Why is it slow?",
        "Fridays suit me nowadays.",
        "Always sign commits.",
        "Hm.",
    ]
    kept = carry_words(messages, share * 4, ESTIMATOR) if share > 60 else carry_words(messages * 3, share, ESTIMATOR)
    text = "\n".join(kept)
    assert text.rfind("Never deploy") <= text.rfind("Fridays suit")


async def test_dead_weight(start, api, project):
    session = await start(allow=["bash", "edit"])
    for name in ("a", "b", "c"):
        (project / name).write_text(prose(300, name))
    for name in ("a", "a", "b", "c"):
        await call_tool(session, api, "read", path=name)
    await call_tool(session, api, "edit", path="b", old="line 3 ", new="")
    for _ in range(2):
        await call_tool(session, api, "bash", command="seq 300")
    window = session.conversation.window
    found = {(window.by_id[name].label, reason) for name, reason in dead_weight(window).items()}
    assert found == {("read  a", "read again"), ("read  b", "changed since"), ("bash  seq 300", "repeated")}


def test_a_long_task_that_fits_is_carried_whole():
    task = "\n".join(f"Requirement {number}: the report lists column {number} by date." for number in range(300))
    assert carry_words([task, "go on"], 15_000, ESTIMATOR) == [task, "go on"]


@pytest.mark.parametrize("retort", ["Scratch that.", "Oops, wrong chat."])
def test_a_retort_stays_with_each_rule_that_it_takes_back(retort):
    chatter = [f"Why is page {number} of the long report still so slow?" for number in range(50)]
    messages = ["Never use pandas here.", retort, "Always write in French.", retort]
    assert carry_words([*messages, *chatter], 200, ESTIMATOR)[:4] == messages
