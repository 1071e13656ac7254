"""Runs the real command line under caps on memory and CPU time, and says what it used. It needs Linux."""

import json
import subprocess
import sys
from typing import NamedTuple

MOST_GIGABYTES, MOST_SECONDS = 4, 90
# A process starts with its parent's peak memory, so a small one stands between.
_LAUNCHER = f"""
import json, resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MOST_GIGABYTES} * 10**9,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, ({MOST_SECONDS},) * 2)
done = subprocess.run([sys.executable, "-m", "sessiontui", *sys.argv[1:]], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([done.returncode, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000]))
"""


class Run(NamedTuple):
    status: int
    seconds: float  # of CPU
    megabytes: float
    remarks: str


def run_capped(project, *arguments, stdin=b""):
    command = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
    done = subprocess.run(command, cwd=project, input=stdin, capture_output=True, timeout=MOST_SECONDS * 4)
    return Run(*json.loads(done.stdout), done.stderr.decode(errors="replace"))
