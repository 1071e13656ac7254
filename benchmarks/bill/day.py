"""A trace filled with text: what the user types, the model says and the tools print. All clients share it."""

import math
from dataclasses import dataclass

from tests.fake_api.counting import TOOL_FRAMING, TURN_FRAMING

from .filler import Code, prose
from .traces import Step

LARGEST_RESULT = 5000  # tokens; below every client's cap on one result
_CALL = 35  # tokens of a reply that one tool call takes


@dataclass(frozen=True)
class Scene:
    """One request of the main loop, and its reply."""

    at: float
    typed: str  # the user's message, if a turn starts here
    said: str
    output: int  # tokens billed for the reply
    files: dict[str, str]  # name to text; the reply prints each with one shell call


def fill(steps: list[Step]) -> list[Scene]:
    code, scenes = Code(), []
    for number, (step, following) in enumerate(zip(steps, [*steps[1:], None], strict=True)):
        sizes = _result_sizes(following.added) if following and not following.starts_turn else []
        files = {f"out/{number}-{part}.txt": code.take(size) for part, size in enumerate(sizes)}
        typed = prose(step.added - 2 * TURN_FRAMING, f"user {number}") if step.starts_turn else ""
        said = prose(step.output - _CALL * len(files), f"model {number}")
        scenes.append(Scene(step.at, typed, said, step.output, files))
    return scenes


def _result_sizes(added: int) -> list[int]:
    parts = max(1, math.ceil(added / LARGEST_RESULT))
    return [max(1, (added - 2 * TURN_FRAMING) // parts - TOOL_FRAMING)] * parts
