"""`sessiontui doctor`: checks of the set-up, which spend nothing."""

import asyncio
import inspect
import os
import platform
import shutil
import sqlite3
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sessiontui.agent.services import checked
from sessiontui.agent.specialists import specialists
from sessiontui.config import Config, config_path, data_dir, load_settings
from sessiontui.economy.prices import Prices
from sessiontui.errors import UserError
from sessiontui.handoff.github.gh import has_login, run
from sessiontui.journal.blocks import MCP_PREFIX
from sessiontui.journal.events import Usage
from sessiontui.journal.store import Store
from sessiontui.provider import embedded, keys
from sessiontui.provider.client import Provider
from sessiontui.provider.errors import ApiError, NoCredentialsError
from sessiontui.provider.models import assumed_model
from sessiontui.secrets import KnownSecrets
from sessiontui.session.trusting import untrusted_files
from sessiontui.text import one_line, plural, short_count
from sessiontui.tools.mcp.servers import Servers
from sessiontui.workspace.git import git
from sessiontui.workspace.project import Project
from sessiontui.workspace.project_config import effective_config

Status = Literal["ok", "warning", "failed"]
Finding = tuple[Status, str]
_SECONDS = 120  # a local server may have to load its model
_SMALLEST_SCREEN = (80, 24)
_NEEDS_CONFIG: Finding = ("warning", "Not checked, since the config cannot be read.")


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    detail: str


@dataclass(frozen=True)
class Setup:
    project: Project
    config: Config  # the defaults, if the files are faulty
    is_configured: bool
    provider: Provider


# A plain function runs in a thread. Whatever either kind raises becomes a failed check.
Checker = Callable[[Setup], Finding | Awaitable[Finding]]


async def examine(folder: Path, more: Mapping[str, Checker] | None = None, model: str | None = None) -> list[Check]:
    """`more` takes checks from the layers above this one."""
    project = Project.around(folder)
    try:
        config, is_configured = effective_config(project), True
    except (UserError, OSError):
        config, is_configured = Config(), False
    config.model = model or config.model
    setup = Setup(project, config, is_configured, Provider(config))
    try:
        return await asyncio.gather(*(_run(*each, setup) for each in {**CHECKS, **(more or {})}.items()))
    finally:
        await setup.provider.close()


def as_text(checks: list[Check]) -> str:
    width = max(len(check.name) for check in checks)
    return "\n".join(f"{check.status:<7}  {check.name:<{width}}  {check.detail}" for check in checks)


async def _run(name: str, checker: Checker, setup: Setup) -> Check:
    try:
        async with asyncio.timeout(_SECONDS):
            found = await asyncio.to_thread(checker, setup)
            status, detail = await found if inspect.isawaitable(found) else found
    except TimeoutError:
        status, detail = "failed", f"No answer in {_SECONDS} s."
    except Exception as error:
        status, detail = "failed", str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
    return Check(name, status, one_line(KnownSecrets(os.environ).mask(detail), 500))


def _python(_: Setup) -> Finding:
    return "ok", f"{platform.python_version()} on {platform.system()}, at {sys.executable}"


def _own_config(_: Setup) -> Finding:
    checked(load_settings(config_path(), Config))
    return "ok", str(config_path()) if config_path().exists() else f"The defaults. There is no {config_path()}."


def _project_files(setup: Setup) -> Finding:
    waiting = untrusted_files(setup.project)
    for file in waiting:
        file.check()
    if waiting:
        return "warning", f"No effect until you accept them with /trust: {', '.join(file.name for file in waiting)}"
    return "ok", "None waits for your trust."


def _journal(setup: Setup) -> Finding:
    with closing(Store(data_dir(), setup.project)) as store:
        sessions = len(store.sessions())
    with closing(sqlite3.connect(store.path, timeout=10)) as database:
        (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        return "failed", f"{store.path} is damaged: {verdict}"
    if os.name == "posix" and store.path.stat().st_mode & 0o077:
        return "warning", f"{store.path} is open to other users. `chmod 600` it."
    return "ok", f"{store.path}, {store.path.stat().st_size / 1e6:.1f} MB. Sessions of this project: {sessions}."


def _git(setup: Setup) -> Finding:
    if version := git(setup.project.root, "--version"):
        return "ok", version
    return "warning", "Not installed. The search tool and a handoff's git facts need it."


async def _gh(_: Setup) -> Finding:
    if not shutil.which("gh"):
        return "warning", "Not installed. Only GitHub issues need it."
    version = (await run("gh", "--version"))[1].partition("\n")[0]
    host = os.environ.get("GH_HOST") or "github.com"
    if await has_login(host) or any(map(os.environ.get, ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"))):
        return "ok", f"{version}, with a login for {host}"
    return "warning", f"{version}. GitHub issues need `gh auth login`."


def _keyring(_: Setup) -> Finding:
    try:
        key = keys.stored_key()
    except keys.KeyringError as error:
        return "warning", f"{error} A key can be given in ANTHROPIC_API_KEY."
    return "ok", f"It holds {'a' if key else 'no'} key for {keys.key_host()}."


async def _server(setup: Setup) -> Finding:
    if not setup.is_configured:
        return _NEEDS_CONFIG
    connection = await setup.provider.connect()
    await connection.check(setup.config.model)
    return "ok", f"{connection.host} answers, with {connection.credentials}."


async def _model(setup: Setup) -> Finding:
    if not setup.is_configured:
        return _NEEDS_CONFIG
    config = setup.config
    try:
        described = await setup.provider.find(config.model)
    except NoCredentialsError:  # the check before this one says so
        described = None
    model = described or assumed_model(config.model)
    window = config.window or model.window
    facts = f"{model.id}, {short_count(window)} window{'' if described or config.window else ' (assumed)'}"
    if described and window > model.window:
        return "warning", f"{facts} by your config, but the server gives it {short_count(model.window)}."
    if model.local:
        return ("ok", f"{facts}, free") if model.uses_tools else ("warning", f"{facts}, free. It cannot call tools.")
    if not (cost := Prices(config.prices).cost(model.id, Usage(input=1000, output=1000))):
        return "warning", f"{facts}. Its price is unknown, so spending limits cannot work. Set it under [prices]."
    return "ok", f"{facts}, ${cost.input * 1000:g} in and ${cost.output * 1000:g} out per million tokens"


async def _specialists(setup: Setup) -> Finding:
    problems: list[str] = []
    found = specialists(setup.project, problems.append)
    for name, specialist in found.items():
        try:
            if specialist.model and setup.is_configured:
                await setup.provider.find(specialist.model)
        except ApiError as error:
            problems.append(f"{name}: {error}")
    return ("failed", " ".join(problems)) if problems else ("ok", ", ".join(found))


async def _mcp(setup: Setup) -> Finding:
    servers = Servers(setup.project, secrets := KnownSecrets({}))
    try:
        await servers.follow(setup.config)
        await servers.wait()
        states = [f"{s.name}: {s.state}, {plural(len(s.schemas or []), 'tool')}" for s in servers.connections]
        detail = secrets.mask("; ".join(states) or "No servers.")
        if any(server.problem for server in servers.connections):
            return "failed", detail
        named = (tool for one in specialists(setup.project, lambda _: None).values() for tool in one.tools)
        if lacking := [tool for tool in named if tool.startswith(MCP_PREFIX) and not servers.schemas_named(tool)]:
            return "warning", f"A specialist names {lacking[0]}, which no running server offers. {detail}"
        return "warning" if servers.starting else "ok", detail
    finally:
        await servers.close()


def _terminal(_: Setup) -> Finding:
    if not sys.stdout.isatty():
        return "warning", "The output is not a terminal. Without one, only -p works."
    kind, (columns, rows) = os.environ.get("TERM", "TERM unset"), shutil.get_terminal_size()
    facts = f"{kind}, {columns}x{rows}"
    if kind == "dumb":
        return "warning", f"{facts}. It cannot draw the app, so only -p works."
    if columns < _SMALLEST_SCREEN[0] or rows < _SMALLEST_SCREEN[1]:
        return "warning", f"{facts}. The screens are made for {'x'.join(map(str, _SMALLEST_SCREEN))} or more."
    return "ok", facts


def _local_extra(_: Setup) -> Finding:
    if embedded.is_installed():
        return "ok", "Installed, so --local can run a model."
    return "ok", "Not installed. Only --local needs it: install again from the checkout, as '.[local]'."


CHECKS: dict[str, Checker] = {
    "Python": _python,
    "Config": _own_config,
    "Project files": _project_files,
    "Journal": _journal,
    "git": _git,
    "gh": _gh,
    "Keyring": _keyring,
    "Server": _server,
    "Model": _model,
    "Specialists": _specialists,
    "MCP": _mcp,
    "Terminal": _terminal,
    "Local extra": _local_extra,
}
