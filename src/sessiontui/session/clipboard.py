"""What the system's clipboard holds, beyond the text that a terminal can paste."""

import asyncio
import io
from pathlib import Path

from sessiontui.agent.conversation import Conversation
from sessiontui.errors import UserError
from sessiontui.journal.events import Attached
from sessiontui.session.attachments import attachment, image_attachment


class EmptyClipboardError(UserError):
    pass


async def clipboard_attachments(conversation: Conversation) -> list[Attached]:
    """A copied picture, or copied files."""
    held = await asyncio.to_thread(_grab)
    if isinstance(held, io.BytesIO):
        return [await image_attachment(conversation, "Clipboard image", held)]
    if not held:
        raise EmptyClipboardError("The clipboard holds no image. Text is pasted with your terminal's own key.")
    return [await attachment(conversation, path, len(held), by_command=True) for path in held]


def _grab() -> io.BytesIO | list[Path]:
    from PIL import Image, ImageGrab

    try:
        held = ImageGrab.grabclipboard()
        if not isinstance(held, Image.Image):
            return [Path(name).resolve() for name in held or []]
        held.save(data := io.BytesIO(), "PNG", compress_level=1)
    except NotImplementedError:
        raise EmptyClipboardError("Pasting an image needs wl-paste or xclip. /attach PATH takes a file.") from None
    except (OSError, Image.DecompressionBombError) as error:
        raise EmptyClipboardError(
            f"Cannot read an image from the clipboard: {error}. /attach PATH takes a file."
        ) from None
    return data
