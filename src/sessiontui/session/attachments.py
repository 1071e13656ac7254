"""Files that the user brings into the window: by `/attach`, `@file`, or the path of an image or a PDF."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sessiontui.agent.approval import refusal
from sessiontui.agent.conversation import Conversation
from sessiontui.agent.frontend import Notice
from sessiontui.agent.tool_round import bench_for
from sessiontui.errors import UserError
from sessiontui.journal.blocks import text_block
from sessiontui.journal.events import Attached
from sessiontui.journal.store import OUTPUT_PREFIX
from sessiontui.secrets import is_secret_file
from sessiontui.text import dollars, plural, short_count
from sessiontui.tools.files import read_for_model
from sessiontui.window.clipping import clip
from sessiontui.window.images import IMAGE_ENDINGS, image_block
from sessiontui.window.pdfs import PAGE_IMAGE_TOKENS, is_pdf, read_pdf

_LETTER = r"[\S\u202f]"  # macOS names screenshots with that space, and its terminals do not escape it
# A path as terminals paste it: quoted, escaped as for a shell, or absolute and as it is.
_PATH = re.compile(rf"""(?<!\S)(@?)(?:"([^"\n]+)"|'((?:'\\''|[^'\n])+)'|((?:\\ |{_LETTER})++))""")
_ENDING = "|".join(map(re.escape, (*IMAGE_ENDINGS, ".pdf")))
_UNESCAPED_PATH = re.compile(rf"(?<!\S)/\S++(?: (?!/)\S++){{0,7}}? (?!/){_LETTER}*?(?:{_ENDING})\b", re.I)
_ESCAPE = re.compile(r"\\(?= )" if os.name == "nt" else r"\\(?=\W)")  # on Windows it parts folders
_LONGEST_NAME = 1000
_TEXT_ONLY = " (text only)"
Keep = Callable[[str], str]  # stores a text, and names where


async def mentioned_files(conversation: Conversation, text: str) -> list[Attached]:
    """A file that is refused is left out, with a word; the message still goes."""
    paths, attached = mentioned_paths(conversation, text), []
    for path, is_explicit in paths.items():
        try:
            attached.append(await attachment(conversation, path, share=len(paths)))
        except UserError as error:
            if is_explicit or conversation.window.model.sees_images or is_pdf(path.name):
                conversation.emit(Notice(f"{path.name} was not attached. {error}", "warning"))
    return attached


def mentioned_paths(conversation: Conversation, text: str) -> dict[Path, bool]:
    """The files that sending the text would attach, and whether an @ marks each."""
    paths: dict[Path, bool] = {}
    for name, is_explicit in dict.fromkeys(_mentions(text)):
        if path := _existing_file(conversation, name):
            paths[path] = paths.get(path, False) or is_explicit
    return paths


async def draft_sizes(conversation: Conversation, paths: list[Path]) -> dict[str, int | str]:
    """What each file of a draft would take in tokens, or why it cannot go. Nothing is stored or asked."""
    sizes: dict[str, int | str] = {}
    for path in paths:
        try:
            loaded = await _load(conversation, path, len(paths), keep=lambda text: OUTPUT_PREFIX)
            sizes[path.name] = size_of(conversation, loaded)
        except UserError as error:
            sizes[path.name] = str(error)
    return sizes


def size_of(conversation: Conversation, attached: Attached) -> int:
    return attached.tokens or conversation.window.estimator.block(attached.block)


def priced(conversation: Conversation, tokens: int) -> str:
    """With what it adds to the next message."""
    price = conversation.quoter.request(tokens, 0)
    return f"~{short_count(tokens)} tokens" + (f", {dollars(price)}" if price else "")


def is_mentioned(name: str, text: str) -> bool:
    return any(Path(mention).name == Path(name.removesuffix(_TEXT_ONLY)).name for mention, _ in _mentions(text))


def _mentions(text: str) -> Iterator[tuple[str, bool]]:
    """Each name, and whether an @ marks it."""
    unescaped = [name for name in dict.fromkeys(_UNESCAPED_PATH.findall(text)) if os.path.isfile(name)]
    yield from ((name, False) for name in unescaped)
    for name in unescaped:  # its last word must not name another file
        text = text.replace(name, "")
    for match in _PATH.finditer(text):
        name = _unquoted(match)
        # A PDF is large, so only a dropped one, whose path is absolute, goes without an @.
        if match[1] or name.lower().endswith(IMAGE_ENDINGS) or (is_pdf(name) and os.path.isabs(name)):
            yield name, bool(match[1])


def _unquoted(match: re.Match[str]) -> str:
    """The name in a match of `_PATH`."""
    name = match[2] or (match[3] or "").replace("'\\''", "'") or _ESCAPE.sub("", match[4]).rstrip(".,;:!?)")
    return url2pathname(urlsplit(name).path) if name.startswith("file:///") else name


async def attach(conversation: Conversation, typed: str) -> Attached:
    match = _PATH.fullmatch(typed)
    names = (typed, typed.removeprefix("@"), _unquoted(match) if match else typed)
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
    return await _load(conversation, path, share, conversation.keep_output)


async def image_attachment(conversation: Conversation, name: str, file: Path | BinaryIO) -> Attached:
    if not conversation.window.model.sees_images:
        raise UserError(f"{conversation.window.model.id} cannot see images.")
    return Attached(name, await asyncio.to_thread(image_block, file, name, conversation.budget.image))


def text_attachment(
    conversation: Conversation, name: str, text: str, share: int = 1, keep: Keep | None = None
) -> Attached:
    text, room = conversation.services.secrets.mask(text), conversation.budget.large_paste // share
    text = clip(text, room, conversation.window.estimator, keep or conversation.keep_output)
    return Attached(name, text_block(f'<file path="{name}">\n{text}\n</file>'))


async def _load(conversation: Conversation, path: Path, share: int, keep: Keep) -> Attached:
    name = conversation.services.project.show(path)
    try:
        if path.suffix.lower() in IMAGE_ENDINGS:
            return await image_attachment(conversation, name, path)
        if is_pdf(path.name):
            return await _pdf_attachment(conversation, name, path, share, keep)
        conversation.services.secrets.learn_if_secret(path)
        return text_attachment(conversation, name, read_for_model(path), share, keep)
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None


async def _pdf_attachment(conversation: Conversation, name: str, path: Path, share: int, keep: Keep) -> Attached:
    """Whole, pictures included, if the model reads PDFs and it fits. Otherwise its text."""
    pdf, window = await asyncio.to_thread(read_pdf, path), conversation.window
    text, room = conversation.services.secrets.mask(pdf.text), conversation.budget.after_compaction // share
    tokens = len(pdf.pages) * PAGE_IMAGE_TOKENS
    tokens += window.estimator.text(text) if tokens <= room else 0
    if window.model.reads_pdfs and pdf.can_be_sent and text == pdf.text and tokens <= room:
        return Attached(name, pdf.block(name, f'The text of {name} is at read path="{keep(text)}"'), tokens)
    if not text:
        raise UserError(f"{name} holds no text, and its {plural(len(pdf.pages), 'page')} cannot go as pictures.")
    return text_attachment(conversation, name + _TEXT_ONLY, text, share, keep)


def _existing_file(conversation: Conversation, name: str) -> Path | None:
    if "\0" in name or len(name) > _LONGEST_NAME:
        return None
    services = conversation.services
    places = (str(services.folder / os.path.expanduser(name)), name)
    return next((path for path in map(services.project.resolve, places) if os.path.isfile(path)), None)
