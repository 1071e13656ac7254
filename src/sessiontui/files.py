"""Reading files that people edit, and replacing files without a moment in which they are half written."""

import os
import shutil
from pathlib import Path

from sessiontui.errors import UserError

MAX_DOCUMENT_BYTES = 2_000_000


def read_document(path: Path) -> str:
    """A config, memory or summary file as text, without BOM and with LF line ends."""
    try:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise UserError(f"{path} is over the 2 MB limit.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def replace_file(path: Path, content: bytes) -> None:
    """Write beside the file and rename, so that a full disk leaves the old content whole."""
    path = path.resolve()
    draft = path.with_name(f".sessiontui-{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                file.write(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def create_file(path: Path, text: str) -> None:
    """Write a file that must not exist yet. A failure leaves no part of it behind."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            try:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            except OSError:
                path.unlink()
                raise
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
