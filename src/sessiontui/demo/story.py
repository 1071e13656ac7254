"""What the tour's project holds, and what its scripted model says."""

from typing import Any

_LOG_LINES = 165
CONFIG = """\
model = "scripted-demo"
budget = 40000
quiet_below_usd = 0.05

[prices.scripted-demo]
input = 2
output = 10
cache_read = 0.1
"""
FILES = {
    "tests/conftest.py": "def session():\n    token = make_token(ttl=60)\n    freeze(NOW)\n    return login(token)\n",
    **{
        f"logs/run{run}.log": "".join(
            f"0{run}:{line // 60:02}:{line % 60:02} worker {line % 7} POST /login "
            + ("401 TokenExpiredError\n" if line == 11 * run else f"200 in {(line * run) % 97} ms\n")
            for line in range(_LOG_LINES)
        )
        for run in range(1, 10)
    },
}

FIRST = "Why does the login test fail?"
SECOND = "Is it the same in the older runs?"
RULE = "Never change migrations/ without asking."
OFF_SCRIPT = "I am a script, and know only the tour's lines. Quit, and run `sessiontui` to connect a real model."
_FINDING = "The fixture in `tests/conftest.py` makes its token **before** it freezes the clock"


def _read(*paths: str) -> list[dict[str, Any]]:
    return [{"name": "read", "input": {"path": path}} for path in paths]


# A cue in the last message -> the replies that follow it, each a list of texts and tool calls.
REPLIES: dict[str, list[list[Any]]] = {
    "Summarise the conversation": [
        [
            f"## Goal\nFind why the login test fails.\n\n## Findings\n{_FINDING}. "
            "All nine runs show `TokenExpiredError`.\n\n## Open work\nSwap the two lines."
        ]
    ],
    "Write a handoff": [
        [
            f"# Fix the login test\n\n## Goal\nMake the login test pass.\n\n## Findings\n{_FINDING}.\n\n"
            "## Not verified\nNo test has been run.\n\n## Next step\nCall `freeze(NOW)` first, and run the tests."
        ]
    ],
    FIRST: [
        ["I will read the fixture and the latest logs.", *_read("tests/conftest.py", "logs/run9.log")],
        _read("logs/run8.log"),
        [f"{_FINDING}, so it has expired:\n\n```python\n{FILES['tests/conftest.py']}```"],
    ],
    SECOND: [
        *(_read(f"logs/run{run}.log") for run in range(7, 0, -1)),
        ["Yes. All nine runs fail with `TokenExpiredError`, so this is no flake."],
    ],
}
