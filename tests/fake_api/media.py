"""Images and PDFs: their real format and size, and the limits on them."""

import base64
import io
import re
from functools import lru_cache

from PIL import Image

from .errors import Refusal
from .models import Model

MEDIA_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp")
MAX_BASE64 = 10 * 1024 * 1024
MAX_EDGE = 8000
MANY_IMAGES = 20
MAX_EDGE_OF_MANY = 2000


@lru_cache(maxsize=128)
def probe(data: str) -> tuple[str, int, int] | None:
    """Media type, width and height of a base64 image; None if it is not one."""
    try:
        with Image.open(io.BytesIO(base64.b64decode(data, validate=True))) as image:
            return f"image/{image.format.lower().replace('mpo', 'jpeg')}", *image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


@lru_cache(maxsize=16)
def pdf_pages(data: str) -> int:
    try:
        return len(re.findall(rb"/Type\s*/Page\b", base64.b64decode(data))) or 1
    except ValueError:
        raise Refusal("The PDF specified was not valid.") from None


def check_media(blocks: list[tuple[str, dict]], model: Model) -> None:
    """`blocks` is every block of the request with its path, those inside tool results included."""
    images = [(path, block["source"]) for path, block in blocks if block["type"] == "image"]
    documents = [block["source"] for _, block in blocks if block["type"] == "document"]
    pages = sum(pdf_pages(source["data"]) for source in documents if source["type"] == "base64")
    limit = 600 if model.window > 200_000 else 100
    if len(images) + pages > limit:
        raise Refusal(f"too much media: {pages} document pages + {len(images)} images > {limit}")
    if images and not model.image_input:
        raise Refusal(f"'{model.id}' does not support image input.")
    for path, source in images:
        if source["type"] == "base64":
            _check_image(f"{path}.image.source.base64", source, many=len(images) > MANY_IMAGES)


def _check_image(path: str, source: dict, many: bool) -> None:
    claimed, data = source["media_type"], source["data"]
    if claimed not in MEDIA_TYPES:
        raise Refusal(f"{path}.media_type: Input should be one of {MEDIA_TYPES}")
    if len(data) > MAX_BASE64:
        raise Refusal(f"{path}: image exceeds 10 MB maximum: {len(data)} bytes > {MAX_BASE64} bytes")
    found = probe(data)
    if found is None:
        raise Refusal(f"{path}.data: Could not process image")
    actual, width, height = found
    if actual != claimed:
        raise Refusal(f"{path}.data: Image does not match the provided media type {claimed}")
    edge, scope = (MAX_EDGE_OF_MANY, " for many-image requests") if many else (MAX_EDGE, "")
    if max(width, height) > edge:
        raise Refusal(
            f"{path}.data: At least one of the image dimensions exceed max allowed size{scope}: {edge} pixels"
        )
