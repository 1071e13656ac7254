"""Replay recorded working days through sessiontui, Claude Code and pi, and print the simulated bills."""

import argparse
import sys
from pathlib import Path

from . import peers
from .clients import CLIENTS
from .day import fill
from .replay import ReplayError, replay
from .report import Results, report
from .traces import SOURCE, load_traces

_DEFAULT_TRACES = 3  # the longest


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if not SOURCE.exists():
        sys.exit(f"The traces are not at {SOURCE}.")
    traces = load_traces()
    if arguments.list:
        for name, steps in traces.items():
            print(f"{name}: {len(steps)} requests, {sum(step.starts_turn for step in steps)} turns")
        return
    chosen = arguments.traces or list(traces)[:_DEFAULT_TRACES]
    if unknown := [name for name in chosen if name not in traces]:
        parser.error(f"no such trace: {', '.join(unknown)}; --list names them")
    clients = [client for client in CLIENTS if not arguments.only or client.name in arguments.only]
    if any(client.is_peer for client in clients):
        peers.install(arguments.cache)
        peers.isolate()
    results: Results = {name: {} for name in chosen}
    for name, day in results.items():
        scenes = fill(traces[name])
        for client in clients:
            try:
                tally = day[client] = replay(client, scenes, peers.programs(arguments.cache))
            except ReplayError as error:
                sys.exit(f"{name}, {client.label}: {error}")
            print(f"{name}, {client.label}: ${tally.bill:.2f} in {tally.seconds:.0f} s", file=sys.stderr)
    print(report(results))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.bill", description=__doc__)
    add = parser.add_argument
    add("--traces", nargs="+", metavar="ID", help=f"the days to replay (default: the {_DEFAULT_TRACES} longest)")
    add("--list", action="store_true", help="list the traces")
    add("--only", nargs="+", choices=sorted({client.name for client in CLIENTS}), help="run only these clients")
    add("--cache", type=Path, default=peers.DEFAULT_CACHE, metavar="DIR", help="where npm installs the peers")
    return parser


if __name__ == "__main__":
    main()
