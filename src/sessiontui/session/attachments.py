"""Files that the user brings into the window: by `/attach`, `@file`, or an image's path."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sessiontui.agent.approval import refusal
from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Notice
from sessiontui.agent.tool_round import bench_for
from sessiontui.errors import UserError
from sessiontui.journal.blocks import text_block
from sessiontui.journal.events import Attached
from sessiontui.secrets import is_secret_file
from sessiontui.tools.files import read_for_model
from sessiontui.window.clipping import clip
from sessiontui.window.images import IMAGE_ENDINGS, image_block

# A path as terminals paste it: quoted, or with its spaces escaped.
_PATH = re.compile(r"""(?<!\S)(@?)(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+))""")
_LONGEST_NAME = 1000


async def mentioned_files(conversation: Conversation, text: str) -> list[Attached]:
    """A file that is refused is left out, with a word; the message still goes."""
    paths: dict[Path, bool] = {}
    for name, is_explicit in _mentions(text):
        if path := _existing_file(conversation, name):
            paths[path] = paths.get(path, False) or is_explicit
    attached = []
    for path, is_explicit in paths.items():
        try:
            attached.append(await attachment(conversation, path, share=len(paths)))
        except UserError as error:
            if is_explicit or conversation.window.model.sees_images:
                conversation.emit(Notice(f"{path.name} was not attached. {error}", "warning"))
    return attached


def is_mentioned(name: str, text: str) -> bool:
    return any(Path(mention).name == Path(name).name for mention, _ in _mentions(text))


def _mentions(text: str) -> Iterator[tuple[str, bool]]:
    """Each name, and whether an @ marks it."""
    for match in _PATH.finditer(text):
        name = match[2] or match[3] or match[4].replace("\\ ", " ").rstrip(".,;:!?)")
        if match[1] or name.lower().endswith(IMAGE_ENDINGS):
            yield name, bool(match[1])


async def attach(conversation: Conversation, typed: str) -> Attached:
    names = (typed, typed.removeprefix("@").strip("\"'").replace("\\ ", " "))
    path = next(filter(None, (_existing_file(conversation, name) for name in names)), None)
    if path is None:
        raise UserError(f"There is no file {typed}.")
    return await attachment(conversation, path, by_command=True)


async def attachment(conversation: Conversation, path: Path, share: int = 1, *, by_command: bool = False) -> Attached:
    """One of `share` files that enter together."""
    bench, name = bench_for(conversation, 0), conversation.services.project.show(path)
    verdict = bench.permissions.for_path("read", path)
    # `/attach PATH` is itself the user's yes to a path outside the project.
    is_settled = by_command and not verdict.is_firm and not is_secret_file(path)
    if not is_settled and (reason := await refusal(conversation, verdict, "Attach this file?", name)):
        raise UserError(reason)
    if path.suffix.lower() in IMAGE_ENDINGS:
        if not conversation.window.model.sees_images:
            raise UserError(f"{conversation.window.model.id} cannot see images.")
        return Attached(name, image_block(path, bench.budget.image))
    bench.secrets.learn_if_secret(path)
    try:
        text = read_for_model(path)
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None
    return text_attachment(conversation, name, text, share)


def text_attachment(conversation: Conversation, name: str, text: str, share: int = 1) -> Attached:
    text = conversation.services.secrets.mask(text)
    text = clip(text, conversation.budget.large_paste // share, conversation.window.estimator, conversation.keep_output)
    return Attached(name, text_block(f'<file path="{name}">\n{text}\n</file>'))


def _existing_file(conversation: Conversation, name: str) -> Path | None:
    if "\0" in name or len(name) > _LONGEST_NAME:
        return None
    services = conversation.services
    places = (str(services.folder / os.path.expanduser(name)), name)
    return next((path for path in map(services.project.resolve, places) if os.path.isfile(path)), None)
