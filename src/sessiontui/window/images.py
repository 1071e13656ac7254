"""Images: made safe to send as they enter, and sized in tokens."""

import base64
import io
import math
from pathlib import Path
from typing import BinaryIO

from sessiontui.errors import UserError
from sessiontui.journal.events import Block

IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff")
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_PATCH = 28
_MAX_SIDE = 2000  # the API's limit once a request holds over 20 images
_MAX_PIXELS = 150_000_000
_LARGEST_PNG = 1_000_000
_USUAL_TOKENS = 1500


def image_block(file: Path | BinaryIO, name: str, max_tokens: int) -> Block:
    """The picture upright, shrunk to fit, and typed by its content rather than its name."""
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # checked below, with a clearer message
    try:
        with Image.open(file, formats=_FORMATS) as source:
            if source.width * source.height > _MAX_PIXELS:
                raise UserError(f"{name} is over the limit of 150 megapixels.")
            is_photo = source.format in ("JPEG", "MPO")
            image = source.point(lambda level: level / 256) if source.mode.startswith("I;16") else source
            image = image.convert("RGBA") if image.mode not in ("RGB", "L") else image
            image.thumbnail(_fitted(image.size, _MAX_SIDE, max_tokens))
            image = ImageOps.exif_transpose(image)
    except (OSError, ValueError, SyntaxError):
        raise UserError(f"{name} is not a readable PNG, JPEG, GIF, WebP, BMP or TIFF image.") from None
    data = io.BytesIO()
    if not is_photo:
        image.save(data, "PNG")
    if as_jpeg := is_photo or data.tell() > _LARGEST_PNG:
        data = io.BytesIO()
        on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        on_white.convert("RGB").save(data, "JPEG", quality=85)
    media_type = "image/jpeg" if as_jpeg else "image/png"
    encoded = base64.b64encode(data.getvalue()).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": encoded}}


def image_tokens(block: Block, *, high_resolution: bool) -> int:
    from PIL import Image

    try:
        size = Image.open(io.BytesIO(base64.b64decode(block["source"]["data"])), formats=_FORMATS).size
    except (KeyError, OSError, TypeError, ValueError):  # a foreign transcript may hold a URL or a redacted image
        return _USUAL_TOKENS
    return _patches(_fitted(size, *((2576, 4784) if high_resolution else (1568, 1568))))


def _patches(size: tuple[int, int]) -> int:
    return math.ceil(size[0] / _PATCH) * math.ceil(size[1] / _PATCH)


def _fitted(size: tuple[int, int], max_side: int, max_tokens: int) -> tuple[int, int]:
    width, height = size
    scale = min(1, max_side / max(size), math.sqrt(max_tokens * _PATCH**2 / (width * height)))
    while _patches(fitted := (max(1, int(width * scale)), max(1, int(height * scale)))) > max_tokens:
        scale *= 0.995
    return fitted
