"""Token costs. Deliberately not the product's tokenizer, so that its estimates are never exact."""

import json
import math
import re
from functools import lru_cache

from .media import pdf_pages, probe
from .models import Model

TURN_FRAMING = 3
TOOL_FRAMING = 12
THINKING_FRAMING = 8
PDF_PAGE = 3500
REMOTE_MEDIA = 1500

# Up to four letters of a Latin word, a Cyrillic letter with its vowel, digits, a symbol, or whitespace.
_PIECE = re.compile(r" ?(?:[A-Z_.]?[a-z]{1,4}|[A-Z]{1,3}|[\u0400-\u04ff][аеиоуыя]?|[0-9]{1,2}|\S)|\s{1,16}")


@lru_cache(maxsize=8192)
def text_tokens(text: str) -> int:
    return _PIECE.subn("", text)[1]


def json_tokens(value: object) -> int:
    """The cost of a JSON value, with its strings unescaped and regardless of key order."""
    if isinstance(value, dict):
        return 1 + sum(text_tokens(key) + 2 + json_tokens(item) for key, item in value.items())
    if isinstance(value, list):
        return 1 + sum(1 + json_tokens(item) for item in value)
    return text_tokens(value if isinstance(value, str) else json.dumps(value))


def image_tokens(width: int, height: int, model: Model) -> int:
    long, short = max(width, height), min(width, height)
    for edge in range(min(long, model.image_edge), 0, -1):
        patches = math.ceil(edge / 28) * math.ceil(max(1, round(short * edge / long)) / 28)
        if patches <= model.image_tokens:
            return patches
    return 1


def block_tokens(block: dict, model: Model) -> int:
    """The cost of a block in canonical form. Signed thinking has the size it was signed with instead."""
    match block:
        case {"type": "text", "text": text}:
            return text_tokens(text)
        case {"type": "thinking", "thinking": text}:
            return THINKING_FRAMING + text_tokens(text)
        case {"type": "tool_use", "name": name, "input": arguments}:
            return TOOL_FRAMING + text_tokens(name) + json_tokens(arguments)
        case {"type": "tool_result", "content": content}:
            return TOOL_FRAMING + sum(block_tokens(inner, model) for inner in content)
        case {"type": "image", "source": {"type": "base64", "data": data}} if found := probe(data):
            return image_tokens(found[1], found[2], model)
        case {"type": "document", "source": {"type": "base64", "data": data}}:
            return PDF_PAGE * pdf_pages(data)
        case {"type": "image" | "document", "source": {"type": "url" | "file"}}:
            return REMOTE_MEDIA
    return json_tokens(block)
