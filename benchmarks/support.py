"""What the benchmarks share."""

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

ROOT = Path(__file__).parent.parent
PROGRAM = str(Path(sys.executable).with_name("geode-tui"))


def p95(values):
    return sorted(values)[int(len(values) * 0.95)]


def resident_mb(pid):
    [line] = [x for x in Path(f"/proc/{pid}/status").read_text().split("\n") if "VmRSS" in x]
    return int(line.split()[1]) / 1024


def cpu_seconds(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


class Terminal:
    """A program on a real pseudo-terminal, so that it really draws."""

    def __init__(self, command, size=(120, 40), **options):
        self.screen, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("HHHH", *reversed(size), 0, 0))
        variables = {**options.pop("env", os.environ), "TERM": "xterm-256color"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), inner)
        self.started, self.output = time.perf_counter(), b""
        self.process = subprocess.Popen(
            command, env=variables, start_new_session=True, **streams, **options
        )
        os.close(inner)

    def read(self, seconds, until=None):
        """Read for a time, or until some bytes appear. True if they did."""
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.screen], [], [], left)[0]:
                try:
                    self.output = self.output[-20_000:] + os.read(self.screen, 1 << 16)
                except OSError:
                    return False
                if until and until in self.output:
                    return True
        return False

    def type(self, keys):
        os.write(self.screen, keys)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.screen)
