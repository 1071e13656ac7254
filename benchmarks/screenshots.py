"""Regenerates screenshots/ from the real app, talking to a scripted model."""

import asyncio
import os
import sys
from pathlib import Path

import resvg_py

from benchmarks.harness import scratch
from tests.fake_api import FakeApi, Reply, thinking, tool_use
from tests.support import FakeClock, blocks, configure, until
from tests.ui.driver import running_app

FOLDER = Path(__file__).parents[1] / "screenshots"
SUMMARY = """\
## Goal
Make the login test pass.

## Findings
The fixture builds its token before the clock is frozen, so the token has expired by the time it is checked.

## Unverified
The full suite has not been run."""
ANSWER = """\
The fixture builds its token **before** the clock is frozen, so it has already expired:

```python
token = make_token(ttl=TTL)
freeze(NOW)
```

I swapped the two lines. The full suite has not been run yet."""
FUNCTION = "def check_{0}(token, now):\n    return token.issued + token.ttl > now + {0}\n\n\n"
SOURCES = ("auth/tokens.py", "auth/session.py", "auth/login.py", "tests/test_login.py", "tests/clock.py")


def capture(ui, name):
    svg = ui.app.export_screenshot().replace("Fira Code", "DejaVu Sans Mono")
    (FOLDER / f"{name}.png").write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg, width=ui.app.size.width * 10)))


async def tour(api, project, clock, size, suffix):
    (project / "tests/conftest.py").write_text("token = make_token(ttl=TTL)\nfreeze(NOW)\n")
    async with running_app(project, clock, size, allow=["bash", "edit"]) as ui:
        await ui.send("/pin --ask write(migrations/) Ask before touching migrations/")
        for number, name in enumerate(SOURCES):
            (project / name).write_text("".join(FUNCTION.format(n) for n in range(150 + 25 * number)))
            api.script(
                Reply(thinking("Reading it first.", tokens=2000), tool_use("read", path=name)), "It looks sound."
            )
            await ui.send(f"is {name} involved?")
        swap = {"old": "token = make_token(ttl=TTL)\nfreeze(NOW)", "new": "freeze(NOW)\ntoken = make_token(ttl=TTL)"}
        thought = thinking("The failure depends on time, so the fixture is the suspect.", tokens=3000)
        api.script(Reply(thought, tool_use("edit", path="tests/conftest.py", **swap)), ANSWER, SUMMARY)
        await ui.send("why does the login test fail?")
        clock.time += 3552
        await ui.sees("Cache expires")
        capture(ui, f"chat{suffix}")
        await ui.press("ctrl+o", "e", "e")
        await ui.sees("Frees")
        capture(ui, f"inspector{suffix}")
        await ui.press("escape", "ctrl+r")
        await ui.sees("Before")
        capture(ui, f"review{suffix}")
        api.script(f"# Fix the login test\n\n{SUMMARY}\n\n## Next step\nRun the full suite.")
        await ui.press("escape", "ctrl+n")
        await ui.sees("Save and continue")
        await ui.press("enter")
        await ui.sees("Saved")
        await ui.press("ctrl+s")
        await ui.sees("Findings")
        capture(ui, f"summaries{suffix}")
        await ui.press("escape", "f8")
        await ui.sees("Default")
        capture(ui, f"settings{suffix}")


async def subagents(api, project, clock, size, suffix):
    """In the light theme."""
    server = f"command = '{sys.executable}'\nargs = ['-m', 'mcp_server_time']"
    configure(f"theme = 'light'\n[mcp.time]\n{server}")

    def answer(body):
        done = len(blocks(body, "tool_result"))
        if "subagent in" in body["system"][0]["text"]:
            return Reply(tool_use("read", path=SOURCES[done])) if done < 3 else Reply(ANSWER, hold_after=1)
        tasks = ("Find every caller of make_token", "Read the auth code and list what depends on the clock")
        return ANSWER if done else Reply("Both are noisy, so:", *(tool_use("delegate", task=task) for task in tasks))

    api.default = answer
    async with running_app(project, clock, size) as ui:
        await ui.type("what else depends on the clock?")
        await until(lambda: ui.text.count(f"read  {SOURCES[2]}") == 2)
        capture(ui, f"subagents{suffix}")
        await until(lambda: api.release() or not ui.session.is_busy)
        await ui.type("/mcp")
        await ui.sees("never used")
        capture(ui, f"mcp{suffix}")


async def first_run(api, project, clock, size, suffix):
    configure("")
    del os.environ["ANTHROPIC_API_KEY"]
    async with running_app(project, clock, size) as ui:
        await ui.sees("keyring")
        capture(ui, f"first-run{suffix}")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for size, suffix in (((140, 36), ""), ((80, 24), "-80x24")):
        clock = FakeClock()
        with FakeApi(clock=clock.now) as api, scratch(api.url) as project:
            for folder in ("auth", "tests"):
                (project / folder).mkdir()
            for scene in (tour, subagents, first_run):
                asyncio.run(scene(api, project, clock, size, suffix))
