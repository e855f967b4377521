"""A program that runs one command and leaves none of its descendants behind.

Usage: supervisor.py LIFELINE_FD LOCK_FD PROGRAM [ARGUMENT...]

The command is ended when the lifeline's other end closes, which a `kill -9` of its owner also
does. The lock stays held until all is over. This starts for every command, so it imports little.
"""

import os
import select
import signal
import sys
import time

PR_SET_CHILD_SUBREAPER = 36
PF_EXITING = 0x4
KILL_SECONDS = 3


def main(lifeline: int, lock: int, command: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    os.set_inheritable(lock, False)
    if sys.platform == "linux":
        import ctypes

        # Orphans become our children, so that one in a session of its own can still be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    child = os.posix_spawn(
        command[0], command, os.environ, setpgroup=0, setsigdef=ignored_by_python
    )
    code = None
    while code is None and lifeline not in select.select([lifeline, woken], [], [])[0]:
        os.read(woken, 4096)
        code = reap().get(child)
    end_tree(child)
    if code is None:
        return 1
    return code if code >= 0 else 128 - code  # as a shell reports death by a signal


def reap() -> dict[int, int]:
    codes = {}
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        pass
    return codes


def end_tree(group: int) -> None:
    """A process that is already exiting is not waited for: an overlay's last one syncs the disk."""
    kill(-group)
    deadline = time.monotonic() + KILL_SECONDS
    while sys.platform == "linux" and time.monotonic() < deadline:
        exiting = descendants()
        for pid in exiting:
            kill(pid)
        if all(exiting.values()):
            break
        time.sleep(0.001)
    reap()


def kill(pid: int) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        os.kill(pid, signal.SIGKILL)
    except OSError:
        pass


def descendants() -> dict[int, bool]:
    """Each process below this one, and whether it is exiting."""
    children: dict[int, dict[int, bool]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb", buffering=0) as file:
                fields = file.read().rpartition(b")")[2].split()
            children.setdefault(int(fields[1]), {})[int(name)] = bool(int(fields[6]) & PF_EXITING)
        except (OSError, IndexError):
            continue
    found: dict[int, bool] = {}
    pending = [os.getpid()]
    while pending:
        generation = children.pop(pending.pop(), {})
        found |= generation
        pending += generation
    return found


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
