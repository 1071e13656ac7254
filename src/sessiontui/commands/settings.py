"""Commands about the model, permissions and the config."""

import re
import tomllib

from sessiontui.agent.editing import reanchor
from sessiontui.agent.frontend import Question
from sessiontui.config import Config, config_path, load_settings, single_settings
from sessiontui.errors import UserError
from sessiontui.journal.events import GrantsSet, Model
from sessiontui.policy.quotes import Quoter
from sessiontui.provider import keys
from sessiontui.session.revalidation import update_tools
from sessiontui.session.session import Session
from sessiontui.text import dollars, short_count
from sessiontui.theme_files import require_theme
from sessiontui.workspace.trust import editing_trust, load_trust


async def model(session: Session, argument: str) -> str:
    with session.job() as conversation:
        window = conversation.window
        offered = [] if argument else await session.services.provider.model_ids()
        name = argument or await pick(session, "Model", offered, window.model.id)
        if not name:
            available = f" Available: {', '.join(offered)}." if offered else ""
            return f"The model is {window.model.id}.{available}"
        return await _switch(session, await session.find_model(name), window.effort)


async def effort(session: Session, argument: str) -> str:
    with session.job() as conversation:
        window = conversation.window
        if not window.model.efforts:
            raise UserError(f"{window.model.id} has no effort levels.")
        levels = ["default", *window.model.efforts]
        level = argument.lower() or await pick(session, "Effort", levels, window.effort or "default")
        if not level:
            return f"The effort is {window.effort or 'default'}."
        if level not in levels:
            raise UserError(f"Choose an effort from: {', '.join(levels)}.")
        return await _switch(session, window.model, None if level == "default" else level)


async def permissions(session: Session, argument: str) -> str:
    conversation, project = session.conversation, session.services.project
    if argument:
        rule = argument.removeprefix("revoke").strip()
        if rule not in (*conversation.state.grants, *load_trust(project).allow):
            raise UserError(f"No grant is spelt {rule}. Use: /permissions revoke RULE")
        conversation.record(GrantsSet([grant for grant in conversation.state.grants if grant != rule]))
        with editing_trust(project) as trust:
            trust.allow = [grant for grant in trust.allow if grant != rule]
    rules = conversation.permissions()
    groups = (("deny", rules.deny), ("ask", rules.ask), ("allow", rules.allow))
    return "\n".join(f"{answer:6}{rule}" for answer, group in groups for rule in group) or "No rules or grants."


async def set_option(session: Session, argument: str) -> str:
    services = session.services
    if not argument:
        return "\n".join(
            [str(config_path()), *(f"{name} = {shown(services.config, name)}" for name in single_settings())]
        )
    name, typed = _name_and_value(argument)
    if name not in single_settings():
        raise UserError(f"/set has no {name}. Keys, permissions, prices and MCP servers are tables in {config_path()}.")
    try:
        value = tomllib.loads(f"value = {typed}")["value"]
    except tomllib.TOMLDecodeError:
        value = None if typed == "unset" else typed
    if name == "theme" and value is not None:
        require_theme(str(value))
    services.change_setting(name, value)
    if getattr(services.config, name, None) != getattr(load_settings(config_path(), Config), name, None):
        raise UserError(f"Saved, but this project's config overrides it: {name} = {shown(services.config, name)}")
    saved = f"Saved: {name} = {typed}"
    if name == "model" and value is not None and await _lacks_model(session, str(value)):
        saved += ". The present server lists no such model"
    return f"{saved}. It holds for new sessions." if name in ("model", "effort") else saved


async def _lacks_model(session: Session, name: str) -> bool:
    """It is saved all the same, since the server may be the next setting to change."""
    try:
        offered = await session.services.provider.model_ids()
    except UserError:
        return False
    return bool(offered) and not any(name.lower() in model_id.lower() for model_id in offered)


def _name_and_value(argument: str) -> tuple[str, str]:
    """From "budget 80k" or "day_cap_usd = $5"."""
    name, *rest = re.split(r"\s*=\s*|\s+", argument.strip(), maxsplit=1)
    if not (typed := "".join(rest)):
        raise UserError(f"Give a value: /set {name} VALUE. The value unset removes the setting.")
    if thousands := re.fullmatch(r"(\d+)[kK]", typed):
        return name, f"{thousands[1]}000"
    return name, typed[1:] if re.fullmatch(r"\$[\d.]+", typed) else typed


def shown(config: Config, name: str) -> str:
    """A setting's value, as `/set` takes it."""
    value = getattr(config, name)
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


async def logout(session: Session, argument: str) -> str:
    was_saved = await keys.delete_key()
    await session.services.provider.reset()
    return "The saved key is deleted." if was_saved else "No key is saved."


async def pick(session: Session, title: str, names: list[str], current: str, detail: str = "") -> str | None:
    options = {name: f"{name} (current)" if name == current else name for name in names}
    return await session.services.frontend.ask(Question(title, options, detail, chosen=current)) if options else None


async def _switch(session: Session, model: Model, effort: str | None) -> str:
    """Either change loses the cache, so its price comes first."""
    conversation = session.conversation
    window, quoter = conversation.window, conversation.quoter
    warm = conversation.cache.warm_tokens(conversation.now)
    price = ""
    if warm and (model.id, effort) != (window.model.id, window.effort):
        kept = quoter.request(window.total, warm)
        changed = Quoter(quoter.prices, model.id, quoter.lifetime).request(window.total, 0)
        price = f" The cache is lost: the next message costs {dollars(changed)} instead of {dollars(kept)}."
        if changed is None or changed - (kept or 0) >= session.services.config.quiet_below_usd:
            question = Question("Switch now?", {"yes": "Switch", "no": "Cancel"}, price.strip(), unattended="yes")
            if await session.services.frontend.ask(question) != "yes":
                return "Nothing was changed."
    session.set_model(model, effort)
    await update_tools(conversation)
    conversation.keep()
    if window.turn:
        await reanchor(conversation)
    return f"Now on {model.id} ({short_count(model.window)} window), effort {effort or 'default'}.{price}"
