"""python -m benchmarks.faults [--kills N] [--turns N] [--seed N]. Exits with 1 if anything went wrong."""

import argparse
import sys

from benchmarks.faults.kills import kill_repeatedly
from benchmarks.faults.soak import soak


def listed(counts):
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())


def kill_rows(tally):
    yield "Kills", listed(tally.kills)
    yield "Last event before a kill", listed(tally.last_events)
    yield "Events and tool calls audited", f"{tally.events:,} and {tally.calls:,}"
    yield "Lost events, repeated calls, torn files, failed resumes", len(tally.faults)


def soak_rows(name, outcome):
    (start, low, _), (end, high, _) = outcome.samples[len(outcome.samples) // 2 - 1], outcome.samples[-1]
    yield f"{name}: {end:,} turns, {outcome.requests:,} requests", listed(outcome.injected)
    yield "Refused requests, or requests without the pin", len(outcome.faults)
    yield "Python's heap at each eighth, MB", ", ".join(f"{size / 1e6:.1f}" for _, size, _ in outcome.samples)
    yield "Peak resident memory, MB", ", ".join(f"{peak / 1000:.0f}" for *_, peak in outcome.samples)
    yield "Heap growth over the second half", f"{(high - low) / (end - start):,.0f} bytes a turn"
    yield "What grew most", ", ".join(f"`{line}` {size / 1000:.0f} KB" for line, size in outcome.growth)


def show(rows):
    for name, value in rows:
        print(f"| {name} | {value} |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    for name, default in (("--kills", 200), ("--turns", 2000), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    print("| Check | Result |\n|---|---|")
    tally = kill_repeatedly(arguments.kills, arguments.seed)
    show(kill_rows(tally))
    faults = tally.faults
    for name, turns, handoffs in (("Soak", arguments.turns, True), ("Without handoffs", arguments.turns // 8, False)):
        if turns >= 8:
            outcome = soak(turns, arguments.seed, handoffs=handoffs)
            show(soak_rows(name, outcome))
            faults += outcome.faults
    sys.exit("\n".join(faults[:20]) or 0)


if __name__ == "__main__":
    main()
