"""A simulation: the recorded usage traces under the product's own policy code, for several settings."""

import json
from itertools import accumulate

from sessiontui.config import Config
from sessiontui.economy.prices import Prices
from sessiontui.journal.events import Billed, Usage
from sessiontui.policy.replay import replay, steps_of
from tests.support import DATA

MODEL = "claude-sonnet-5-6"
NO_TRIM = 1e9
SETTINGS = {
    "defaults (1h cache, 120k budget, shrink when cold)": Config(),
    "5m cache": Config(cache_lifetime="5m"),
    "no shrinking when cold": Config(quiet_below_usd=NO_TRIM),
    **{f"{size}k budget": Config(budget=size * 1000) for size in (60, 90, 160, 200)},
}


def recorded_traces():
    for line in (DATA / "usage-traces.jsonl").read_text().splitlines():
        rows = json.loads(line)["requests"]
        times = accumulate(row[0] for row in rows)
        bills = [
            Billed("turn", MODEL, at, Usage(*row[2:]), None, str(n))
            for n, (at, row) in enumerate(zip(times, rows, strict=True))
        ]
        yield bills, steps_of(bills, {str(n) for n, row in enumerate(rows) if row[1]})


def main():
    traces = list(recorded_traces())
    recorded = sum(Prices({}).total(MODEL, bill.usage) for bills, _ in traces for bill in bills)
    requests = sum(len(steps) for _, steps in traces)
    print(f"{len(traces)} traces, {requests} requests, recorded bill ${recorded:.2f} at {MODEL} prices\n")
    print("| Setting | Bill | Share of recorded | With a tenth read again | Requests per summary | Per trim |")
    print("|---|---|---|---|---|---|")
    for name, config in SETTINGS.items():
        plain, reread = ([replay(steps, MODEL, config, share) for _, steps in traces] for share in (0, 0.1))
        cost, cost_reread = (sum(outcome.cost for outcome in outcomes) for outcomes in (plain, reread))
        summaries, trims = (sum(getattr(outcome, kind) for outcome in plain) for kind in ("summaries", "trims"))
        print(
            f"| {name} | ${cost:.2f} | {cost / recorded:.3f} | {cost_reread / recorded:.3f} "
            f"| {requests / max(1, summaries):.0f} | {requests / max(1, trims):.0f} |"
        )
    print("\n| Longest traces, defaults | Bill | With a tenth read again |\n|---|---|---|")
    for _, steps in sorted(traces, key=lambda trace: -len(trace[1]))[:3]:
        plain, reread = (replay(steps, MODEL, Config(), share).cost for share in (0, 0.1))
        print(f"| {len(steps)} requests | ${plain:.2f} | ${reread:.2f} |")


if __name__ == "__main__":
    main()
