"""How each client is set up, started and recognised. Headless, each reads the user's message from stdin."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

MODEL = "claude-sonnet-5-6"


@dataclass(frozen=True)
class Stage:
    """The scratch surroundings of one replay."""

    home: Path
    project: Path
    clock_file: Path
    url: str
    key: str
    programs: Path  # where the peers are installed


@dataclass(frozen=True)
class Client:
    one_hour: bool = False  # whether a peer gets its 1-hour cache setting

    name: ClassVar[str]
    shell_tool: ClassVar[str] = "bash"
    summary_phrase: ClassVar[str]
    summary_form: ClassVar[str] = "{}"
    one_hour_setting: ClassVar[dict[str, str]] = {}
    is_peer: ClassVar[bool] = True

    @property
    def label(self) -> str:
        return f"{self.name}, {'1-hour cache' if self.one_hour else 'defaults'}"

    def prepare(self, stage: Stage) -> dict[str, str]:
        """Writes its settings, and returns what it needs in the environment."""
        return {}

    def interactive(self, stage: Stage) -> list[str]:
        raise NotImplementedError

    def command(self, stage: Stage) -> list[str]:
        """For one turn without the UI."""
        return [*self.interactive(stage), "-p"]


class Sessiontui(Client):
    name = "sessiontui"
    summary_phrase = "Pause the work"
    is_peer = False

    def interactive(self, stage: Stage) -> list[str]:
        return [str(Path(sys.executable).with_name("sessiontui")), "--model", MODEL]

    def command(self, stage: Stage) -> list[str]:
        return [sys.executable, "-P", str(Path(__file__).with_name("launcher.py")), str(stage.clock_file), MODEL]


class ClaudeCode(Client):
    name = "claude-code"
    shell_tool = "Bash"
    summary_phrase = "create a detailed summary"
    summary_form = "<summary>\n{}\n</summary>"  # without the tags it asks again
    one_hour_setting: ClassVar = {"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"}

    def prepare(self, stage: Stage) -> dict[str, str]:
        onboarded = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [stage.key[-20:]]},
            "projects": {str(stage.project): {"hasTrustDialogAccepted": True}},
        }
        _write_json(stage.home / ".claude.json", onboarded)
        return {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def interactive(self, stage: Stage) -> list[str]:
        return [str(stage.programs / "claude"), "--allowedTools", "Bash", "--model", MODEL]


class Pi(Client):
    name = "pi"
    summary_phrase = "context summarization assistant"
    one_hour_setting: ClassVar = {"PI_CACHE_RETENTION": "long"}

    def prepare(self, stage: Stage) -> dict[str, str]:
        _write_json(stage.home / ".pi/agent/models.json", {"providers": {"anthropic": {"baseUrl": stage.url}}})
        return {"PI_OFFLINE": "1"}

    def interactive(self, stage: Stage) -> list[str]:
        node, pi = stage.programs / "node", stage.programs / "pi"
        return [str(node), str(pi), "--provider", "anthropic", "--model", MODEL]


CLIENTS = (Sessiontui(), ClaudeCode(), ClaudeCode(one_hour=True), Pi(), Pi(one_hour=True))


def _write_json(path: Path, value: dict) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
