"""Finding a model by name, with its real window and abilities."""

from msgspec.structs import replace

from sessiontui.agent.services import Services
from sessiontui.errors import UserError
from sessiontui.journal.events import Model
from sessiontui.provider.errors import STAYING_LOCAL
from sessiontui.provider.models import assumed_model


async def find_model(services: Services, name: str, current: Model, instead: str = "") -> Model:
    """A server that says nothing of its models leaves what was known of the `current` one.

    If that is a local one which is gone, `instead` may name another.
    """
    if current.local and name == current.id:  # its history must not go to a cloud unless the user chooses that
        found = await services.provider.describe(name)
        if not found and instead:
            return await find_model(services, instead, current)
        if not (found and found.local):
            raise UserError(f"This session ran on the local model {name}. {STAYING_LOCAL}")
    else:
        found = await services.provider.find(name)
    return sized(services, found or (current if name == current.id else assumed_model(name)))


def sized(services: Services, model: Model) -> Model:
    return replace(model, window=services.config.window or model.window)
