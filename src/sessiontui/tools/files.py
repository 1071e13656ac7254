"""The read, write and edit tools."""

import asyncio
import difflib
from pathlib import Path

from sessiontui.compaction.stubs import ELIDED
from sessiontui.errors import UserError
from sessiontui.files import replace_file
from sessiontui.journal.store import OUTPUT_PREFIX
from sessiontui.text import encodable, plural
from sessiontui.tools.base import Bench, Result, Tool
from sessiontui.tools.file_changes import changed_lines, file_change
from sessiontui.tools.permissions import ALLOWED, Verdict
from sessiontui.window.clipping import head
from sessiontui.window.images import IMAGE_ENDINGS, image_block
from sessiontui.window.pdfs import is_pdf, read_pdf

MAX_FILE_BYTES = 32_000_000
_MAX_DIFFED_LINES = 4000  # comparing more takes seconds


def read_exactly(path: Path) -> str:
    """A file as text that encodes back to the same bytes."""
    if not path.is_file():
        raise UserError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the 32 MB limit. Use search, or a command such as tail.")
    return path.read_bytes().decode(errors="surrogateescape")


def read_for_model(path: Path) -> str:
    text = read_exactly(path)
    if "\0" in text[:8000]:
        raise UserError(f"{path} is binary, or text in an encoding other than UTF-8.")
    return _as_model_sees(text)


def _as_model_sees(text: str) -> str:
    return encodable(text).removeprefix("\ufeff").replace("\r\n", "\n")


def _changed_unseen(bench: Bench, path: Path, text: str) -> bool:
    return path in bench.seen and bench.seen[path] != hash(_as_model_sees(text))


def page(text: str, bench: Bench, offset: int = 1, limit: int = 0, column: int = 0) -> str:
    """As much as fits from a line on, and how to get the rest. Masking comes first, so no cut splits a secret."""
    lines = bench.secrets.mask(text).removesuffix("\n").split("\n")
    first = max(1, offset)
    if first > len(lines):
        raise UserError(f"There are only {plural(len(lines), 'line')}.")
    wanted = "\n".join(lines[first - 1 : first - 1 + limit if limit > 0 else None])[max(0, column) :]
    shown = head(wanted, max(20, bench.room - 60), bench.window.estimator)
    if shown == wanted:
        return shown
    whole_lines, part = shown.count("\n"), len(shown.rpartition("\n")[2])
    part += 0 if whole_lines else column
    resume = f"offset={first + whole_lines}" + (f" column={part}" if part > 0 else "")
    return shown.removesuffix("\n") + f"\n[{len(lines)} lines in all; read on with {resume}]"


class Read(Tool):
    """Read a text file, image or PDF, or list a folder. offset and limit count lines."""

    name = "read"
    path: str
    offset: int = 1
    limit: int = 0
    column: int = 0

    def verdict(self, bench: Bench) -> Verdict:
        if self.path.startswith(OUTPUT_PREFIX):
            return ALLOWED
        return bench.permissions.for_path(self.name, bench.project.resolve(self.path))

    async def run(self, bench: Bench) -> Result:
        path = bench.project.resolve(self.path)
        if self.path.startswith(OUTPUT_PREFIX):
            text = bench.store.output(self.path)
        elif path.is_dir():
            names = (f"{entry.name}/" if entry.is_dir() else entry.name for entry in path.iterdir())
            text = encodable("\n".join(sorted(names)))
        elif path.suffix.lower() in IMAGE_ENDINGS and path.is_file():
            if not bench.window.model.sees_images:
                raise UserError(f"{bench.window.model.id} cannot see images.")
            return Result(self.path, image=image_block(path, path.name, min(bench.budget.image, bench.room)))
        elif is_pdf(path.name) and path.is_file():
            text = (await asyncio.to_thread(read_pdf, path)).text or "It holds no text. The user can /attach it."
        else:
            bench.secrets.learn_if_secret(path)
            text = read_for_model(path)
            bench.seen[path] = hash(text)
        return Result(page(text, bench, self.offset, self.limit, self.column))


class _Change(Tool):
    path: str

    def changed(self, old: str | None) -> str:
        raise NotImplementedError

    def verdict(self, bench: Bench) -> Verdict:
        return bench.permissions.for_path(self.name, bench.project.resolve(self.path))

    def preview(self, bench: Bench) -> str:
        return _diff(*self._versions(bench))

    async def run(self, bench: Bench) -> Result:
        old, new = self._versions(bench)
        path = bench.project.resolve(self.path)
        is_known = isinstance(self, Write) or not _changed_unseen(bench, path, old)
        bench.record(file_change(bench.project.show(path), old if path.exists() else None, new, bench.secrets.mask))
        replace_file(path, new.encode(errors="surrogateescape"))
        if is_known:
            bench.seen[path] = hash(_as_model_sees(new))
        return Result(f"Saved {self.path}.", diff=_diff(old, new))

    def _versions(self, bench: Bench) -> tuple[str, str]:
        path = bench.project.resolve(self.path)
        bench.secrets.learn_if_secret(path)
        old = read_exactly(path) if path.exists() else None
        if old is not None and isinstance(self, Write) and _changed_unseen(bench, path, old):
            raise UserError(f"{self.path} has changed since you read it. Read it again first.")
        new = self.changed(old)
        old = old or ""
        if bench.secrets.masks_in(new) > bench.secrets.masks_in(old):
            raise UserError("That would write a secret's mask in place of its value. Edit around the masked value.")
        if f"{ELIDED} " in new[:100] and 'tokens; recall "#' in new[:160] and len(new) < 200:
            raise UserError("That content is a stub from the history. Send the real text.")
        return old, new


class Write(_Change):
    """Create or replace a file."""

    name = "write"
    content: str

    def changed(self, old: str | None) -> str:
        return _with_line_ends_of(old or "", self.content)


class Edit(_Change):
    """Replace exact text in a file. old must occur once, unless all is true."""

    name = "edit"
    old: str
    new: str
    all: bool = False

    def changed(self, old: str | None) -> str:
        if old is None:
            raise UserError(f"{self.path} does not exist.")
        target = self.old if self.old in old and "\n" in self.old[1:] else _with_line_ends_of(old, self.old)
        found = old.count(target) if target else 0
        if found != 1 and not (found and self.all):
            advice = "Give more of its context, or set all." if found else "Read the file again."
            raise UserError(f"old occurs {found} times in {self.path}. {advice}")
        return old.replace(target, _with_line_ends_of(old, self.new))


def _with_line_ends_of(original: str, text: str) -> str:
    """The model sees LF only, so a CRLF file's line ends are put back."""
    is_crlf = original.count("\r\n") * 2 > original.count("\n")
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if is_crlf else text


def _diff(old: str, new: str) -> str:
    before, after = encodable(old).splitlines(), encodable(new).splitlines()
    start, shared_end = (max(0, shared - 2) for shared in changed_lines(before, after))
    before, after = before[start : len(before) - shared_end], after[start : len(after) - shared_end]
    if min(len(before), len(after)) > _MAX_DIFFED_LINES:
        return "\n".join([f"@@ line {start + 1}", *(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    lines = list(difflib.unified_diff(before, after, lineterm="", n=2))[2:]
    return "\n".join(f"@@ line {start + max(1, _hunk_start(line))}" if line[0] == "@" else line for line in lines)


def _hunk_start(header: str) -> int:
    return int(header.split("+")[1].split()[0].partition(",")[0])
