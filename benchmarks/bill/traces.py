"""Recorded sessions, of which only the sizes and times are known."""

import json
from dataclasses import dataclass

from tests.support import DATA

SOURCE = DATA / "usage-traces.jsonl"
FIRST_MESSAGE = 50  # tokens; the recording cannot tell it from the recorded client's own prompt


@dataclass(frozen=True)
class Step:
    """One recorded request."""

    at: float  # seconds into the session
    starts_turn: bool
    added: int  # tokens of user text or tool output since the last reply
    output: int


def load_traces() -> dict[str, list[Step]]:
    """By id, longest first."""
    rows = [json.loads(line) for line in SOURCE.read_text().splitlines()]
    rows.sort(key=lambda row: -len(row["requests"]))
    return {row["id"]: _steps(row["requests"]) for row in rows}


def _steps(requests: list[list[int]]) -> list[Step]:
    steps, at, known = [], 0, 0
    for gap, starts_turn, *prompt, output in requests:
        at += max(0, gap)
        added = max(0, sum(prompt) - known) if steps else FIRST_MESSAGE  # a fall is a recorded compaction
        steps.append(Step(at, bool(starts_turn) or not steps, added, output))
        known = sum(prompt) + output
    return steps
