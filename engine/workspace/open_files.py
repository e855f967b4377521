"""Which of a workspace's files a program has open for writing, such as a live database or log."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def open_for_writing(root: Path) -> set[str]:
    """Paths in the workspace. Only programs that this user may inspect are seen."""
    prefix = os.path.join(root, "")
    found = _from_proc(prefix) if os.path.isdir("/proc/self/fd") else _from_lsof(prefix)
    return {path.removeprefix(prefix) for path in found}


def _from_proc(prefix: str) -> Iterator[str]:
    for process in filter(str.isdigit, os.listdir("/proc")):
        try:
            links = [entry.path for entry in os.scandir(f"/proc/{process}/fd")]
        except OSError:  # it has ended, or is another user's
            continue
        for link in links:
            with suppress(OSError):
                path = os.readlink(link)
                is_written = path.startswith(prefix) and os.lstat(link).st_mode & stat.S_IWUSR
                # A sandboxed command's own copy of a file has the same path.
                if is_written and os.path.samefile(link, path):
                    yield path


def _from_lsof(prefix: str) -> Iterator[str]:
    import subprocess

    if (program := shutil.which("lsof")) is None:
        return
    listing = subprocess.run([program, "-nPw", "-F", "an"], capture_output=True).stdout
    access = ""
    for line in os.fsdecode(listing).split("\n"):
        if line.startswith("a"):
            access = line[1:]
        elif line.startswith(f"n{prefix}") and access in ("w", "u"):
            yield line[1:]
