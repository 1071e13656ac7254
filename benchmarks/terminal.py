"""The real program in a real pty. CPU and memory come from /proc, so this needs Linux."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

COMMAND = [sys.executable, "-m", "sessiontui"]


class Terminal:
    def __init__(self, folder, *arguments):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 0, 0))
        modes = termios.tcgetattr(slave)
        modes[3] &= ~termios.ECHO  # only the program's own echo counts
        termios.tcsetattr(slave, termios.TCSANOW, modes)
        self.started = time.perf_counter()
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self._process = subprocess.Popen(
            [*COMMAND, *arguments], cwd=folder, env=environment, stdin=slave, stdout=slave, stderr=slave
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._master)

    def wait_for(self, text, keys="", seconds=60):
        """Seconds from pressing the keys until the text is written."""
        start, seen = time.perf_counter(), b""
        os.write(self._master, keys.encode())
        while text.encode() not in seen:
            if time.perf_counter() - start > seconds:
                raise TimeoutError(text)
            if select.select([self._master], [], [], 1)[0]:
                seen = seen[-100:] + os.read(self._master, 1 << 16)
        return time.perf_counter() - start

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._master], [], [], left)[0]:
                os.read(self._master, 1 << 16)

    @property
    def cpu(self):
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    @property
    def megabytes(self):
        return int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
