"""Everything outside the journal that a conversation is handed."""

import asyncio
import os
import time
from dataclasses import dataclass
from pathlib import Path

from sessiontui.agent.frontend import Frontend
from sessiontui.config import Config, change_setting, data_dir
from sessiontui.economy.prices import Prices
from sessiontui.errors import UserError
from sessiontui.journal.store import Store
from sessiontui.provider.client import Provider
from sessiontui.secrets import KnownSecrets
from sessiontui.tools.mcp.servers import Servers
from sessiontui.tools.rules import Rule
from sessiontui.workspace.project import Project
from sessiontui.workspace.project_config import effective_config


class Clock:
    def now(self) -> float:
        """Wall time, which unlike monotonic time goes on while a laptop sleeps."""
        return time.time()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


@dataclass
class Services:
    config: Config
    folder: Path  # where the app was started
    project: Project
    store: Store
    provider: Provider
    secrets: KnownSecrets
    clock: Clock
    frontend: Frontend
    allowed: list[Rule]  # from --allow
    mcp: Servers

    @classmethod
    def open(cls, folder: Path, frontend: Frontend, clock: Clock, allow: list[str]) -> "Services":
        project = Project.around(folder)
        config = checked(effective_config(project))
        allowed = [Rule.parse(text) for text in allow]
        store = Store(data_dir(), project)
        secrets = KnownSecrets(os.environ)
        provider = Provider(config, on_saved_key=lambda key: secrets.learn_variables({"SAVED_API_KEY": key}))
        services = cls(
            config,
            folder.resolve(),
            project,
            store,
            provider,
            secrets,
            clock,
            frontend,
            allowed,
            Servers(project, secrets),
        )
        services.learn_secrets()
        return services

    def learn_secrets(self) -> None:
        self.secrets.learn(self.project.secret_files())
        self.mcp.learn_secrets(self.config)

    def reload_config(self) -> None:
        self.config = checked(effective_config(self.project))
        self.provider.configure(self.config)

    def change_setting(self, name: str, value: object) -> None:
        change_setting(name, value)
        self.reload_config()

    @property
    def prices(self) -> Prices:
        return Prices(self.config.prices)


def checked(config: Config) -> Config:
    """A bad rule is refused now, not in mid-turn."""
    rules = config.permissions
    try:
        for text in (*rules.allow, *rules.ask, *rules.deny):
            Rule.parse(text)
    except UserError as error:
        raise UserError(f"In config.toml, under [permissions]: {error}") from None
    return config
