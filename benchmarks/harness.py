"""A scratch home and project, so that no benchmark touches the user's own."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from tests.support import scratch_environment


@contextmanager
def scratch(url):
    """Yields the project's folder, with the environment replaced."""
    with tempfile.TemporaryDirectory() as folder:
        home, project = Path(folder).resolve() / "home", Path(folder).resolve() / "shop"
        home.mkdir()
        project.mkdir()
        with mock.patch.dict(os.environ, scratch_environment(home, url), clear=True):
            yield project
