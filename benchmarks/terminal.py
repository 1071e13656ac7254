"""A real program in a real pty. CPU and memory come from /proc, so this needs Linux."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

COMMAND = [sys.executable, "-m", "sessiontui"]
_ANSWERS = {b"\x1b[c": b"\x1b[?62;22c", b"\x1b[6n": b"\x1b[1;1R"}  # what any terminal says when asked


class Terminal:
    def __init__(self, folder, *arguments, command=COMMAND, environment=None):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 140, 0, 0))
        modes = termios.tcgetattr(slave)
        modes[3] &= ~termios.ECHO  # only the program's own echo counts
        termios.tcsetattr(slave, termios.TCSANOW, modes)
        self.output_times = []
        self.started = time.perf_counter()
        self._process = subprocess.Popen(
            [*command, *arguments],
            cwd=folder,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | (environment or {}),
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._master)

    def press(self, keys):
        os.write(self._master, keys.encode())

    def first_echo(self, key):
        """Seconds from the start until the key shows. It is repeated, as some programs drop early keys."""
        while termios.tcgetattr(self._master)[3] & termios.ICANON and self._process.poll() is None:
            self.rest(0.002)
        for _ in range(1000):
            try:
                self.wait_for(key, key, seconds=0.03)
            except TimeoutError:
                continue
            return time.perf_counter() - self.started
        raise TimeoutError(key)

    def wait_for(self, text, keys="", seconds=60):
        """Seconds from pressing the keys until the text is written."""
        start, seen = time.perf_counter(), b""
        self.press(keys)
        while text.encode() not in seen:
            if (left := start + seconds - time.perf_counter()) <= 0:
                raise TimeoutError(f"{text!r} did not come after {seen[-300:]!r}")
            seen = seen[-300:] + self._read(left)
        return time.perf_counter() - start

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    @property
    def cpu(self):
        """Seconds, in all its threads and in the children that have ended."""
        pid = self._process.pid
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        own = time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid(3); /proc counts only hundredths
        return own + (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    @property
    def megabytes(self):
        return int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _read(self, seconds):
        if not select.select([self._master], [], [], seconds)[0]:
            return b""
        output = os.read(self._master, 1 << 16)
        self.output_times.append(time.perf_counter())
        os.write(self._master, b"".join(answer for query, answer in _ANSWERS.items() if query in output))
        return output
