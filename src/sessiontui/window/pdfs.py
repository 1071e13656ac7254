"""PDFs: their text, and the document block that shows a model their pages too."""

import base64
import io
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.journal.events import Block
from sessiontui.text import encodable

PAGE_IMAGE_TOKENS = 1600
_MAX_BYTES = 100_000_000
_MAX_PAGES = 2000
_MAX_SENT_BYTES = 10_000_000


@dataclass(frozen=True)
class Pdf:
    data: bytes
    pages: list[str]
    is_encrypted: bool

    @cached_property
    def text(self) -> str:
        return "\n".join(f"[page {number}]\n{page}" for number, page in enumerate(self.pages, 1) if page.strip())

    @property
    def can_be_sent(self) -> bool:
        return not self.is_encrypted and len(self.data) <= _MAX_SENT_BYTES

    def block(self, name: str, context: str) -> Block:
        source = {"type": "base64", "media_type": "application/pdf", "data": base64.b64encode(self.data).decode()}
        return {"type": "document", "source": source, "title": name[-200:], "context": context}


def is_pdf(name: str) -> bool:
    return name.lower().endswith(".pdf")


def read_pdf(path: Path) -> Pdf:
    """It can take seconds, so call it in a thread."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it would write over the screen
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path.name} is over the 100 MB limit.")
    data = path.read_bytes()
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        count = len(reader.pages)
        pages = [encodable(page.extract_text()) for page in reader.pages] if count <= _MAX_PAGES else []
    except pypdf.errors.FileNotDecryptedError:
        raise UserError(f"{path.name} needs a password.") from None
    except Exception as error:  # a damaged file can raise anything in pypdf
        raise UserError(f"{path.name} is not a readable PDF: {error}.") from None
    if not pages:
        raise UserError(f"{path.name} has {count:,} pages. A PDF needs from 1 to {_MAX_PAGES:,}.")
    return Pdf(data, pages, reader.is_encrypted)
