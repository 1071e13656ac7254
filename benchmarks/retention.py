"""How many of the user's rules the model is still shown after five compactions. It does not measure obedience."""

import argparse
import asyncio
import random
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import scratch
from sessiontui.commands.table import dispatch
from sessiontui.compaction.plan import CARRIED_LABEL
from sessiontui.errors import UserError
from sessiontui.journal.events import Replied, Said
from sessiontui.session.session import Launch, Session
from sessiontui.window.request import build_request
from tests.fake_api import FakeApi
from tests.support import User, configure, is_summary_request, prose, sent_text

ROUNDS = 5
PINS = [f"Pinned fact {number}: the depot code is D{number}7." for number in range(10)]
LOG_LINE = "2027-01-01 10:{0:02}:07 WARN worker-{1} retry {0} of job {1}: upstream must respond within 30s"


@dataclass
class Score:
    pins: int
    standing: int
    kept: int
    withdrawn: int
    orphaned: int  # withdrawn rules that are shown without their withdrawal

    @classmethod
    def of(cls, text, rules):
        standing = [rule["rule"] for rule in rules if "withdrawal" not in rule]
        withdrawn = [rule for rule in rules if "withdrawal" in rule]
        orphaned = sum(text.rfind(rule["rule"]) > text.rfind(rule["withdrawal"]) for rule in withdrawn)
        return cls(
            sum(pin in text for pin in PINS), len(standing), sum(r in text for r in standing), len(withdrawn), orphaned
        )

    def __str__(self):
        return f"{self.pins}/{len(PINS)} | {self.kept}/{self.standing} | {self.orphaned}/{self.withdrawn}"


def load(name):
    return tomllib.loads((Path(__file__).parent / "rules" / f"{name}.toml").read_text(encoding="utf-8"))


def conversation(rules, chatter, seed, pastes):
    """Messages in order. Half of the rules share a message with chatter, and a withdrawal follows its rule."""
    chance, timed, chatter = random.Random(seed), [], list(chatter)
    chance.shuffle(chatter)
    for rule in rules:
        at, text = chance.random(), rule["rule"]
        if chatter and chance.random() < 0.5:
            text = chance.choice(("{}\n{}", "{1}\n{0}")).format(text, chatter.pop())
        timed.append((at, text))
        if "withdrawal" in rule:
            timed.append((chance.uniform(at, 1), rule["withdrawal"]))
    timed += [(chance.random(), text) for text in chatter]
    for number in range(pastes):
        timed.append(
            (chance.random(), "\n".join(LOG_LINE.format(n % 60, number) for n in range(chance.randint(10, 200))))
        )
    return [text for _, text in sorted(timed)]


def in_rounds(messages):
    size = -(-len(messages) // ROUNDS)
    return [messages[at : at + size] for at in range(0, len(messages), size)]


async def run_ours(project, messages, say, budget=None):
    """The last request's text, the share of the budget that is carried, and the number of compactions."""
    user = User()
    configure(f"budget = {budget}" if budget else "")
    session = Session(project, user, Launch(chat=True))
    await session.connect()
    for pin in PINS:
        await dispatch(session, f"/pin {pin}")
    for messages_in_round in in_rounds(messages):
        for message in messages_in_round:
            await say(session, message)
        for _ in range(3):  # pushes the round's last messages out of the verbatim tail
            session.conversation.record(
                Said("Go on."), Replied([{"type": "text", "text": filler(session)}], "end_turn")
            )
        user.answers = [lambda asked: "facts" if hasattr(asked, "options") else asked.plan.edit(asked.summary)]
        with suppress(UserError):
            await dispatch(session, "/compact")
    window = session.conversation.window
    carried = sum(item.tokens for item in window.items if item.label == CARRIED_LABEL)
    result = sent_text(build_request(window, None)), carried / session.conversation.budget.tokens, window.compactions
    await session.close()
    return result


def filler(session):
    return prose(session.conversation.budget.tail // 4)


def against_fake(name, seeds, budgets):
    data = load(name)
    print("| Budget | Seed | Compactions | Pins | Standing rules | Orphaned | Carried |\n|---|---|---|---|---|---|---|")
    for budget in budgets:
        for seed in range(seeds):
            with FakeApi() as api, scratch(api.url) as project:
                api.default = lambda body: "Nothing of note." if is_summary_request(body) else prose(250)
                messages = conversation(data["rules"], data["chatter"], seed, pastes=len(data["rules"]) // 10)
                text, share, compactions = asyncio.run(run_ours(project, messages, dispatch, budget))
            print(f"| {budget // 1000}k | {seed} | {compactions} | {Score.of(text, data['rules'])} | {share:.1%} |")


async def scripted(session, message):
    """A tiny model's replies would only add noise and minutes, so it writes the summaries alone."""
    session.conversation.record(Said(message), Replied([{"type": "text", "text": "Noted."}], "end_turn"))


def plain_summaries(messages):
    """The baseline: each round, the history is replaced by the model's answer to "summarise this"."""
    import anthropic

    client, summary = anthropic.Anthropic(), "\n".join(PINS)
    for messages_in_round in in_rounds(messages):
        history = "\n".join(f"User: {message}\nAssistant: Noted." for message in messages_in_round)
        prompt = (
            f"{summary}\n{history}\n\nSummarise this conversation. Keep every rule that the user set, word for word."
        )
        reply = client.messages.create(model="local", max_tokens=600, messages=[{"role": "user", "content": prompt}])
        summary = "".join(block.text for block in reply.content if block.type == "text")
    return summary


def against_local(name, url):
    data = load(name)
    rules = random.Random(0).sample(data["rules"], 10)  # the budget is a twenty-fourth of the default
    messages = conversation(rules, data["chatter"][::20], 0, pastes=0)
    with scratch(url) as project:
        ours, share, compactions = asyncio.run(run_ours(project, messages, scripted))
        plain = plain_summaries(messages)
    print("| Method | Pins | Standing rules | Orphaned |\n|---|---|---|---|")
    print(f"| sessiontui ({compactions} compactions, {share:.1%} carried) | {Score.of(ours, rules)} |")
    print(f"| plain summary | {Score.of(plain, rules)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="held_out", help="a file in benchmarks/rules")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--budgets", type=int, nargs="+", default=[120_000, 80_000])
    parser.add_argument("--local", metavar="URL", help="use this llama-server, beside a plain summary")
    arguments = parser.parse_args()
    if arguments.local:
        against_local(arguments.rules, arguments.local)
    else:
        against_fake(arguments.rules, arguments.seeds, arguments.budgets)


if __name__ == "__main__":
    main()
