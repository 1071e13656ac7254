"""The project: the real path of the git root, else of the current folder."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sessiontui.errors import UserError
from sessiontui.files import read_document
from sessiontui.text import encodable
from sessiontui.workspace.git import git
from sessiontui.workspace.listing import Listing, walk

_PROTECTED = {".sessiontui", ".git", ".mcp.json", "agents.md", "claude.md"}
_MAX_LISTED = 100_000


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Project":
        folder = folder.resolve()
        return cls(next((path for path in (folder, *folder.parents) if (path / ".git").exists()), folder))

    @property
    def key(self) -> str:
        """Tells apart two projects with the same folder name."""
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]

    @property
    def is_too_broad(self) -> bool:
        """The home folder, or one above it, holds too much for reading to be free."""
        return Path.home().resolve().is_relative_to(self.root) or self.root == self.root.parent

    def resolve(self, path: str) -> Path:
        """Where a path really leads, through `~`, `..` and links."""
        if "\0" in path:
            raise UserError("A path cannot hold a NUL character.")
        return Path(os.path.realpath(self.root / os.path.expanduser(path)))

    def contains(self, path: Path) -> bool:
        return path.is_relative_to(self.root)

    def show(self, path: Path) -> str:
        return encodable((path.relative_to(self.root) if self.contains(path) else path).as_posix())

    def is_protected(self, path: Path) -> bool:
        """Files that steer later sessions or run code, by their name or as the target of a link."""
        if _PROTECTED.intersection(self.show(path).lower().split("/")):
            return True
        return path in (self.resolve("AGENTS.md"), self.resolve("CLAUDE.md"))

    def own_path(self, name: str) -> Path:
        """A path under `.sessiontui/`. A cloned link must not send the app's reads or writes elsewhere."""
        path = self.root / ".sessiontui" / name
        if self.resolve(str(path)) != path:
            raise UserError(f"{path} leads through a symbolic link, so it is not used.")
        return path

    def read_own(self, name: str) -> str:
        """Nothing if there is no such file."""
        return read_document(self.own_path(name)) if (self.root / ".sessiontui" / name).exists() else ""

    def files(self) -> list[str]:
        listed = git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        walked = (self.show(Path(folder, name)) for folder, listing in self._walk(depth=8) for name in listing.files)
        return list(islice(listed.split("\0")[:-1] or walked, _MAX_LISTED))

    def secret_files(self) -> list[Path]:
        return [Path(folder, name) for folder, listing in self._walk(depth=3) for name in listing.secret_files]

    def _walk(self, depth: int) -> Iterator[tuple[str, Listing]]:
        return walk(str(self.root), 0 if self.is_too_broad else depth)
