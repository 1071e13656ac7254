"""Processes of the app's own, apart from the fake server's."""

import multiprocessing
import os
from contextlib import chdir
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["benchmarks.faults.warm"])


def start_child(project, work, *arguments):
    """It runs in the project's folder, with this process's environment as it is now."""
    child = _CONTEXT.Process(target=_run, args=(project, dict(os.environ), work, arguments), daemon=True)
    with chdir(Path(__file__).parents[2]):  # the fork server finds what it preloads only in its own folder
        child.start()
    return child


def _run(project, environment, work, arguments):
    os.chdir(project)
    os.environ.clear()
    os.environ.update(environment)
    work(*arguments)
