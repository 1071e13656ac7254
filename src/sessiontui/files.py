"""Reading files that people edit, and replacing files without a moment in which they are half written."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sessiontui.errors import UserError

MAX_DOCUMENT_BYTES = 2_000_000


def read_document(path: Path) -> str:
    """A config, memory or summary file as text, without BOM and with LF line ends."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) and not path.samefile(os.devnull):  # a pipe or a device may never end
            raise UserError(f"Cannot read {path}: it is not a regular file.")
        if status.st_size > MAX_DOCUMENT_BYTES:
            raise UserError(f"{path} is over the 2 MB limit.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def read_optional(path: Path) -> str:
    """Nothing if there is no such file."""
    return read_document(path) if path.exists() else ""


def replace_document(path: Path, text: str) -> None:
    """Never writes what `read_document` would refuse."""
    if len(content := text.encode()) > MAX_DOCUMENT_BYTES:
        raise UserError(f"{path} would be over the 2 MB limit, so it is unchanged.")
    replace_file(path, content)


def replace_file(path: Path, content: bytes) -> None:
    path = Path(os.path.realpath(path))
    with _drafted(path, content) as draft:
        draft.replace(path)


def create_file(path: Path, text: str) -> None:
    """Write a file that must not exist yet."""
    with _drafted(path, text.encode()) as draft:
        path.touch(exist_ok=False)
        draft.replace(path)


@contextmanager
def _drafted(path: Path, content: bytes) -> Iterator[Path]:
    """The content, whole and on disk beside the path, so that a full disk or a crash leaves no part of it there."""
    draft = path.with_name(f".sessiontui-{os.urandom(4).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def from_home(path: Path) -> str:
    """As people write it."""
    return str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)
