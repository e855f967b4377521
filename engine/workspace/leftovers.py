"""Files that commands leave in the run's private temporary and home folders, which do not last."""

import os
import re
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from engine.base.text import listed
from engine.records.cautions import Caution
from engine.workspace.draft import Draft
from engine.workspace.store import STAGE

PRIVATE_HOME = "home"
MOST_FILES = 2000
"""Looked at in each private folder, the shallowest first."""

# Programs fill the hidden folders and these by themselves, with caches and logs.
_FILLED_BY_PROGRAMS = ("go", "Library")
# Nothing writes here unless it is told to set something up.
_SET_UP = ("~/.bashrc", "~/.gitconfig", "~/.local/bin/", "~/.local/lib/", "~/.profile", "~/.zshrc")


def note_about(draft: Draft, command: str, since: int) -> Iterator[str]:
    """What to tell the agent of the files that a command, begun at `since`, left."""
    paths = [
        path
        for path, place in private_files(draft)
        if place.lstat().st_ctime_ns >= since
        and (not _is_program_data(path) or _mention(path, command))
    ]
    if names := list(dict.fromkeys(_mention(path, command) or _top(path) for path in paths)):
        yield (
            f"Private to this run, and discarded when it ends: {listed(names)}. "
            "Put anything that the user should get in the workspace."
        )


def cautions_about(draft: Draft, commands: Sequence[str], told: Sequence[str]) -> list[Caution]:
    """The leftovers that the user may expect to find. `told` is the request and the answer.

    Scratch files are what a temporary folder is for, so one there counts only if it is spoken of.
    """
    spoken, typed = "\n".join(told), "\n".join(commands)
    names = []
    for path, _ in private_files(draft):
        if name := _mention(path, spoken):
            names.append(name)
        elif path.startswith("~"):
            if _mention(path, typed) or not _is_program_data(path):
                names.append(_mention(path, typed) or _top(path))
        elif re.search(r"/tmp\b/?(?![\w/])", spoken) and _mention(path, typed):
            names.append(path)
    if not names:
        return []
    text = (
        f"A command wrote {listed(list(dict.fromkeys(names)))} in the sandbox's private folders. "
        "That is discarded, so you will not find it there."
    )
    return [Caution("discarded_work", text)]


def private_files(draft: Draft) -> Iterator[tuple[str, Path]]:
    """Each file by the name that a person would give it, and where it really is."""
    for name, folder in (("/tmp", "tmp"), ("~", PRIVATE_HOME)):
        top = draft.store / STAGE / folder
        for path in islice(_walk(top), MOST_FILES):
            yield f"{name}/{path.relative_to(top)}", path


def _walk(top: Path) -> Iterator[Path]:
    folders = deque([top])
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(Path(entry))
                elif stat.S_ISREG(entry.stat(follow_symlinks=False).st_mode):
                    yield Path(entry)


def _is_program_data(path: str) -> bool:
    place, name, *_ = path.split("/")
    is_theirs = place == "~" and (name.startswith(".") or name in _FILLED_BY_PROGRAMS)
    is_theirs = is_theirs or path.endswith(".lock")
    return is_theirs and not path.startswith(_SET_UP)


def _mention(path: str, text: str) -> str:
    """The path, or else the nearest folder above it, if a text names it."""
    place = "~" if path.startswith("~") else "/tmp"
    starts = ("~", "$HOME", os.path.expanduser("~")) if place == "~" else ("/tmp", "$TMPDIR")
    rest = path.removeprefix(place)
    while rest:
        for spelling in (start + rest for start in starts):
            if spelling in text and re.search(rf"{re.escape(spelling)}/?(?![\w/-]|\.\w)", text):
                return place + rest
        rest = rest.rpartition("/")[0]
    return ""


def _top(path: str) -> str:
    """The entry directly in the private folder that a path is, or is in."""
    depth = 2 if path.startswith("~") else 3
    return "/".join(path.split("/")[:depth])
