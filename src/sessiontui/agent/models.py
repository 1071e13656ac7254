"""Finding a model by name, with its real window and abilities."""

from msgspec.structs import replace

from sessiontui.agent.services import Services
from sessiontui.journal.events import Model
from sessiontui.provider.models import assumed_model


async def find_model(services: Services, name: str, current: Model) -> Model:
    """A server that says nothing of its models leaves what was known of the `current` one."""
    found = await services.provider.find(name)
    return sized(services, found or (current if name == current.id else assumed_model(name)))


def sized(services: Services, model: Model) -> Model:
    return replace(model, window=services.config.window or model.window)
