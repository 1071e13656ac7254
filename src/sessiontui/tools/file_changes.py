"""Recording what a write changed, and working back from a file to what it was."""

import hashlib
from collections.abc import Callable

from sessiontui.journal.events import FileChanged
from sessiontui.text import encodable, shared_start


def changed_lines(before: list[str], after: list[str]) -> tuple[int, int]:
    """How many lines the two share at their start, and then at their end."""
    start = shared_start(before, after)
    return start, shared_start(before[start:][::-1], after[start:][::-1])


def file_change(path: str, old: str | None, new: str, mask: Callable[[str], str]) -> FileChanged:
    """Only the lines that differ are kept. Secrets among them are masked, and then it cannot be taken back."""
    before, after = (old or "").splitlines(keepends=True), new.splitlines(keepends=True)
    head, tail = changed_lines(before, after)
    start, end = (sum(map(len, after[:count])) for count in (head, len(after) - tail))
    text = encodable(mask("".join(before[head : len(before) - tail])))
    return FileChanged(path, version(old), version(new), start, end, text)


def taken_back(text: str | None, changes: list[FileChanged]) -> str | None:
    """A file's text with those of its changes undone that still apply. None stands for no file."""
    for change in reversed(changes):
        if text is not None and version(text) == change.after:
            text = text[: change.start] + change.text + text[change.end :] if change.before else None
    return text


def version(text: str | None) -> str:
    return "" if text is None else hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:24]
