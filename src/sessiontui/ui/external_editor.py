"""Handing text to $VISUAL or $EDITOR."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from sessiontui.errors import UserError
from sessiontui.files import read_document


def edit_externally(app: App[Any], text: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "message.md"
        path.write_text(text, encoding="utf-8", errors="replace")
        open_in_editor(app, path)
        return read_document(path).removesuffix("\n")


def open_in_editor(app: App[Any], path: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if os.name == "posix" else "notepad")
    try:
        with app.suspend():
            try:  # an exception inside `suspend` would leave the terminal to the editor
                words = shlex.split(editor.replace("\\", "/") if os.name == "nt" else editor)
                failure = f"exit {code}" if (code := subprocess.call([*words, path])) else ""
            except (OSError, ValueError) as error:
                failure = str(error)
    except SuspendNotSupported:
        failure = "this terminal cannot be handed over"
    if failure:
        raise UserError(f"The editor {editor!r} failed ({failure}).")
