"""Walking a project's folders. It is done after every command, so a folder is listed again only once it changes."""

import os
import time
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sessiontui.secrets import is_secret_name

_NOT_THE_USERS_FILES = {"node_modules", "__pycache__", "venv"}
_MOST_FOLDERS = 20_000
_COARSEST_FILE_TIME = 2.5  # seconds within which a folder may change again and keep its time


class Listing(NamedTuple):
    folders: list[str]  # as paths
    joined_files: str  # one string takes a fifth of a list's memory
    secret_files: list[str]

    @property
    def files(self) -> list[str]:
        return self.joined_files.split("/")[:-1]


def walk(root: str, depth: int) -> Iterator[tuple[str, Listing]]:
    """Nearest the root first. Hidden folders and links to folders are not entered."""
    pending, settled = deque([(root, 0)]), time.time() - _COARSEST_FILE_TIME
    for _ in range(_MOST_FOLDERS):
        if not pending:
            return
        folder, level = pending.popleft()
        try:
            status = os.stat(folder)
            version = (status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
            listing = _remembered(folder, version) if status.st_mtime < settled else _listed(folder)
        except OSError:
            continue
        yield folder, listing
        if level < depth:
            pending += [(inner, level + 1) for inner in listing.folders]


@lru_cache(maxsize=2 * _MOST_FOLDERS)
def _remembered(folder: str, version: tuple[int, int, int]) -> Listing:
    return _listed(folder)


def _listed(folder: str) -> Listing:
    folders, files = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.name[0] != "." and entry.name not in _NOT_THE_USERS_FILES:
                    folders.append(entry.path)
            elif not (entry.is_symlink() and os.path.isdir(entry)):
                files.append(entry.name)
    return Listing(folders, "".join(f"{name}/" for name in files), list(filter(is_secret_name, files)))
